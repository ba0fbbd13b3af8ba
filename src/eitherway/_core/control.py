"""The process-wide controls: `configure` and `flush`."""

import math
import os
from functools import partial
from time import monotonic
from typing import Any, Literal

from eitherway._base import settings
from eitherway._base.labels import Mode, checked_mode
from eitherway._core import background
from eitherway._models.model import ModelLike, checked_model
from eitherway._store.logs import flush_logs

_UNCHANGED: Any = ...


def configure(
    *,
    model: ModelLike | None = _UNCHANGED,
    mode: Mode | None = _UNCHANGED,
    home: str | os.PathLike[str] | None = _UNCHANGED,
    store: str | None = _UNCHANGED,
    thinking: bool | None = _UNCHANGED,
    retention_days: float | Literal["off"] | None = _UNCHANGED,
    override_limit: float | Literal["off"] | None = _UNCHANGED,
) -> None:
    """Set in code what the `EITHERWAY_*` variables set. None goes back to the variable.

    Args:
        model: The model of every decision that names none.
        mode: Forces a mode everywhere. `EITHERWAY_MODE` still wins, being the kill switch.
        home: The folder for all stored data.
        store: A database URL, or `"off"` for no log.
        thinking: False drops every thinking field from requests.
        retention_days: How long records are kept; 90 by default.
        override_limit: Warn when people override more than this share of answers; 0.1 by default.
    """
    given: dict[str, object] = {
        "model": model,
        "mode": mode,
        "home": home,
        "store": store,
        "thinking": thinking,
    }
    given |= {"retention_days": retention_days, "override_limit": override_limit}
    checks: dict[str, Any] = {
        "model": checked_model,
        "mode": checked_mode,
        "home": os.fspath,
        "store": _checked_store,
        "thinking": bool,
        "retention_days": partial(settings.checked_number, "retention_days"),
        "override_limit": partial(settings.checked_number, "override_limit"),
    }
    settings.update(
        **{
            name: None if value is None else checks[name](value)
            for name, value in given.items()
            if value is not _UNCHANGED
        }
    )


def flush(timeout: float | None = None) -> bool:
    """Wait for background comparisons and the log, up to `timeout` seconds.

    Returns:
        Whether everything is stored. It gives up on a store that is broken, or locked or away
        for ten seconds; the records stay in memory, and the writer keeps trying.
    """
    until = math.inf if timeout is None else monotonic() + timeout
    compared = background.finish(until)
    return flush_logs(until) and compared


def _checked_store(store: object) -> str:
    if not isinstance(store, str) or (store != "off" and "://" not in store):
        raise ValueError("store must be a URL, such as 'sqlite:///log.db', or 'off'.")
    return store
