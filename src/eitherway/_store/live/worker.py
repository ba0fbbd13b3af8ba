"""A thread with a connection of its own, for store work that a call waits for, but never long."""

import contextlib
import math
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


class Worker:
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
        """Nothing starts until `wake`.

        Args:
            timeout: Seconds after which a round counts as stalled, and calls stop waiting.
        """
        self._role, self._location, self._work, self._timeout = role, location, work, timeout
        self._connection = Connection(location, SERVER_TIMEOUT_SECONDS, as_found=as_found)
        self.thread: Signal | None = None
        self._running = self._closed = self._has_run = False
        self._next_round: Signal | None = None
        self.stalls_at = math.inf
        self._lock, self._wakeup = new_lock(), Wakeup()

    @property
    def is_stalled(self) -> bool:
        """Whether the last round failed, or this one has taken too long."""
        return monotonic() >= self.stalls_at

    def wake(self) -> Signal:
        """Ask for a round, and return the signal of its end."""
        with self._lock:
            ended = self._next_round = self._next_round or Signal()
            if not self._running:
                self.thread = start_thread(self._role, self._run)
                self._running = self.thread is not None
            if not self._running:
                ended.set()
                self._next_round = None
        self._wakeup.wake()
        return ended

    async def wait_for_round(self, waiter: Waiter, deadline: float) -> Signal:
        """Wait a short while for a round, and return the signal of its end."""
        now, ended = monotonic(), self.wake()
        share = (deadline - now) * _MAX_SHARE_OF_DEADLINE
        await waiter.wait(ended, min(now + min(share, self._limit), self.stalls_at))
        return ended

    def close(self) -> None:
        self._closed = True
        self._wakeup.wake()

    @property
    def _limit(self) -> float:
        return self._timeout if self._has_run else _FIRST_ROUND_SECONDS

    def _run(self) -> None:
        has_failed = False
        while True:
            with self._lock:
                ended, self._next_round = self._next_round, None
            is_leaving = self._closed or settings.current().store != self._location
            if ended or (has_failed and not is_leaving):
                has_failed = not self._round(ended or Signal())
            elif not is_leaving:
                self._wakeup.sleep(_IDLE_SECONDS)
            elif self._stop():
                return

    def _round(self, ended: Signal) -> bool:
        self.stalls_at, worked = min(self.stalls_at, monotonic() + self._limit), False
        with contextlib.suppress(StoreError):  # The log's writer reports the fault.
            self._work(self._connection)
            worked = True
        self.stalls_at, self._has_run = math.inf if worked else -math.inf, True
        ended.set()
        retry_at = monotonic() + _RETRY_SECONDS
        while not (worked or self._closed) and (left := retry_at - monotonic()) > 0:
            self._wakeup.sleep(left)
        return worked

    def _stop(self) -> bool:
        self._connection.close()
        with self._lock:
            self._running = self._next_round is not None
            return not self._running
