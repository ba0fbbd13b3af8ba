"""`profile` and `programme`."""

from datetime import date, datetime
from typing import Annotated

import typer

from eitherway.apps.coach._cli.options import AsJson, Who, parse_pairs
from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import programme_file
from eitherway.apps.coach._training.profile import ProfileChanges
from eitherway.apps.coach._training.programme import shipped_toml
from eitherway.apps.coach._training.terms import LIFTS, Unit
from eitherway.plugin import say, say_json


def profile(
    unit: Annotated[Unit | None, typer.Option(help="Also resets the bar and plates.")] = None,
    bar: Annotated[float | None, typer.Option(help="The bar's weight.")] = None,
    plates: Annotated[
        str | None, typer.Option(help="Such as '20x2 10 5', where x2 means only two pairs.")
    ] = None,
    maxes: Annotated[
        list[str] | None, typer.Option("--max", help="squat=140, or squat= to estimate it.")
    ] = None,
    week: Annotated[int | None, typer.Option(help="The current week of the programme.")] = None,
    intelligence: Annotated[
        bool | None, typer.Option(help="Whether the model may write briefs.")
    ] = None,
    lifter: Who = None,
    as_json: AsJson = False,
) -> None:
    """Show or change a lifter's profile. A new name adds a lifter."""
    typed = {lift: m or None for lift, m in parse_pairs(maxes, "--max", "squat=140").items()}
    changes = ProfileChanges.checked(
        unit=unit, bar=bar, plates=plates, maxes=typed, week=week, intelligence=intelligence
    )
    with database.writing() as connection:
        found = lifters.find_or_add(connection, lifter)
        updated = changes.applied_to(found.profile, datetime.now())
        lifters.save(connection, found._replace(profile=updated))
    barbell, week = updated.barbell, updated.week_on(date.today())
    if as_json:
        shown = {lift: updated.max_of(lift) for lift in LIFTS}
        rest = {"maxes": shown, "week": week, "intelligence": updated.intelligence}
        say_json({"lifter": found.name, **barbell.model_dump(), **rest})
        return
    say(f"{found.name}, in week {week}, with AI briefs {'on' if updated.intelligence else 'off'}")
    say(f"Bar: {barbell.shown(barbell.bar)}. Plates: {updated.plates_text}")
    for lift in LIFTS:
        weight = updated.max_of(lift)
        source = f"{barbell.shown(weight)}, moved by later workouts" if weight else "from the log"
        say(f"{lift.capitalize()} max: {source}")


def programme() -> None:
    """Print the programme's numbers, and where to put changes to them."""
    say(f"# Your changes go in {programme_file()}", "", *shipped_toml().splitlines())
