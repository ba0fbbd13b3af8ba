"""The process-wide controls: `configure` and `flush`."""

import math
import os
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any, Literal

from eitherway._base import settings
from eitherway._base.vocabulary import Mode, checked_mode
from eitherway._base.waiting import BLOCKING, run_blocking
from eitherway._core import runtime
from eitherway._core.planner import learning_planners
from eitherway._models.model import Models, checked_models

_UNCHANGED: Any = ...


def configure(
    *,
    model: Models | None = _UNCHANGED,
    mode: Mode | None = _UNCHANGED,
    home: str | os.PathLike[str] | None = _UNCHANGED,
    store: str | None = _UNCHANGED,
    thinking: bool | None = _UNCHANGED,
    retention_days: float | Literal["off"] | None = _UNCHANGED,
    keep_labelled: bool | None = _UNCHANGED,
    override_limit: float | Literal["off"] | None = _UNCHANGED,
    exit_hooks: bool | None = _UNCHANGED,
) -> None:
    """Set in code what the `EITHERWAY_*` variables set. None goes back to the variable.

    Args:
        model: The model, or list of models, of every decision that names none.
        mode: Forces a mode everywhere. `EITHERWAY_MODE` still wins, being the kill switch.
        home: The folder for all stored data.
        store: A database URL, or `"off"` for no log.
        thinking: False drops every thinking field from requests.
        retention_days: How long records are kept; 90 by default.
        keep_labelled: False prunes on time even the calls whose labels `learn="both"` uses.
        override_limit: Warn when people override more than this share of answers; 0.1 by default.
        exit_hooks: False leaves `os._exit`, uvicorn's shutdown and SIGTERM alone. Set it before the
            first call, and call `flush` yourself before such an exit.
    """
    options: dict[str, tuple[object, Callable[[Any], object]]] = {
        "model": (model, checked_models),
        "mode": (mode, checked_mode),
        "home": (home, os.fspath),
        "store": (store, _checked_store),
        "thinking": (thinking, bool),
        "keep_labelled": (keep_labelled, bool),
        "exit_hooks": (exit_hooks, bool),
        "retention_days": (retention_days, partial(settings.checked_number, "retention_days")),
        "override_limit": (override_limit, partial(settings.checked_number, "override_limit")),
    }
    changes = {
        name: None if value is None else check(value)
        for name, (value, check) in options.items()
        if value is not _UNCHANGED
    }
    settings.update(**changes)


def flush(timeout: float | None = None, *, log_only: bool = False) -> bool:
    """Wait for background comparisons, the log and any fit that is due, up to `timeout` seconds.

    Args:
        log_only: Store the calls so far, and wait for no comparison and no fit. It takes
            milliseconds, which suits the end of a serverless handler.

    Returns:
        Whether everything is stored. It gives up on a store that is broken, or locked or away
        for ten seconds; the records stay in memory, and the writer keeps trying.
    """
    until = (now := monotonic()) + (math.inf if timeout is None else timeout)
    if log_only:
        return runtime.active.flush_log(until)
    for reference in learning_planners.valuerefs():
        if planner := reference():  # This starts a learner that has had no call yet.
            plan = run_blocking(planner.plan_once_loaded(None, now, until - now, BLOCKING))
            if plan.learner_of and not plan.definition.is_divided:
                has_teacher = plan.policy.has_model or plan.definition.options.learn == "labels"
                plan.learner_of("", None).may_write |= has_teacher and plan.log is not None
    return runtime.active.flush(until)


def _checked_store(store: object) -> str:
    if not isinstance(store, str) or (store != "off" and "://" not in store):
        raise ValueError("store must be a URL, such as 'sqlite:///log.db', or 'off'.")
    return store
