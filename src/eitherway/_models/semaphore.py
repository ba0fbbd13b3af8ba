"""A semaphore that tasks on different event loops can share."""

import asyncio
from collections import OrderedDict
from functools import partial

from eitherway._base.loops import call_on
from eitherway._base.threads import new_lock


class Semaphore:
    """First come, first served."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: OrderedDict[asyncio.Future[None], None] = OrderedDict()
        # Reentrant, since garbage collection can finalise a task, which then releases its slot.
        self._lock = new_lock(reentrant=True)

    async def acquire(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            turn = asyncio.get_running_loop().create_future()
            self._waiting[turn] = None
        try:
            await turn
        except BaseException:
            with self._lock:
                if turn in self._waiting:
                    del self._waiting[turn]
                else:  # The slot was handed over just as the wait ended.
                    self.release()
            raise

    def release(self) -> None:
        with self._lock:
            if self._waiting:
                turn, _ = self._waiting.popitem(last=False)
                call_on(turn.get_loop(), partial(_wake, turn))
            else:
                self._free += 1


def _wake(turn: asyncio.Future[None]) -> None:
    if not turn.done():
        turn.set_result(None)
