"""`import` and `export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eitherway.apps.coach import _archiving
from eitherway.apps.coach._api import export_sets, import_log
from eitherway.apps.coach._cli.options import AsJson, Intelligence, Who
from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._logs.hints import Order
from eitherway.apps.coach._logs.reader import APPS
from eitherway.apps.coach._training.terms import DistanceUnit, Unit, counted
from eitherway.plugin import Problem, say, say_json

_MAX_SHOWN = 20


def import_(
    file: Annotated[Path, typer.Argument(help=f"A CSV export of {APPS}.")],
    unit: Annotated[
        Unit | None, typer.Option(help="Of the weights, if the file names none.")
    ] = None,
    distance_unit: Annotated[
        DistanceUnit | None, typer.Option(help="By default km with kg, and mi with lb.")
    ] = None,
    date_order: Annotated[
        Order | None, typer.Option(help="Where every date reads both ways.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The file's, such as cp1251.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADER=MEANING", help="As Dato=date. It is remembered."),
    ] = None,
    activity: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=KIND", help="As Løb=run, or ride, other or skip."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="First remove this lifter's earlier imports.")
    ] = False,
    intelligence: Intelligence = True,
    lifter: Who = None,
    as_json: AsJson = False,
) -> None:
    """Add what is new in a training log, and write its weeks' briefs."""
    done = import_log(
        file,
        unit=unit,
        distance_unit=distance_unit,
        date_order=date_order,
        encoding=encoding,
        columns=_meanings(column, "--column", "Dato=date"),
        activities=_meanings(activity, "--activity", "Løb=run"),
        replace=replace,
        intelligence=intelligence,
        lifter=lifter,
    )
    if as_json:
        say_json(done)
        return
    say(f"Imported {counted(done['imported'], 'set')} from {done['app']}.")
    say(f"Lifter: {done['lifter']}, in {done['unit']}. `eitherway coach profile` changes the unit.")
    if done["known"]:
        say(f"Already there: {counted(done['known'], 'set')}.")
    if done["corrected"]:
        say(f"Corrected to match this file: {counted(done['corrected'], 'set')}.")
    say(*(f"Skipped line {row['line']}: {row['why']}" for row in done["skipped"][:_MAX_SHOWN]))
    if (more := len(done["skipped"]) - _MAX_SHOWN) > 0:
        say(f"Skipped {counted(more, 'more line')}. --json lists them all.")


def _meanings(pairs: list[str] | None, option: str, example: str) -> dict[str, str]:
    found = {}
    for name, equals, meaning in (pair.rpartition("=") for pair in pairs or ()):
        if not equals:
            raise Problem(f"{option} {meaning!r} needs a name and a meaning, such as {example}.")
        found[name] = meaning.strip().lower()
    return found


def export(
    everything: Annotated[
        bool, typer.Option("--all", help="One JSON file with the profile, plans and briefs too.")
    ] = False,
    lifter: Who = None,
) -> None:
    """Write every set as JSON Lines, oldest first. `import` reads it back."""
    if everything:
        print(json.dumps(json.loads(_archiving.download(lifters.chosen(lifter)))))
        return
    for row in export_sets(lifter=lifter):
        print(json.dumps(row))
