"""Comparisons that nobody waits for, within bounds."""

import asyncio
import copy
import threading
from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any

from eitherway._base.loops import loop_for, serve, stop
from eitherway._base.notices import warn
from eitherway._base.process import ExitStep, at_exit, at_fork
from eitherway._base.waiting import AWAITING
from eitherway._core.consultation import Consultation
from eitherway._core.ruling import Ruling
from eitherway._models.endpoint import nobody_waits
from eitherway._store.record import Record
from eitherway._store.writer import Log

MAX_RUNNING = 64
MAX_PENDING = 10_000
_EXIT_SECONDS = 2.0


class _Backlog:
    def __init__(self) -> None:
        self.slots = asyncio.Semaphore(MAX_RUNNING)
        self.pending: set[str] = set()
        self.changed = threading.Condition()

    def admit(self, record_id: str) -> bool:
        with self.changed:
            if len(self.pending) >= MAX_PENDING:
                return False
            self.pending.add(record_id)
            return True

    def release(self, record_id: str) -> None:
        with self.changed:
            self.pending.discard(record_id)
            self.changed.notify_all()


_backlog = _Backlog()
at_fork(after_in_child=lambda: _Backlog.__init__(_backlog))


def compare_later(
    consultation: Consultation,
    args: dict[str, Any],
    ruling: Ruling[Any],
    record: Record,
    log: Log | None,
    count: Callable[[bool], None] | None,
) -> None:
    """Log the record now, and complete it when the model has answered.

    Args:
        count: Takes whether the two agree, for the rule's standing.
    """
    loop = _room_for(record.id)
    if log:
        log.add(record if loop else record._replace(compare_chance=0.0))
    if loop is None:
        return

    # The caller goes on with the originals. What is excluded, a connection say, is shared.
    hidden = consultation.definition.parameters.hidden
    args = {name: value if name in hidden else _copied(value) for name, value in args.items()}
    ruling = replace(ruling, value=_copied(ruling.value))

    async def compare() -> None:
        nobody_waits.set(True)
        opinion = None
        try:
            async with _backlog.slots:
                consultation.start_clock(monotonic())
                opinion = await consultation.opinion(args, ruling, AWAITING)
            if count and opinion.divergence:
                count(opinion.divergence.agrees)
        except (SystemExit, KeyboardInterrupt):  # From a hook. They would stop the whole loop.
            warn((record.decision, "exit"), f"A hook of {record.decision!r} tried to exit.")
        finally:
            if log:
                log.add(record._replace(consulted=(opinion or consultation.withdraw()).for_log()))
            _backlog.release(record.id)

    loop.call_soon_threadsafe(lambda: serve(compare()))


def _room_for(record_id: str) -> asyncio.AbstractEventLoop | None:
    try:
        loop_for("network")  # Started now, since some Pythons start no thread during exit.
        loop = loop_for("background")
    except (RuntimeError, OSError):
        return None
    if _backlog.admit(record_id):
        return loop
    message = f"{MAX_PENDING:,} comparisons wait for the model, so new ones are skipped."
    warn("backlog", message, again_after=60)
    return None


def finish(until: float) -> bool:
    """Wait for the comparisons that are pending now."""
    with _backlog.changed:
        waiting = _backlog.pending.copy()
        timeout = min(max(0.0, until - monotonic()), threading.TIMEOUT_MAX)
        return _backlog.changed.wait_for(lambda: waiting.isdisjoint(_backlog.pending), timeout)


def _copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


def _wind_up() -> None:
    finish(monotonic() + _EXIT_SECONDS)
    stop("background")


at_exit(ExitStep.FINISH_COMPARISONS, _wind_up)
