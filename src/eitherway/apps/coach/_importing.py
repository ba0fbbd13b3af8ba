"""Imports a training log."""

import os
import secrets
from collections.abc import Callable
from datetime import datetime
from typing import IO

from eitherway.apps.coach import _briefing
from eitherway.apps.coach._data import imports, lifters, sets
from eitherway.apps.coach._data.imports import Import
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
        return changes(
            log, sets.imported(connection, lifter.id), sets.all_ticked(connection, lifter.id)
        )


def store(
    log: Log,
    lifter_name: str | None,
    *,
    replace: bool = False,
    intelligence: bool = True,
    token: str | None = None,
) -> tuple[Lifter, Changes]:
    """Store the sets, all or nothing, then write the briefs. A later read adds any missed.

    Args:
        token: Names the import, for `undo`.
    """
    current_programme()  # An error in the programme must stop the import before it stores.
    if replace and not log.sets:
        raise Problem("The file holds no set, so --replace would only delete. Nothing was changed.")
    with database.writing() as connection:
        lifter = lifters.find_or_add(connection, lifter_name)
        stored = sets.imported(connection, lifter.id)
        before = {} if replace else stored
        found = changes(log, before, sets.all_ticked(connection, lifter.id))
        if found.unstored or found.corrected:
            changed = len(found.new) + len(found.corrected)
            done = Import(token or secrets.token_hex(16), datetime.now(), log.app, changed)
            new = [*found.unstored, *found.corrected.values()]
            imports.add(connection, lifter.id, done, new, stored if replace else found.corrected)
        if log.units and not lifter.profile.is_set_up and (found.corrected or not before):
            barbell = usual_barbell("lb" if log.units["lb"] > log.units["kg"] else "kg")
            lifter = lifter._replace(profile=lifter.profile.model_copy(update={"barbell": barbell}))
            lifters.save(connection, lifter)
    _briefing.every_week(lifter, intelligence=intelligence, retry=True)
    return lifter, found


def undo(lifter: Lifter, token: str) -> None:
    """Take back the lifter's latest import. One that is gone already is no error."""
    with database.writing() as connection:
        tokens = [done.token for done in imports.of_lifter(connection, lifter.id)]
        if token in tokens[1:]:  # The later file's sets that this one had were not stored again.
            raise Problem("There has been another import since. Undo that one first.")
        if token in tokens:
            imports.undo(connection, token)
