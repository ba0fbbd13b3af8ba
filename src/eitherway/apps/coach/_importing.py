"""Imports a training log."""

import os
from pathlib import Path

from eitherway.apps.coach._data import lifters, sets
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._logs.merging import Changes, changes
from eitherway.apps.coach._logs.reader import Hints, Log, read_log
from eitherway.apps.coach._logs.table import MAX_BYTES, check_size


def read_file(file: str | os.PathLike[str], hints: Hints) -> Log:
    check_size(Path(file).stat().st_size)
    with Path(file).open("rb") as opened:
        return read_log(opened.read(MAX_BYTES + 1), hints)  # A pipe has no size to check.


def preview(log: Log, lifter: Lifter) -> Changes:
    with database.reading() as connection:
        return changes(log, sets.imported(connection, lifter.id))


def store(log: Log, lifter_name: str | None) -> Changes:
    """All or nothing."""
    with database.writing() as connection:
        lifter = lifters.find_or_add(connection, lifter_name)
        found = changes(log, sets.imported(connection, lifter.id))
        sets.add(connection, lifter.id, found.new)
        sets.correct(connection, found.corrected)
    return found
