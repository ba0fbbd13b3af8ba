"""Threads that work on a store in rounds, and the kind whose rounds calls wait for."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from time import monotonic

from eitherway._base import settings
from eitherway._base.settings import Location
from eitherway._base.threads import Signal, Wakeup, new_lock, start_thread
from eitherway._base.waiting import Waiter
from eitherway._store.db.connection import SERVER_TIMEOUT_SECONDS, Connection
from eitherway._store.db.errors import StoreError

_MAX_SHARE_OF_DEADLINE = 0.25
_FIRST_ROUND_SECONDS = 2.0  # It has to connect, and perhaps to migrate the store.
_RETRY_SECONDS = 0.5
_IDLE_SECONDS = 1.0


class StoreThread(ABC):
    """Works in rounds, on its own connection, until it is closed or the process changes store."""

    def __init__(self, role: str, location: Location, *, as_found: bool = False) -> None:
        """Nothing runs until `start`."""
        self.location = location
        self.connection = Connection(location, SERVER_TIMEOUT_SECONDS, as_found=as_found)
        self.is_running = self.is_closed = False
        self.ended: Signal | None = None
        self._role, self._wakeup = role, Wakeup()
        self._lock = new_lock(reentrant=True)

    @property
    def is_leaving(self) -> bool:
        return self.is_closed or settings.current().store != self.location

    def start(self) -> None:
        """Start the thread if it is not running. Python refuses a new one during exit."""
        with self._lock:
            if not self.is_running:
                self.ended = start_thread(self._role, self._run)
                self.is_running = self.ended is not None
            if not self.is_running:
                self._release_waiters()

    def wake(self) -> None:
        """Cut short the pause before the next round."""
        self._wakeup.wake()

    def close(self) -> None:
        self.is_closed = True
        self.wake()

    @abstractmethod
    def _round(self) -> float:
        """Do one round of work, and return the seconds to pause after it."""

    def _has_work(self) -> bool:
        """Whether a thread that is leaving must stay for another round."""
        return False

    def _release_waiters(self) -> None:  # noqa: B027
        """Let go of whoever waits for a round, since none will come."""

    def _run(self) -> None:
        while True:
            self._wakeup.sleep(self._round())
            if self.is_leaving and self._stop():
                return

    def _stop(self) -> bool:
        self.connection.close()
        with self._lock:
            self.is_running = False  # First, so that work which arrives now starts a new thread.
            self.is_running = self._has_work()
            if not self.is_running:
                self._release_waiters()
            return not self.is_running


class Worker(StoreThread):
    """Runs `work` in rounds. Each round serves all the calls that asked before it began."""

    def __init__(
        self,
        role: str,
        location: Location,
        work: Callable[[Connection], None],
        timeout: float,
        *,
        as_found: bool = False,
    ) -> None:
        """After `timeout` seconds a round counts as stalled, and calls stop waiting for it."""
        super().__init__(role, location, as_found=as_found)
        self._work, self._usual_timeout, self._timeout = work, timeout, _FIRST_ROUND_SECONDS
        self._next_round: Signal | None = None
        self.stalls_at = math.inf

    @property
    def is_stalled(self) -> bool:
        """Whether the last round failed, or this one has taken too long."""
        return monotonic() >= self.stalls_at

    def request_round(self) -> Signal:
        """Ask for a round, and return the signal of its end."""
        with self._lock:
            ended = self._next_round = self._next_round or Signal()
            self.start()
        self.wake()
        return ended

    async def wait_for_round(self, waiter: Waiter, deadline: float) -> Signal:
        """Wait a short while for a round, and return the signal of its end."""
        now, ended = monotonic(), self.request_round()
        seconds = min((deadline - now) * _MAX_SHARE_OF_DEADLINE, self._timeout)
        await waiter.wait(ended, min(now + seconds, self.stalls_at))
        return ended

    def _round(self) -> float:
        with self._lock:
            ended, self._next_round = self._next_round, None
        if not (ended or self.is_stalled):  # After a failure it retries unasked, to recover.
            return _IDLE_SECONDS
        self.stalls_at, worked = min(self.stalls_at, monotonic() + self._timeout), False
        with contextlib.suppress(StoreError):  # The log's writer reports the fault.
            self._work(self.connection)
            worked = True
        self.stalls_at, self._timeout = math.inf if worked else -math.inf, self._usual_timeout
        if ended:
            ended.set()
        retry_at = monotonic() + _RETRY_SECONDS  # However often it is woken meanwhile.
        while not (worked or self.is_closed) and (left := retry_at - monotonic()) > 0:
            self._wakeup.sleep(left)
        return 0.0

    def _has_work(self) -> bool:
        return self._next_round is not None

    def _release_waiters(self) -> None:
        ended, self._next_round = self._next_round, None
        if ended:
            ended.set()
