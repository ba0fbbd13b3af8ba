"""Imports a training log."""

import os
from collections.abc import Callable
from typing import IO

from eitherway.apps.coach import _briefing
from eitherway.apps.coach._data import lifters, sets
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._logs.merging import Changes, changes
from eitherway.apps.coach._logs.reader import Hints, Log, read_log
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.barbell import usual_barbell
from eitherway.plugin import Problem, open_text

MAX_BYTES = 50 * 2**20


def read_file(
    file: str | os.PathLike[str] | IO[bytes],
    hints: Hints,
    warn: Callable[[str], object] | None = None,
) -> Log:
    with open_text(
        file, encoding=hints.encoding, max_bytes=MAX_BYTES, name="The file", warn=warn
    ) as text:
        return read_log(text, hints)


def preview(log: Log, lifter: Lifter) -> Changes:
    with database.reading() as connection:
        return changes(log, sets.imported(connection, lifter.id))


def store(
    log: Log, lifter_name: str | None, *, replace: bool = False, intelligence: bool = True
) -> tuple[Lifter, Changes]:
    """Store the sets, all or nothing, then write the briefs. A later read adds any missed."""
    current_programme()  # An error in the programme must stop the import before it stores.
    if replace and not log.sets:
        raise Problem("The file holds no set, so --replace would only delete. Nothing was changed.")
    with database.writing() as connection:
        lifter = lifters.find_or_add(connection, lifter_name)
        if replace:
            sets.remove_imported(connection, lifter.id)
        before = sets.imported(connection, lifter.id)
        found = changes(log, before)
        sets.add(connection, lifter.id, found.new)
        sets.correct(connection, found.corrected)
        if log.units and not lifter.profile.is_set_up and (found.corrected or not before):
            barbell = usual_barbell("lb" if log.units["lb"] > log.units["kg"] else "kg")
            lifter = lifter._replace(profile=lifter.profile.model_copy(update={"barbell": barbell}))
            lifters.save(connection, lifter)
    _briefing.every_week(lifter, intelligence=intelligence, retry=True)
    return lifter, found
