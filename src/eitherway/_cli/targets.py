"""Refuses a command whose decision or tag the log has never seen, since it would reach no call."""

from collections.abc import Mapping

from eitherway import _apps
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._cli import store
from eitherway._core.define.definition import defined_names
from eitherway._store import typos


def require_known(
    decision: str, *, tags: Mapping[str, str] | None = None, tag_key: str | None = None
) -> None:
    if unknown := unknown_decision(decision):
        raise Problem(f"{unknown} For a decision that has not run yet, add --force.")
    if tags and (found := store.read(lambda sql: typos.check_tags(sql, decision, tags), None)):
        unknown = found.message
    elif tag_key:
        unknown = store.read(lambda sql: typos.check_tag_key(sql, decision, tag_key), None)
    if unknown:
        raise Problem(f"{unknown} To use the tag anyway, add --force.")


def unknown_decision(decision: str) -> str | None:
    """What to tell the user, unless the decision is known."""
    names = store.read(typos.known_decisions, None)
    if names is None:
        return _no_log()
    if decision in names or decision in (of_apps := _decisions_of_apps()):
        return None
    if not names:
        return _no_log()
    hint = suggest(decision, sorted({*names, *of_apps}))
    return f"{store.shown()} has no decision named {decision!r}. {hint}"


def describe_unknown_tags(tags: Mapping[str, str]) -> str:
    if not has_log():
        return _no_log()
    return store.read(lambda sql: typos.describe_unknown(sql, None, tags).message, "")


def has_log() -> bool:
    return bool(store.read(typos.known_decisions, []))


def _decisions_of_apps() -> list[str]:
    """Import the installed apps, which defines their decisions. It takes a second or two."""
    for _ in _apps.load(lambda app: app.commands or app.pages):
        pass
    return defined_names()


def _no_log() -> str:
    return (
        f"No decision has run with {store.shown()}. If your app is running, it uses another store: "
        "run this in the app's folder, or with its EITHERWAY_HOME or EITHERWAY_STORE."
    )
