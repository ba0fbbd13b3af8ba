"""The queue for the one thread that guesses. A call that would wait asks the model instead."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from time import monotonic
from typing import Any

_MAX_WAIT_SECONDS = 0.006
_BYTES_A_UNIT = 250  # A guess takes a unit of time, and one more for so many bytes of arguments.
_SMOOTHING = 0.1


class Guesses:
    def __init__(self) -> None:
        self._units: dict[object, float] = {}
        self._seconds_a_unit = 0.002

    def has_room(self) -> bool:
        return sum(self._units.copy().values()) * self._seconds_a_unit <= _MAX_WAIT_SECONDS

    @contextlib.contextmanager
    def joined(self, size: int) -> Iterator[Callable[..., Awaitable[Any]]]:
        """Hold a place, and give a wrapper that runs the guess and learns how long guesses take."""
        units = self._units[place := object()] = 1 + size / _BYTES_A_UNIT

        async def timed(guess: Callable[[], Any]) -> Any:
            started, found = monotonic(), guess()
            latest = (monotonic() - started) / units
            self._seconds_a_unit += _SMOOTHING * (latest - self._seconds_a_unit)
            return found

        try:
            yield timed
        finally:
            del self._units[place]
