"""Imports a training log."""

import os
import secrets
from collections.abc import Callable
from typing import IO

from sqlalchemy import Connection

from eitherway.apps.coach import _archiving
from eitherway.apps.coach._data import imports, lifters, sets
from eitherway.apps.coach._data.imports import Import
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._logs.hints import Hints
from eitherway.apps.coach._logs.merging import Changes, changes
from eitherway.apps.coach._logs.reader import Log, read_log
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.barbell import usual_barbell
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.profile import Profile
from eitherway.plugin import Problem, open_text

MAX_BYTES = 50 * 2**20


def read_file(
    file: str | os.PathLike[str] | IO[bytes],
    hints: Hints,
    profile: Profile | None = None,
    warn: Callable[[str], object] | None = None,
) -> Log:
    with open_text(
        file, encoding=hints.encoding, max_bytes=MAX_BYTES, name="The file", warn=warn
    ) as text:
        is_json = text.read(100).lstrip().startswith("{")
        text.seek(0)
        if is_json:
            return _archiving.read(text.read())
        return read_log(text, hints.with_those_of(profile) if profile else hints)


def preview(log: Log, lifter: Lifter) -> Changes:
    with database.reading() as connection:
        return _changes(connection, log, lifter, sets.imported(connection, lifter.id))


def store(
    log: Log, lifter_name: str | None, *, replace: bool = False, token: str | None = None
) -> tuple[Lifter, Changes]:
    """Store the sets, all or nothing.

    Args:
        token: Names the import, for `undo`.
    """
    current_programme()  # An error in the programme must stop the import before it stores.
    if replace and not log.sets:
        raise Problem("The file holds no set, so --replace would only delete. Nothing was changed.")
    with database.writing() as connection:
        lifter = lifters.find_or_add(connection, lifter_name)
        stored, profile, import_id = sets.imported(connection, lifter.id), lifter.profile, None
        found = _changes(connection, log, lifter, before := {} if replace else stored)
        if found.unstored or found.corrected or found.workouts:
            changed = len(found.new) + len(found.corrected)
            done = Import(token or secrets.token_hex(16), profile.now(), log.app, changed)
            new, replaced = (
                [*found.unstored, *found.corrected.values()],
                stored if replace else found.corrected,
            )
            import_id = imports.add(connection, lifter.id, done, new, replaced)
        if log.archive:
            profile = _archiving.restore(connection, lifter, log.archive, found.workouts, import_id)
        learned: dict[str, object] = {
            "columns": profile.columns | log.hints.columns,
            "activities": profile.activities | log.hints.activities,
        }
        if log.units and not profile.is_set_up and (found.corrected or not before):
            learned["barbell"] = usual_barbell("lb" if log.units["lb"] > log.units["kg"] else "kg")
        lifters.save(
            connection, lifter := lifter._replace(profile=profile.model_copy(update=learned))
        )
    return lifter, found


def _changes(
    connection: Connection, log: Log, lifter: Lifter, stored: dict[int, LoggedSet]
) -> Changes:
    found = changes(log, stored, sets.all_ticked(connection, lifter.id))
    if not log.archive:
        return found
    workouts = _archiving.lacking(connection, lifter, log.archive)
    ticked = [one.done for one in log.archive.sets if one.workout_id in workouts]
    return found._replace(new=found.new + ticked, workouts=workouts)


def undo(lifter: Lifter, token: str) -> None:
    """Take back the lifter's latest import. One that is gone already is no error."""
    with database.writing() as connection:
        tokens = [done.token for done in imports.of_lifter(connection, lifter.id)]
        if token in tokens[1:]:  # The later file's sets that this one had were not stored again.
            raise Problem("There has been another import since. Undo that one first.")
        if token in tokens:
            imports.undo(connection, token)
