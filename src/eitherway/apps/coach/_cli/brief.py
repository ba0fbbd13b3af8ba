"""`brief`."""

from typing import Annotated

import typer

from eitherway.apps.coach import _briefing
from eitherway.apps.coach._cli.options import AsJson, Intelligence, Who, parse_date
from eitherway.apps.coach._data import lifters
from eitherway.plugin import say, say_json


def brief(
    week: Annotated[
        str | None, typer.Option(help="Any date in the week. By default, the latest.")
    ] = None,
    generate: Annotated[bool, typer.Option("--generate", help="Ask the model now.")] = False,
    intelligence: Intelligence = True,
    lifter: Who = None,
    as_json: AsJson = False,
) -> None:
    """Show a week's brief."""
    day = parse_date(week, "--week")
    snapshot = _briefing.one_week(
        lifters.chosen(lifter), day, intelligence=intelligence, generate=generate
    )
    if as_json:
        say_json(snapshot.to_json())
        return
    shown = snapshot.shown
    say(f"Week of {snapshot.facts.monday}", "", shown.brief.text, "")
    if shown.brief.note:
        say(f"The AI's note: {shown.brief.note}", "")
    say(shown.author)
    if shown.reason == "llm_failed":
        say(f"{shown.detail} --generate tries again.")
