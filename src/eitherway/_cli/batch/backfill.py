"""Turns each row of a file into its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eitherway._base.problem import Problem
from eitherway._cli.batch.cells import Binder
from eitherway._cli.batch.journal import Journal
from eitherway._cli.batch.reading import BadRow, Row, Rows
from eitherway._cli.batch.results import Result, fields_of
from eitherway._core.arguments import Arguments
from eitherway._core.batch import wait_for


@dataclass(frozen=True)
class Backfill:
    decision: Any
    arguments: Arguments
    bind: Binder
    keep: Sequence[str]
    journal: Journal | None

    def count_answered(self, file: Path, rows: Rows) -> int:
        """The rows that an earlier run answered. Raises `Problem` if it had another input."""
        if not self.journal or not (last_answered := self.journal.last_line()):
            return 0
        answered = last = 0
        for row in rows:
            last = row.line
            if isinstance(row, Row):
                answered += self.journal.find(row.line, self._values(row)) is not None
        if last < last_answered:
            raise Problem(
                f"{file} ends before line {last_answered}, which the interrupted run answered. "
                "Give the same input."
            )
        return answered

    def decide(self, row: Row | BadRow) -> Result | BadRow:
        if isinstance(row, BadRow):
            return row
        values = self._values(row)
        try:
            args, kwargs = self.bind(values)
        except Problem as problem:
            return BadRow(row.line, str(problem))
        inputs = self.arguments.visible(args, kwargs)
        if not (fields := self.journal and self.journal.find(row.line, values)):
            try:
                fields = fields_of(wait_for(self.decision(*args, **kwargs)))
            except (Exception, SystemExit) as error:
                return BadRow(row.line, f"The rule raised {type(error).__name__}: {error}")
            if self.journal:
                self.journal.add(row.line, values, fields)
        return Result(row.line, inputs, {name: row.values.get(name) for name in self.keep}, fields)

    def _values(self, row: Row) -> dict[str, Any]:
        """Without the columns that are only kept."""
        return {a.name: row.values[a.name] for a in self.arguments.named if a.name in row.values}


def count_rows(file: Path, rows: Rows, keep: Sequence[str]) -> int:
    """Read the whole file, so that a bad byte or a wrong name stops the run before it pays."""
    total, unseen = 0, set(keep)
    for row in rows:
        total += 1
        if unseen and isinstance(row, Row):
            unseen -= row.values.keys()
    if total and unseen:
        raise Problem(f"No row of {file} has {min(unseen)}, which --keep names.")
    return total
