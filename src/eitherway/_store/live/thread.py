"""The life of a thread that works on a store."""

from abc import ABC, abstractmethod

from eitherway._base import settings
from eitherway._base.settings import Location
from eitherway._base.threads import Signal, Wakeup, new_lock, start_thread
from eitherway._store.db.connection import SERVER_TIMEOUT_SECONDS, Connection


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
