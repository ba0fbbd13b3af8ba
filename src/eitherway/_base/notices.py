"""Warnings for the operator, on the `eitherway` logger."""

import contextlib
import logging
import time
import traceback

from eitherway._base.secrets import scrub

logger = logging.getLogger("eitherway")

WITHHELD = "[message withheld, as it could quote what is excluded or redacted]"

_MAX_TOPICS = 1000
_MAX_TRACEBACK_LENGTH = 20_000
_last_warned: dict[object, float] = {}


def warn(topic: object, message: str, *, again_after: float = float("inf")) -> None:
    """Warn once per topic, or at most every `again_after` seconds: faults come in floods."""
    now = time.monotonic()
    last = _last_warned.get(topic)
    if last is not None and now - last < again_after:
        return
    if len(_last_warned) >= _MAX_TOPICS:
        forget_warnings()
    _last_warned[topic] = now
    log(message)


def has_warned(topic: object) -> bool:
    return topic in _last_warned


def log(message: str, level: int = logging.WARNING) -> None:
    with contextlib.suppress(Exception):  # An app's faulty log handler must not fail a call.
        logger.log(level, "eitherway: %s", scrub(message))


def report_error(what: str, error: BaseException, *, quote: bool = True) -> str:
    """Warn that something raised, at most once a minute, and return the traceback.

    Args:
        quote: False leaves out the messages of the error and its causes, and the lines of code.
    """
    if quote:
        lines = traceback.format_exception(error)
    else:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f'  File "{f.filename}", line {f.lineno}, in {f.name}\n' for f in frames]
        lines.append(f"{type(error).__qualname__} {WITHHELD}")
    trace = scrub("".join(lines))[-_MAX_TRACEBACK_LENGTH:]
    warn((what, type(error)), f"{what} raised.\n{trace}", again_after=60)
    return trace


def forget_warnings() -> None:
    _last_warned.clear()
