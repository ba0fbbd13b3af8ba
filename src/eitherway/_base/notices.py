"""Warnings for the operator, on the `eitherway` logger."""

import logging
import time

from eitherway._base.secrets import scrub

logger = logging.getLogger("eitherway")

_MAX_TOPICS = 1000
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
    logger.warning("eitherway: %s", scrub(message))


def forget_warnings() -> None:
    _last_warned.clear()
