"""Decides when an app's own event loop may carry HTTP requests.

The library's `network` loop carries them by default: its connections serve every thread and
outlive each `asyncio.run`. But crossing threads doubles a call's CPU, so an app's loop takes over
once it has proved long-lived.
"""

import asyncio
import inspect
import threading

REPLIES_TO_TRUST = 20


class AppLoop(threading.local):
    """Tracks the event loop that runs on this thread."""

    _loop: asyncio.AbstractEventLoop | None = None
    _replies = 0
    _trusted = False

    def is_trusted(self) -> bool:
        return self._trusted and self._loop is asyncio.get_running_loop()

    def count_reply(self) -> None:
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._loop, self._replies, self._trusted = loop, 0, False
        self._replies += 1
        if self._replies == REPLIES_TO_TRUST:
            self._trusted = _is_under_asyncio_run()

    def distrust(self) -> None:
        self._loop = None


def _is_under_asyncio_run() -> bool:
    """No other way to run a loop closes our connections when the loop ends."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not asyncio.Runner.run.__code__:
        frame = frame.f_back
    return frame is not None
