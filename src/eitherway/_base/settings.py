"""What the environment and `configure` have set."""

import contextlib
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from eitherway._base.notices import warn
from eitherway._base.vocabulary import Mode, checked_mode

Location = Path | str
"""Where a store is: a SQLite file, or the URL of a database server."""

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_FILE = "eitherway.db"
_OFF = frozenset({"0", "off", "false", "no"})
# Each with its default, its greatest value, and how to write it.
_NUMBERS = {
    "RETENTION_DAYS": (90.0, math.inf, "a number of days, such as 90"),
    "OVERRIDE_LIMIT": (0.1, 1.0, "a share up to 1, such as 0.1"),
}


class Variables:
    """Some environment variables, read on every call so that a change takes effect at once."""

    def __init__(self, *names: str) -> None:
        # `os.environ.get` costs a microsecond a name. The dict behind it costs a thirtieth of that.
        raw = getattr(os.environ, "_data", os.environ)
        self._get = raw.get
        self._keys = names if raw is os.environ else [*map(os.environ.encodekey, names)]

    def fingerprint(self) -> tuple[object, ...]:
        """A value that changes when any of the variables does."""
        return tuple(map(self._get, self._keys))


def variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


@dataclass(frozen=True, slots=True, eq=False)
class Settings:
    model: Any
    """Anything that `model=` takes, or None."""
    mode: Mode | None
    home: Path
    store: Location | None
    thinking: bool
    encoder: str
    retention_days: float
    """Infinity keeps records for ever."""
    is_retention_set: bool
    """False if it is merely the default."""
    override_limit: float

    @property
    def app_store(self) -> Location:
        """Apps keep their data even when the log is off."""
        return self.store or self.home / DEFAULT_FILE


_NAMES = ("MODEL", "MODE", "HOME", "STORE", "THINKING", "ENCODER", *_NUMBERS)
_OTHERS = ("EXIT_HOOKS", "KEEP_LABELLED", "CONSOLE_TOKEN", "SERVE_TOKEN", "MODULE_TOKEN")
VARIABLES = tuple(f"EITHERWAY_{name}" for name in (*_NAMES, *_OTHERS))
_variables = Variables(*(f"EITHERWAY_{name}" for name in _NAMES))
_configured: dict[str, Any] = {}
_cached: tuple[object, object, Settings] | None = None


def current() -> Settings:
    global _cached
    cached, configured, fingerprint = _cached, _configured, _variables.fingerprint()
    if cached is None or cached[0] is not configured or cached[1] != fingerprint:
        cached = _cached = (configured, fingerprint, _read())
    return cached[2]


def update(**changes: object) -> None:
    """Override the environment's settings. None hands a setting back to the environment."""
    global _configured
    _configured = _configured | changes


@contextlib.contextmanager
def overridden(**changes: object) -> Iterator[None]:
    """Like `update`, until the block ends. That also undoes any `update` inside it."""
    global _configured
    outer = _configured
    update(**changes)
    try:
        yield
    finally:
        _configured = outer


def is_on(switch: Literal["exit_hooks", "keep_labelled"]) -> bool:
    """Apart from `Settings`, whose variables are all looked at on every call."""
    given = _configured.get(switch)
    return (
        str(variable(f"EITHERWAY_{switch.upper()}") if given is None else given).lower() not in _OFF
    )


def mode_in_environment() -> Mode | None:
    mode = variable("EITHERWAY_MODE")
    try:
        return checked_mode(mode.lower()) if mode else None
    except ValueError as error:
        raise ValueError(f"EITHERWAY_MODE: {error}") from None


def checked_number(name: str, given: object) -> float:
    """Parse `retention_days` or `override_limit`. `off` is infinity, and None the default."""
    default, maximum, example = _NUMBERS[name.upper()]
    if given is None:
        return default
    if str(given).lower() in ("off", "inf"):
        return math.inf
    with contextlib.suppress(ValueError):
        if 0 < float(str(given)) <= maximum:
            return float(str(given))
    raise ValueError(f"EITHERWAY_{name.upper()} must be {example}, or off; not {given!r}.")


def _read() -> Settings:
    def setting(name: str) -> Any:
        value = _configured.get(name)
        return variable(f"EITHERWAY_{name.upper()}") if value is None else value

    def number(name: str) -> float:
        try:
            return checked_number(name, setting(name))
        except ValueError as error:  # A typo must delete nothing.
            warn(str(error), f"{error} Until it is fixed, it counts as off.")
            return math.inf

    home = _absolute(setting("home") or ".eitherway")
    return Settings(
        model=setting("model"),
        # The one setting where the environment beats code: it is the operator's kill switch.
        mode=_kill_switch() or _configured.get("mode"),
        home=home,
        store=_locate(setting("store"), home),
        thinking=str(setting("thinking")).lower() not in _OFF,
        encoder=setting("encoder") or DEFAULT_ENCODER,
        retention_days=number("retention_days"),
        is_retention_set=setting("retention_days") is not None,
        override_limit=number("override_limit"),
    )


def _kill_switch() -> Mode | None:
    try:
        return mode_in_environment()
    except ValueError as error:
        # Raising would take down the feature that the operator was trying to protect.
        warn(str(error), f"{error} Until it is fixed, only rules answer.")
        return "rule"


def _locate(store: str | None, home: Path) -> Location | None:
    if store is None:
        return home / DEFAULT_FILE
    if store.lower() in _OFF:
        return None
    scheme, _, file = store.partition(":///")
    if scheme in ("sqlite", "sqlite+pysqlite") and file not in ("", ":memory:"):
        return _absolute(file)
    return store


@lru_cache(maxsize=2)  # The folder and the file stay where they are after a `chdir`.
def _absolute(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except (OSError, RuntimeError):  # The working folder is gone: the store will report it.
        return Path(path)
