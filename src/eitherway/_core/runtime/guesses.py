"""The queue for the one thread that guesses. A call that would wait asks the model instead."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from time import monotonic, thread_time
from typing import Any

_MAX_WAIT_SECONDS = 0.006
_BYTES_A_UNIT = 250  # A guess takes a unit of time, and one more for so many bytes of arguments.
_SMOOTHING, _REST = 0.1, 10


class Guesses:
    def __init__(self) -> None:
        self._units: dict[object, float] = {}
        self._seconds_a_unit = 0.002
        self._turned_away, self._rest_until = 0, 0.0

    @property
    def wait(self) -> float:
        """The seconds of work that are ahead of a newcomer."""
        return sum(self._units.copy().values()) * self._seconds_a_unit

    def has_room(self) -> bool:
        has_room = self.wait <= _MAX_WAIT_SECONDS and monotonic() >= self._rest_until
        self._turned_away += not has_room
        return has_room

    @contextlib.contextmanager
    def joined(self, size: int, *, is_audit: bool) -> Iterator[Callable[..., Awaitable[Any]]]:
        """Hold a place, and give a wrapper that runs the guess and learns how long guesses take."""
        units = 1 + size / _BYTES_A_UNIT
        # Audits are few, and turning a call away for one would cost a request to save a moment.
        self._units[place := object()] = 0 if is_audit else units

        async def timed(guess: Callable[[], Any]) -> Any:
            started, worked, turned_away = monotonic(), thread_time(), self._turned_away
            found = guess()
            took = monotonic() - started
            self._seconds_a_unit += _SMOOTHING * (took / units - self._seconds_a_unit)
            # In a process that is short of CPU, guesses only slow all the other calls.
            stalled = took - (thread_time() - worked)
            if stalled > _MAX_WAIT_SECONDS and self._turned_away > turned_away:
                self._rest_until = monotonic() + min(1.0, _REST * stalled)
            return found

        try:
            yield timed
        finally:
            del self._units[place]
