"""Reads logged calls as cases to run again, from the log or from what `eitherway export` wrote."""

import contextlib
import heapq
import random
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._base.wording import Warn
from eitherway._batch.reading import BadRow, Row, Source, json_objects
from eitherway._core.decision import BaseDecision, arguments_of, definition_of
from eitherway._core.define.arguments import Arguments
from eitherway._store import feedback
from eitherway._store.queries import Logged

_MAX_FAILURES_SHOWN = 15


class Case(NamedTuple):
    where: str  # Its place in the file or the log, for messages.
    record: Logged
    fault: str | None = None  # Why a line of the file is no record. `record` is then empty.

    def bind(self, arguments: Arguments) -> tuple[list[Any], dict[str, Any]]:
        """Rebuild the call's arguments. Raises `Problem`."""
        if not isinstance(self.record.get("input"), dict):
            raise Problem(self.fault or "Its input was not logged, or redact= removed it.")
        return arguments.bind(self.record["input"])


@dataclass
class Tally:
    """Counts cases. A case that cannot be run is reported, and does not stop the others."""

    warn: Warn
    cases: int = 0
    failed: int = 0

    @contextlib.contextmanager
    def counting(self, case: Case) -> Iterator[None]:
        self.cases += 1
        try:
            yield
        except Problem as problem:
            self.failed += 1
            if self.failed <= _MAX_FAILURES_SHOWN:
                self.warn(f"{case.where}: {problem}")


def logged_arguments(decision: BaseDecision[..., Any]) -> Arguments:
    """Return the decision's arguments. Raises `Problem` if the log lacks a required one."""
    definition, arguments = definition_of(decision), arguments_of(decision)
    for argument in arguments.named:
        if argument.required and argument.name in definition.parameters.hidden:
            raise Problem(
                f"{definition.name!r} cannot be replayed, since its argument {argument.name} "
                "is in exclude= and so is not logged. Give it a default."
            )
    return arguments


def select(cases: Iterable[Case], labelled: bool, sample: int | None) -> Iterable[Case]:
    """Keep only the labelled cases, or a random sample that is the same each time."""
    if labelled:
        cases = (c for c in cases if c.fault or feedback.of_record(c.record, ["label"]))

    def draw(case: Case) -> float:  # By id, so that newer records change the sample little.
        return random.Random(str(case.record.get("id", case.where))).random()

    return heapq.nsmallest(sample, cases, key=draw) if sample else cases


def read_export(source: Source, decision: str, since: float | None) -> Generator[Case]:
    file = source.file
    with source.open() as text:
        # A first pass, so that the wrong file is refused before any rule runs.
        rows = map(_checked, json_objects(file, text))
        names = {str(row.values["decision"]) for row in rows if isinstance(row, Row)}
        if not names:
            raise Problem(f"{file} holds no records. Make it with `eitherway export -o FILE`.")
        if decision not in names:
            hint = suggest(decision, sorted(names))
            raise Problem(f"{file} has no record of {decision!r}. {hint}")
        source.note_left_out(names - {decision})
        for row in map(_checked, json_objects(file, text)):
            where = f"{file}, line {row.line}"
            if isinstance(row, BadRow):
                yield Case(where, {}, row.why)
            elif row.values["decision"] == decision and not _is_before(row.values, since):
                yield Case(where, row.values)


def _checked(row: Row | BadRow) -> Row | BadRow:
    if isinstance(row, BadRow):
        return row
    if missing := [key for key in ("decision", "input", "rule_value") if key not in row.values]:
        why = f"It is not a record from `eitherway export`: it has no {', '.join(missing)} field."
        return BadRow(row.line, why)
    override = row.values.get("override")
    if override is not None and not (isinstance(override, dict) and "value" in override):
        return BadRow(row.line, 'Write its override as {"value": ...}, or null.')
    return row


def _is_before(record: dict[str, Any], since: float | None) -> bool:
    with contextlib.suppress(KeyError, TypeError, ValueError):
        return (
            since is not None and datetime.fromisoformat(record["created_at"]).timestamp() < since
        )
    return False
