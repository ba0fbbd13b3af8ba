"""Reads a file's labels as a decision's answers, and stores them on the calls that it names."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import decode, encode, snapshot
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._base.vocabulary import suggest
from eitherway._base.wording import as_text, brief
from eitherway._batch.reading import BadRow, Column, CsvRows, Row, Rows, Source, open_rows
from eitherway._core.outcome import OUTCOME_ID
from eitherway._files.numbers import NumberColumn
from eitherway._store import deployments, feedback, queries, tags
from eitherway._store.db.connection import read_store, with_store

_MAX_CHOICES_SHOWN = 200
_BOOL = TypeAdapter(bool)


class AnswerReader:
    """Turns a cell or a JSON value into an answer, as JSON to store. Raises `Problem`."""

    def __init__(self, kind: AnswerCodec, numbers: NumberColumn) -> None:
        from jsonschema import Draft202012Validator, FormatChecker, validators

        validator = validators.extend(Draft202012Validator, {"properties": _check_fields})  # type: ignore[no-untyped-call]
        self._validator = validator(kind.schema, format_checker=FormatChecker())
        self._types, self._choices, self._numbers = kind.types, kind.choices, numbers
        # A file of choices repeats a few values many times.
        self._fault = lru_cache(4096)(self._find_fault)
        self.from_cell = lru_cache(4096)(self._from_cell)

    def from_value(self, value: Any) -> str:
        if fault := self._fault(stored := encode(snapshot(value)).decode()):
            raise Problem(fault)
        return stored

    def _from_cell(self, cell: str) -> str:
        """Return the first reading of the cell that the type takes."""
        faults = []
        for value in self._readings(cell.strip()):
            if not (fault := self._fault(stored := encode(value).decode())):
                return stored
            faults.append(fault)
        # The first reading is the plain text, and the last is the most converted.
        raise Problem(faults[0 if "string" in self._types else -1])

    def _readings(self, text: str) -> Iterator[Any]:
        if text == "null" and "null" in self._types:
            yield None
        # `run` puts a quote before text that a spreadsheet would take for a formula.
        yield (text := re.sub(r"^'(?=[-+=@])", "", text))
        if self._types & {"number", "integer"} and (numbers := self._numbers.readings(text)):
            if len(numbers) > 1:
                raise Problem(
                    f"{text} could be {numbers[0]} or {numbers[1]}. Give --decimal . or ,"
                )
            yield int(numbers[0]) if numbers[0] == int(numbers[0]) else float(numbers[0])
        with contextlib.suppress(ValueError):
            yield snapshot(decode(text))
        if "boolean" in self._types:
            with contextlib.suppress(ValueError):
                yield _BOOL.validate_python(text)

    def _find_fault(self, stored: str) -> str | None:
        from jsonschema.exceptions import best_match

        value = decode(stored)
        try:
            error = best_match(self._validator.iter_errors(value))
        except re.error:  # pydantic's patterns are not all Python's.
            return None
        if error is None:
            return None
        shown = brief(repr(value) if isinstance(value, str) else value, 60)
        refusal = f"{shown} is not an answer of the decision."
        if self._choices:
            hint = suggest(value, [*map(as_text, self._choices)])
            return f"{refusal} {brief(hint, _MAX_CHOICES_SHOWN)}"
        return f"{refusal} {'.'.join(map(str, error.absolute_path))} {brief(error.message)}."


def _check_fields(validator: Any, fields: dict[str, Any], value: Any, schema: Any) -> Iterator[Any]:
    """JSON Schema's `properties`, but a misspelt field does not silently take its default."""
    from jsonschema import Draft202012Validator, ValidationError

    yield from Draft202012Validator.VALIDATORS["properties"](validator, fields, value, schema)
    if isinstance(value, dict) and not schema.get("additionalProperties"):
        for name in value.keys() - fields.keys():
            if near := get_close_matches(name, fields.keys() - value.keys(), n=1):
                yield ValidationError(f"It has {name!r}, where it may mean {near[0]!r}")


class _Label(NamedTuple):
    line: int
    key: str  # The record's id or the tag's value, as typed.
    value: str


@dataclass
class Report:
    decision: str
    labelled: int = 0  # Records, not rows: a tag's value may be on several.
    blank: int = 0
    unmatched: list[BadRow] = field(default_factory=list)
    invalid: list[BadRow] = field(default_factory=list)


def store_labels(
    store: Location, decision: str, source: Source, by: str | None, column: str
) -> Report:
    """Each row has a label in `column`, and a call's id, or else its value of the tag `by`."""
    kind = read_store(store, partial(deployments.codec, decision=decision))
    key, report = by or "id", Report(decision)
    columns = [Column(key), Column(column), Column("labelled_at", required=False)]
    with open_rows(source, columns) as rows:  # All are read first, so a bad byte stores nothing.
        found = list(_read(rows, key, column, kind, source, report))
    matches = _by_tag(store, decision, by, found) if by else _by_id(store, decision, found)
    matched: set[str] = set()
    while batch := list(islice(matches, feedback.LABELS_A_BATCH)):
        values = {record_id: one.value for record_id, one, _ in batch}
        with_store(store, partial(feedback.add_labels, decision=decision, labels=values))
        report.labelled += len(values)
        matched.update(name for *_, names in batch for name in names)
    report.unmatched = [
        BadRow(one.line, f"No call of {decision} has the {key} {brief(one.key, 60)}.")
        for one in found
        if one.key not in matched
    ]
    return report


def _read(
    rows: Rows, key: str, column: str, kind: AnswerCodec, source: Source, report: Report
) -> Iterator[_Label]:
    is_csv, allows_none = isinstance(rows, CsvRows), "null" in kind.types
    has_numbers = is_csv and kind.types & {"number", "integer"}
    cells = (row.values.get(column, "") for row in rows if isinstance(row, Row))
    answers = AnswerReader(kind, NumberColumn(cells if has_numbers else (), decimal=source.decimal))
    read = answers.from_cell if is_csv else answers.from_value
    for row in rows:
        if isinstance(row, BadRow):
            report.invalid.append(row)
            continue
        value, name = row.values.get(column), row.values.get(key)
        # In an export, `labelled_at` tells the label None from no label.
        is_none = value is None and allows_none and row.values.get("labelled_at", True)
        if not is_csv and column not in row.values:
            report.invalid.append(BadRow(row.line, f"It has no {column}."))
        elif (not (value or "").strip()) if is_csv else (value is None and not is_none):
            report.blank += 1
        elif name is None or not (name := tags.as_typed(snapshot(name)).strip()):
            report.invalid.append(BadRow(row.line, f"It has no {key}."))
        else:
            try:
                yield _Label(row.line, name, read(value))
            except Problem as problem:
                report.invalid.append(BadRow(row.line, str(problem)))


_Match = tuple[str, _Label, list[str]]
"""A record's id, its last label, and the keys of all the rows that name it."""


def _by_id(store: Location, decision: str, found: list[_Label]) -> Iterator[_Match]:
    last = {one.key: one for one in found if OUTCOME_ID.fullmatch(one.key)}
    ids = iter(sorted(last))
    while some := list(islice(ids, feedback.LABELS_A_BATCH)):
        logged = read_store(store, partial(feedback.logged_ids, decision=decision, ids=some))
        for record_id in logged:
            yield record_id, last[record_id], [record_id]


def _by_tag(store: Location, decision: str, tag: str, found: list[_Label]) -> Iterator[_Match]:
    # A cell such as 42 may stand for a tag that is a number, or one that is text.
    by_reading: dict[str, list[_Label]] = {}
    for one in {one.key: one for one in found}.values():
        for reading in tags.readings(one.key):
            by_reading.setdefault(reading, []).append(one)
    with contextlib.closing(queries.tags_of_records(store, decision)) as tagged:
        for record_id, stored in tagged:
            has_tag = isinstance(stored, dict) and tag in stored
            if has_tag and (rows := by_reading.get(tags.canonical(stored[tag]))):
                yield record_id, max(rows), [one.key for one in rows]  # The last line wins.
