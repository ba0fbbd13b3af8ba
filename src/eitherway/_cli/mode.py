"""`mode`: a decision's stored mode."""

from typing import Annotated

import typer

from eitherway._base import settings
from eitherway._base.labels import MODES, checked_mode, suggest
from eitherway._base.problem import Problem
from eitherway._cli import store, terminal
from eitherway._cli.options import OneName
from eitherway._cli.terminal import AsJson
from eitherway._store import counts, feedback


def mode(
    decision: OneName,
    new: Annotated[str | None, typer.Argument(help=f"One of {', '.join(MODES)}.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Use the decorator's mode.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or change a decision's stored mode. Running processes follow in a second or two."""
    if new and clear:
        raise Problem("Give a mode or --clear, not both.")
    try:
        chosen = checked_mode(new) if new else None
    except ValueError as error:
        raise Problem(str(error)) from None
    if chosen or clear:
        store.change(lambda sql: feedback.set_mode(sql, decision, chosen))
    stored = store.read(feedback.modes, {}).get(decision)
    names = store.read(counts.decisions, [])
    if decision not in names:  # Not an error: the decision may be about to ship.
        hint = suggest(decision, names) if names else ""
        terminal.print_error(f"Note: {store.shown()} has no records of {decision!r}. {hint}")
    if forced := settings.current().mode:
        terminal.print_error(f"Note: EITHERWAY_MODE is {forced} here, and overrides a stored mode.")
    if as_json:
        terminal.print_json({"decision": decision, "mode": stored})
    else:
        terminal.say(f"{decision}: {stored or 'no stored mode, so the decorator decides'}")
