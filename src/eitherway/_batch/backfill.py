"""Turns each row of a file into its result."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eitherway._base.jsonable import snapshot
from eitherway._base.problem import Problem
from eitherway._base.wording import as_text, counted
from eitherway._batch.cells import Binder
from eitherway._batch.journal import Journal
from eitherway._batch.reading import BadRow, Row, Rows
from eitherway._batch.results import Result, fields_of
from eitherway._batch.setup import Setup
from eitherway._batch.unfinished import PaidAnswers, is_worth_retrying
from eitherway._cli.terminal import print_error
from eitherway._core.batch import wait_for
from eitherway._core.decision import definition_of
from eitherway._core.define.arguments import Arguments
from eitherway._store import quotes


@dataclass(frozen=True)
class Backfill:
    decision: Any
    arguments: Arguments
    bind: Binder
    keep: Sequence[str]
    tag_columns: Sequence[str]
    journal: Journal | None
    paid: PaidAnswers

    def begin(self, file: Path, rows: Rows, setup: Setup, *, resume: bool) -> int:
        """Count the rows that earlier runs answered. Raises `Problem` if those would be lost."""
        if not (journal := self.journal):
            return 0
        if not resume:
            self._refuse_to_pay_twice(journal, file, rows)
            journal.clear()
        earlier = journal.setups()
        if dropped := {c for other in earlier for c in other.tag_columns} - {*self.tag_columns}:
            raise Problem(
                f"This run began with --tag {min(dropped)}. Give it again, so that pauses and "
                "`forget` reach the other rows too."
            )
        answered = self._count_answered(journal, file, rows)
        if answered and (note := setup.note_on(earlier)):
            print_error(note)
        journal.begin(setup)
        return answered

    def decide(self, row: Row | BadRow) -> Result | BadRow:
        if isinstance(row, BadRow):
            return row
        values, tags = self._values(row), tags_of(row, self.tag_columns)
        try:
            args, kwargs = self.bind(values)
        except Problem as problem:
            return BadRow(row.line, self._masked(str(problem), values))
        inputs = self.arguments.visible(args, kwargs)
        kept = {name: row.values.get(name) for name in self.keep}
        if fields := self.journal and self.journal.find(row.line, values, tags):
            return Result(row.line, inputs, kept, fields, tags)
        try:
            fields = fields_of(wait_for(self.decision.using(tags=tags)(*args, **kwargs)))
        except (Exception, SystemExit) as error:
            why = f"The rule raised {type(error).__name__}: {error}"
            return BadRow(row.line, self._masked(why, values))
        fields["detail"] = fields["detail"] and self._detail(fields, values)
        result = Result(row.line, inputs, kept, fields, tags)
        if self.journal and not (is_worth_retrying(fields) or self.paid.would_lose(result)):
            self.journal.add(row.line, values, tags, fields)
        return result

    def _refuse_to_pay_twice(self, journal: Journal, file: Path, rows: Rows) -> None:
        if not journal.has_paid_answers():
            return
        held_in = journal.partial if journal.partial.exists() else None
        if journal.is_published():
            with contextlib.suppress(Problem):  # With another input, it is a new job.
                self._count_answered(journal, file, rows)
                held_in = journal.output
        if held_in:
            raise Problem(
                f"{held_in} holds the results of an unfinished run. Add --resume to go on with it, "
                "or delete it to start again."
            )

    def _count_answered(self, journal: Journal, file: Path, rows: Rows) -> int:
        """Raises `Problem` if the earlier run had another input."""
        if not (last_answered := journal.last_line()):
            return 0
        answered = last = 0
        for row in rows:
            last = row.line
            if isinstance(row, Row):
                tags = tags_of(row, self.tag_columns)
                answered += journal.find(row.line, self._values(row), tags) is not None
        if last < last_answered:
            raise Problem(
                f"{file} ends before line {last_answered}, which the earlier run answered. "
                "Give the same input."
            )
        return answered

    def _values(self, row: Row) -> dict[str, Any]:
        """Without the columns that are only kept or tagged."""
        return {a.name: row.values[a.name] for a in self.arguments.named if a.name in row.values}

    def _detail(self, fields: dict[str, Any], values: dict[str, Any]) -> str:
        """The user's hooks see excluded arguments, and may quote them in any form."""
        detail, withheld = fields["detail"], "[withheld: it may quote an excluded argument]"
        if definition_of(self.decision).options.exclude:
            if fields["reason"] == "error":  # It starts with the exception's type.
                return f"{detail.partition(':')[0]} {withheld}"
            if fields["reason"] == "rejected":
                return withheld
        return self._masked(detail, values)

    def _masked(self, message: str, values: dict[str, Any]) -> str:
        hidden = definition_of(self.decision).parameters.hidden & values.keys()
        secrets = snapshot([values[name] for name in hidden])
        # An error about an argument shows the first 60 characters of its value.
        secrets += [as_text(secret)[:60] for secret in secrets]
        return str(quotes.masked(message, quotes.removed_from(secrets, None)))


def tags_of(row: Row, columns: Sequence[str]) -> dict[str, Any]:
    """The row's own tags, and one for each of these columns whose cell is not blank."""
    tags = {}
    for name in columns:
        cell = row.values.get(name)
        cell = cell.strip() if isinstance(cell, str) else cell
        # pandas writes a blank as NaN, and the ids beside it as 42.0. As a number, that matches 42.
        if isinstance(cell, str) and re.fullmatch(r"[1-9][0-9]{0,14}\.0", cell):
            cell = float(cell)
        if cell not in (None, "") and not (isinstance(cell, float) and math.isnan(cell)):
            tags[name] = snapshot(cell)
    return tags | row.tags


def survey(
    file: Path, rows: Rows, keep: Sequence[str], tag_columns: Sequence[str]
) -> tuple[int, bool]:
    """Count the rows, and say whether any has tags.

    It reads the whole file, so that a bad byte or a wrong name stops the run before it pays.
    """
    total, has_tags, unseen = 0, False, {*keep, *tag_columns}
    untagged: Counter[str] = Counter()
    for row in rows:
        total += 1
        if isinstance(row, Row):
            unseen -= row.values.keys()
            has_tags |= bool(tags := tags_of(row, tag_columns))
            untagged.update(name for name in tag_columns if name not in tags)
    if total and unseen:
        option = "--keep" if min(unseen) in keep else "--tag"
        raise Problem(f"No row of {file} has {min(unseen)}, which {option} names.")
    for name, count in untagged.items():
        rows_have = f"{counted(count, 'row')} {'has' if count == 1 else 'have'}"
        print_error(f"Note: {rows_have} no {name}, so a pause or `forget` by that tag misses them.")
    return total, has_tags
