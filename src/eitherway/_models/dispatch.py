"""Chooses the event loop that carries a request.

The library's `network` loop carries them by default: its connections serve every thread and
outlive each `asyncio.run`. But crossing threads doubles a call's CPU, so an app's own loop carries
its HTTP requests once it has proved long-lived.
"""

import asyncio
import inspect
import threading
from functools import partial
from time import monotonic

from eitherway._base.loops import loop_for
from eitherway._base.waiting import AWAITING, DeadlineExceeded, Job, Waiter
from eitherway._models.endpoint import send
from eitherway._models.exchange import Attempt, Failure, Reply, Request
from eitherway._models.model import ModelLike, speaks_http

REPLIES_TO_SETTLE = 20


class _ThisThread(threading.local):
    loop: asyncio.AbstractEventLoop | None = None
    replies = 0
    settled = False


_here = _ThisThread()


def send_ahead(
    model: ModelLike, request: Request, until: float, attempts: list[Attempt]
) -> Job[tuple[Reply, Attempt]]:
    """Start a request that goes on whatever the calling thread does next."""
    if monotonic() >= until:
        raise DeadlineExceeded
    try:
        return Job(loop_for("network"), partial(send, model, request, until, attempts), until)
    except (RuntimeError, OSError) as error:  # Out of threads or files, or Python is exiting.
        raise Failure("unavailable", f"No request can be sent: {error}") from None


async def exchange(
    model: ModelLike, request: Request, until: float, attempts: list[Attempt], caller: Waiter
) -> tuple[Reply, Attempt]:
    """Raises `Failure` or `DeadlineExceeded`."""
    if caller is not AWAITING or not speaks_http(model):
        return await send_ahead(model, request, until, attempts).result(caller)
    loop = asyncio.get_running_loop()
    if _here.loop is loop and _here.settled:
        try:
            async with asyncio.timeout(until - monotonic()):
                return await send(model, request, until, attempts)
        except TimeoutError:
            # The server or this loop was slow. Only the network loop can tell the breaker which.
            _here.loop = None
            raise DeadlineExceeded from None
    answered = await send_ahead(model, request, until, attempts).result(caller)
    if _here.loop is not loop:
        _here.loop, _here.replies, _here.settled = loop, 0, False
    _here.replies += 1
    if _here.replies == REPLIES_TO_SETTLE:
        _here.settled = _ends_tidily()
    return answered


def _ends_tidily() -> bool:
    """Whether `asyncio.run` drives this loop. No other way to run one closes our connections."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not asyncio.Runner.run.__code__:
        frame = frame.f_back
    return frame is not None
