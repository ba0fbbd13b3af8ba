"""Stores a file of past answers as a decision's examples, as its own calls would be logged."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from eitherway._base.answer_codec import canonical_json, codec_of
from eitherway._base.jsonable import decode, sanitize
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._batch.answers import AnswerReader
from eitherway._batch.inputs import Inputs
from eitherway._batch.reading import BadRow, Row, is_blank
from eitherway._batch.target import call
from eitherway._core.ask.partition import locate
from eitherway._core.decision import BaseDecision, definition_of, run_of
from eitherway._core.model_result import ModelResult
from eitherway._core.policy import Route
from eitherway._core.run import Run
from eitherway._files.numbers import NumberColumn
from eitherway._learning.features import digest_of, unread_in
from eitherway._store import imports
from eitherway._store.db.connection import with_store
from eitherway._store.imports import Import
from eitherway._store.record import COLUMNS, to_row

_BAD_ROWS_KEPT = 100


@dataclass
class Report:
    decision: str
    added: int = 0
    already_there: int = 0
    labelled: int = 0
    blank: int = 0
    bad: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)
    """The first of them."""


class Importer:
    """Use it inside a `dry_run`, since the rule may call other decisions."""

    def __init__(
        self,
        decision: BaseDecision[..., Any],
        inputs: Inputs,
        answer: str | None,
        label: str | None,
    ) -> None:
        self._decision, self._inputs, self._columns = decision, inputs, (answer, label)
        definition, numbers = (
            definition_of(decision),
            NumberColumn((), decimal=inputs.source.decimal),
        )
        assert definition.subject is not None
        schemas = definition.subject.schema, definition.value_schema
        self._readers = [AnswerReader(codec_of(schema), numbers) for schema in schemas]
        self._repeats, self._now = Counter[int](), time.time()
        self.report = Report(definition.name)

    def store(self, location: Location, advance: Callable[[], object]) -> None:
        """It commits as it goes. After an interruption, importing again adds the rest."""
        rows = self._imports(advance)
        while batch := list(islice(rows, imports.BATCH)):
            added = with_store(location, partial(imports.add, batch=batch))
            self.report.added += added
            self.report.already_there += len(batch) - added
            self.report.labelled += sum(one.label is not None for one in batch)

    def _imports(self, advance: Callable[[], object]) -> Iterator[Import]:
        for row in self._inputs.rows:
            advance()
            if isinstance(row, BadRow):
                self._note_bad(row)
            elif self._inputs.source.wants(row.values):
                cells = (name and row.values.get(name) for name in self._columns)
                try:
                    answers = [*map(self._answer, self._readers, cells)]
                    self.report.blank += not any(answers)
                    if any(answers):
                        yield self._import(row, answers)
                except Problem as problem:
                    self._note_bad(BadRow(row.line, self._inputs.masked(str(problem), row)))

    def _answer(self, reader: AnswerReader, value: Any) -> str | None:
        if is_blank(value):
            return None
        try:
            return reader.from_cell(value) if isinstance(value, str) else reader.from_value(value)
        except Problem:
            if isinstance(value, str) and value.lstrip().startswith("{"):
                value = _decoded(value)
            if not (isinstance(value, dict) and len(value) == 1):
                raise
        return self._answer(reader, *value.values())  # A wrapper, such as {"category": ...}.

    def _import(self, row: Row, answers: Sequence[str | None]) -> Import:
        args, kwargs = self._inputs.bind(self._inputs.values(row))
        run = run_of(self._decision.using(tags=self._inputs.tags(row)), args, kwargs)
        run.set_ruling(call(lambda: self._inputs.arguments.call_rule(args, kwargs)))
        if run.plan.definition.is_divided:
            locate(run)
        if run.partition is None:
            raise Problem("Its partition cannot be told. If that is a tag, give --tag COLUMN.")
        logged = _as_logged(run, answers[0])
        label = answers[1] and _as_logged(run, answers[1])["llm_value"]
        if not (logged["input"] or "").startswith("{") or not (logged["llm_value"] or label):
            raise Problem("redact= failed on it, or left nothing of it to learn from.")
        if unread_in(run.input):
            raise Problem("It is too long for a learner to read.")
        name = self.report.decision
        # The nth copy of a row always gets the same id. So repeats count, but not a second import.
        content = [
            name,
            run.partition,
            canonical_json(decode(logged["input"])),
            logged["llm_value"],
        ]
        self._repeats[key := digest_of(ascii(content))] += 1
        return Import(
            id=f"{imports.ID_PREFIX}{digest_of(f'{key} {self._repeats[key]}'):016x}",
            decision=name,
            partition_key=run.partition,
            file=sanitize(self._inputs.source.file.name),
            created_at=self._now,
            basis=logged["basis"],
            input=logged["input"],
            rule_value=logged["rule_value"],
            answer=logged["llm_value"],
            label=label,
            tags=logged["tags"],
        )

    def _note_bad(self, row: BadRow) -> None:
        self.report.bad += 1
        if len(self.report.bad_rows) < _BAD_ROWS_KEPT:
            self.report.bad_rows.append(row)


def _as_logged(run: Run, answer: str | None) -> dict[str, Any]:
    """The columns that the call would have with this answer, after `exclude` and `redact`."""
    run.result = ModelResult(None, None, "answered", run.started, ())
    run.result.value = answer and decode(answer)
    run.finish(Route("now", "unsure", 0.0))
    logged = dict(zip(COLUMNS, to_row(run.record).values, strict=True))
    return logged | {"llm_value": answer} if answer == "null" else logged


def _decoded(text: str) -> Any:
    try:
        return decode(text)
    except ValueError:
        return text
