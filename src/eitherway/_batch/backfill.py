"""Decides each row of a file, writes the results, and resumes an unfinished run."""

import contextlib
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eitherway._base.problem import Problem
from eitherway._batch import results
from eitherway._batch.inputs import Inputs
from eitherway._batch.journal import Journal, opened
from eitherway._batch.reading import BadRow, ParquetRows, Row
from eitherway._batch.results import Result
from eitherway._batch.resume import Ending, PaidAnswers, Setup, is_worth_retrying
from eitherway._batch.shuffle import learn_as_it_goes
from eitherway._batch.target import call
from eitherway._core import runtime
from eitherway._core.batch import map_in_order
from eitherway._core.control import flush
from eitherway._core.decision import BaseDecision, definition_of, for_batch


@dataclass
class Totals:
    output: Path | None
    """Where the results are: the partial file, if replacing the output would lose answers."""
    setups: list[Setup] = field(default_factory=list)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # By source and reason.
    bad_rows: list[BadRow] = field(default_factory=list)
    first_details: dict[str, str] = field(default_factory=dict)  # By reason.
    fell_back: int = 0
    resumed: int = 0  # Rows that an earlier run had answered.
    unfinished: Counter[str] = field(default_factory=Counter)  # For `--resume` to ask, by reason.
    would_lose: int = 0  # Rows that fell back, where the old output has the model's answer.
    cost: float = 0.0
    unpriced: int = 0  # Rows whose cost is unknown.
    has_checks: bool = False  # Shadow calls or audits, whose cost is in no outcome.

    @property
    def paused(self) -> int:
        return self.counts["rule", "paused"]

    @property
    def known_cost(self) -> float | None:
        return self.cost if self.cost or not self.unpriced else None

    @property
    def ending(self) -> Ending:
        return Ending(len(self.bad_rows), self.fell_back + self.paused, self.setups)

    def add(self, row: Result, would_lose: bool) -> None:
        outcome, reason = row.outcome, row.outcome["reason"]
        self.counts[outcome["source"], reason] += 1
        self.fell_back += outcome["fell_back"]
        self.cost += outcome["cost"] or 0.0
        self.unpriced += outcome["cost"] is None
        self.would_lose += would_lose
        if would_lose or is_worth_retrying(outcome):
            self.unfinished[reason] += 1
        if outcome["detail"]:
            self.first_details.setdefault(reason, f"line {row.line}: {outcome['detail']}")


class Backfill:
    def __init__(
        self, decision: Any, inputs: Inputs, journal: Journal | None, mode: str | None
    ) -> None:
        self._decision, self._inputs, self._journal = decision, inputs, journal
        self.totals = Totals(journal.output if journal else None)
        names = [argument.name for argument in inputs.arguments.named]
        types = inputs.rows.types if isinstance(inputs.rows, ParquetRows) else {}
        self._layout = results.Layout(names, inputs.keep, types, inputs.has_tags)
        self._paid = PaidAnswers(self.totals.output, names, mode)

    def run(self, concurrency: int, advance: Callable[[], None]) -> Generator[Result | BadRow]:
        """Decide, write and yield every row in the file's order, and then publish the results."""

        def decide(row: Row | BadRow) -> Result | BadRow:
            result = self.decide(row)
            advance()
            return result

        journal, totals = self._journal, self.totals
        each = learn_as_it_goes if definition_of(self._decision).options.learn else map_in_order
        file = results.writing(journal.partial, self._layout) if journal else None
        with (
            file or contextlib.nullcontext() as write,
            contextlib.closing(each(decide, self._inputs.rows, concurrency)) as rows,
        ):
            for row in rows:
                if isinstance(row, BadRow):
                    totals.bad_rows.append(row)
                else:
                    totals.add(row, self._paid.would_lose(row))
                    if write:
                        write(row)
                yield row
        flush()
        totals.has_checks = runtime.active.background.submitted > 0
        # With no model at all, the rule's answers are all that was asked for.
        if not (totals.would_lose or any(setup.model for setup in totals.setups)):
            del totals.unfinished["no_model"]
        if journal and totals.would_lose:
            totals.output = journal.partial
        elif journal:
            journal.publish()
            if not totals.unfinished:
                journal.delete()

    def decide(self, row: Row | BadRow) -> Result | BadRow:
        """Decide one row, unless the journal has its outcome. Rows may come in any order."""
        if isinstance(row, BadRow):
            return row
        inputs, journal = self._inputs, self._journal
        values, tags = inputs.values(row), inputs.tags(row)
        saved = journal and journal.find(row.line, values, tags)
        try:
            args, kwargs = inputs.bind(values)
            visible = inputs.arguments.visible(args, kwargs)  # Before the rule can change them.
            fields = saved or results.fields_of(
                call(lambda: self._decision.using(tags=tags)(*args, **kwargs))
            )
        except Problem as problem:
            return BadRow(row.line, inputs.masked(str(problem), row))
        kept = {name: row.values.get(name) for name in inputs.keep}
        result = Result(row.line, visible, kept, fields, tags)
        if not saved:
            fields["detail"] = fields["detail"] and self._detail(fields, row)
            if journal and not (is_worth_retrying(fields) or self._paid.would_lose(result)):
                journal.add(row.line, values, tags, fields)
        return result

    def _detail(self, fields: dict[str, Any], row: Row) -> str:
        """Mask an outcome's detail: hooks see excluded arguments, and may quote them anyhow."""
        detail, withheld = fields["detail"], "[withheld: it may quote an excluded argument]"
        if definition_of(self._decision).options.exclude:
            if fields["reason"] == "error":  # It starts with the exception's type.
                return f"{detail.partition(':')[0]} {withheld}"
            if fields["reason"] == "rejected":
                return withheld
        return self._inputs.masked(detail, row)


@contextlib.contextmanager
def open_backfill(
    decision: BaseDecision[..., Any],
    inputs: Inputs,
    output: Path | None,
    setup: Setup,
    *,
    resume: bool = False,
    max_wait: float | None = None,
) -> Iterator[Backfill]:
    """Prepare a run. Raises `Problem` if it would lose answers that an earlier run paid for."""
    name = definition_of(decision).name
    with (
        for_batch(decision, max_wait) as patient,
        opened(output, name) if output else contextlib.nullcontext() as journal,
    ):
        try:
            backfill = Backfill(patient, inputs, journal, setup.mode)
            if journal:
                if not resume:
                    _start_again(journal, inputs)
                backfill.totals.resumed = _begin(journal, inputs, setup)
                backfill.totals.setups = journal.setups()
            yield backfill
        except KeyboardInterrupt:
            if journal:
                note = f"The results so far are in {journal.partial}. --resume goes on."
                inputs.source.warn(f"Interrupted. {note}")
            raise


def _begin(journal: Journal, inputs: Inputs, setup: Setup) -> int:
    """Add this run to the journal, and count the rows that earlier runs answered."""
    earlier = journal.setups()
    if dropped := {c for other in earlier for c in other.tag_columns} - {*inputs.tag_columns}:
        raise Problem(
            f"This run began with --tag {min(dropped)}. Give it again, so that pauses and "
            "`forget` reach the other rows too."
        )
    if answered := _count_answered(journal, inputs):
        setup.warn_of_changes(earlier, inputs.source.warn)
    journal.begin(setup)
    return answered


def _start_again(journal: Journal, inputs: Inputs) -> None:
    """Clear the journal, unless that would mean paying for its answers twice."""
    if journal.has_paid_answers():
        held_in = journal.partial if journal.partial.exists() else None
        if journal.is_published():
            with contextlib.suppress(Problem):  # With another input, this is a new job.
                _count_answered(journal, inputs)
                held_in = journal.output
        if held_in:
            raise Problem(
                f"{held_in} holds the results of an unfinished run. Add --resume to go on with it, "
                "or delete it to start again."
            )
    journal.clear()


def _count_answered(journal: Journal, inputs: Inputs) -> int:
    """Count the rows that the journal has. Raises `Problem` if it is of another input."""
    if not (last_answered := journal.last_line()):
        return 0
    answered = last = 0
    for row in inputs.rows:
        last = row.line
        if isinstance(row, Row):
            answered += journal.find(row.line, inputs.values(row), inputs.tags(row)) is not None
    if last < last_answered:
        raise Problem(
            f"{inputs.source.file} ends before line {last_answered}, which the earlier run "
            "answered. Give the same input."
        )
    return answered
