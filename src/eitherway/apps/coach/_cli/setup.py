"""`profile`, `link`, `delete` and `programme`."""

from typing import Annotated

import typer

from eitherway.apps.coach import _lifters, _planning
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
    time_zone: Annotated[str | None, typer.Option(help="Such as America/Los_Angeles.")] = None,
    cycle_length: Annotated[
        int | None, typer.Option(help="A menstrual cycle's usual days.")
    ] = None,
    lifter: Who = None,
    as_json: AsJson = False,
) -> None:
    """Show or change a lifter's profile. A new name adds a lifter."""
    typed = {lift: m or None for lift, m in parse_pairs(maxes, "--max", "squat=140").items()}
    changes = ProfileChanges.checked(
        unit=unit,
        bar=bar,
        plates=plates,
        maxes=typed,
        week=week,
        intelligence=intelligence,
        time_zone=time_zone,
        cycle_length=cycle_length,
    )
    with database.writing() as connection:
        found = _lifters.change(connection, lifters.find_or_add(connection, lifter), changes)
    updated, estimates = found.profile, _planning.current_maxes(found)
    barbell, week = updated.barbell, updated.week_on(updated.today())
    if as_json:
        rest = {
            "maxes": {lift: updated.max_of(lift) for lift in LIFTS},
            "estimates": {lift: updated.in_own_unit(one) for lift, one in estimates.items()},
            "week": week,
            **updated.model_dump(include={"intelligence", "time_zone", "cycle_length"}),
        }
        say_json({"lifter": found.name, **barbell.model_dump(), **rest})
        return
    say(f"{found.name}, in week {week}, with AI briefs {'on' if updated.intelligence else 'off'}")
    say(f"Time zone: {updated.time_zone or 'that of this machine'}")
    say(f"Bar: {barbell.shown(barbell.bar)}. Plates: {updated.plates_text}")
    for lift in LIFTS:
        known = "none yet"
        if one := estimates.get(lift):
            known = (
                f"{barbell.shown(updated.in_own_unit(one))}, {_planning.describe_max(one, barbell)}"
            )
        say(f"{lift.capitalize()} max: {known}")


def link(
    revoke: Annotated[bool, typer.Option("--revoke", help="End the link, and make none.")] = False,
    lifter: Who = None,
    as_json: AsJson = False,
) -> None:
    """Make a private link that opens one lifter's pages. Their earlier link stops working."""
    found, path = lifters.stored(lifters.chosen(lifter)), None
    if revoke:
        _lifters.revoke_link(found.id)
    else:
        path = _lifters.new_link(found.id)
    if as_json:
        say_json({"lifter": found.name, "path": path})
    else:
        say(
            f"Put the console's address before this: {path}"
            if path
            else f"{found.name} has no link now."
        )


def delete(
    lifter: Annotated[str, typer.Option("--lifter", help="Their name.")], as_json: AsJson = False
) -> None:
    """Delete a lifter, with their sets, plans, briefs and logged calls. It cannot be undone."""
    found = lifters.chosen(lifter)
    _lifters.delete(found.id)
    if as_json:
        say_json({"deleted": found.name})
    else:
        say(f"Deleted {found.name}.")


def programme() -> None:
    """Print the programme's numbers, and where to put changes to them."""
    say(f"# Your changes go in {programme_file()}", "", *shipped_toml().splitlines())
