"""How commands reach the store, and check the names that they are given against it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from eitherway import _apps
from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._core.define.definition import defined_names
from eitherway._store import counts, typos
from eitherway._store.db import errors
from eitherway._store.db.connection import read_store, with_store
from eitherway._store.db.sql import Sql

T = TypeVar("T")


def location() -> settings.Location:
    store = settings.current().store
    if store is None:
        raise Problem("There is no log, since EITHERWAY_STORE is off. Unset it to keep one.")
    return store


def shown() -> str:
    return errors.shown(location())


def is_new() -> bool:
    """Whether nothing has been stored yet. A command that only reads must not make a file."""
    store = location()
    return isinstance(store, Path) and not store.exists()


def change(work: Callable[[Sql], T]) -> T:
    return with_store(location(), work)


def read(work: Callable[[Sql], T], if_new: Any) -> T:
    """Read without migrating, so that an older release's processes can go on using the store."""
    return if_new if is_new() else read_store(location(), work)


def check_name(decision: str | None) -> None:
    if decision and (names := read(counts.decisions, [])) and decision not in names:
        raise Problem(f"The log has no decision named {decision!r}. {suggest(decision, names)}")


def require_records(decision: str) -> None:
    if not read(counts.decisions, []):
        raise Problem(no_records())
    check_name(decision)


def no_records() -> str:
    return (
        f"No records in {shown()} to show. Call a decision, try `eitherway run`, or set "
        "EITHERWAY_HOME to your app's data folder."
    )


def require_known(
    decision: str, *, tags: Mapping[str, str] | None = None, tag_key: str | None = None
) -> None:
    """Refuse a decision or a tag that the log has never seen: the command would reach no call."""
    if unknown := unknown_decision(decision):
        raise Problem(f"{unknown} For a decision that has not run yet, add --force.")
    if tags and (found := read(lambda sql: typos.check_tags(sql, decision, tags), None)):
        unknown = found.message
    elif tag_key:
        unknown = read(lambda sql: typos.check_tag_key(sql, decision, tag_key), None)
    if unknown:
        raise Problem(f"{unknown} To use the tag anyway, add --force.")


def unknown_decision(decision: str) -> str | None:
    """Return a message for the user, or None if the decision is known."""
    names = read(typos.known_decisions, None)
    if names is None:
        return no_log()
    if decision in names or decision in (of_apps := _decisions_of_apps()):
        return None
    if not names:
        return no_log()
    hint = suggest(decision, sorted({*names, *of_apps}))
    return f"{shown()} has no decision named {decision!r}. {hint}"


def has_log() -> bool:
    return bool(read(typos.known_decisions, []))


def _decisions_of_apps() -> list[str]:
    """Import the installed apps, which defines their decisions. It takes a second or two."""
    for _ in _apps.load(lambda app: app.commands or app.pages):
        pass
    return defined_names()


def no_log() -> str:
    return (
        f"No decision has run with {shown()}. If your app is running, it uses another store: "
        "run this in the app's folder, or with its EITHERWAY_HOME or EITHERWAY_STORE."
    )
