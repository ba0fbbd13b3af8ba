"""Picks the waiter for an async caller: asyncio's or trio's."""

import sys

from eitherway._base.loops import running_loop
from eitherway._base.waiting import ASYNCIO, BLOCKING, Waiter


def async_waiter() -> Waiter:
    """Return the waiter for this thread's event loop, or `BLOCKING` if no loop is running."""
    if running_loop():
        return ASYNCIO
    if "trio" in sys.modules:  # trio is optional, and cannot be running unless the app imported it.
        from eitherway._base.trio_support import trio_waiter

        return trio_waiter() or BLOCKING
    return BLOCKING
