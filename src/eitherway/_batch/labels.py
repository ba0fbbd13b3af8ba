"""Reads a file's labels as a decision's answers, and stores them on the calls that it names."""

import contextlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import snapshot
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._base.wording import brief
from eitherway._batch.answers import AnswerReader
from eitherway._batch.reading import BadRow, Column, CsvRows, Row, Rows, Source, open_rows
from eitherway._batch.results import id_in
from eitherway._core.outcome import OUTCOME_ID
from eitherway._files.numbers import NumberColumn
from eitherway._store import deployments, feedback, queries, tags
from eitherway._store.db.connection import read_store, with_store

_ROUNDED_ID = re.compile(r"\d([.,]\d+)?e\+\d+", re.IGNORECASE)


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
    hints = [Column(name, required=False) for name in ("labelled_at", "suggestions")]
    columns = [Column(key), Column(column), *hints]
    with open_rows(source, columns) as rows:  # All are read first, so a bad byte stores nothing.
        found = list(_read(rows, key, column, kind, source, report))
    return _store(store, by, found, report)


def store_label(
    store: Location, decision: str, key: str, cell: str, by: str | None, numbers: NumberColumn
) -> Report:
    """Label the call with this id, or else the calls with this value of the tag `by`."""
    kind = read_store(store, partial(deployments.codec, decision=decision))
    if not cell.strip():
        raise Problem("The label is empty. For None, write null.")
    label = _Label(1, key.strip(), AnswerReader(kind, numbers).from_cell(cell))
    return _store(store, by, [label], Report(decision))


def _store(store: Location, by: str | None, found: list[_Label], report: Report) -> Report:
    decision = report.decision
    matches = _by_tag(store, decision, by, found) if by else _by_id(store, decision, found)
    matched: set[str] = set()
    while batch := list(islice(matches, feedback.LABELS_A_BATCH)):
        values = {record_id: one.value for record_id, one, _ in batch}
        with_store(store, partial(feedback.add_labels, decision=decision, labels=values))
        report.labelled += len(values)
        matched.update(name for *_, names in batch for name in names)
    report.unmatched = [
        BadRow(one.line, _no_call(decision, by or "id", one.key))
        for one in found
        if one.key not in matched
    ]
    return report


def _no_call(decision: str, key: str, value: str) -> str:
    why = f"No call of {decision} has the {key} {brief(value, 60)}."
    if _ROUNDED_ID.fullmatch(value):
        return f"{why} A spreadsheet has rounded it. Import that column as text."
    return why


def _read(
    rows: Rows, key: str, column: str, kind: AnswerCodec, source: Source, report: Report
) -> Iterator[_Label]:
    is_csv, allows_none = isinstance(rows, CsvRows), "null" in kind.types
    has_numbers = is_csv and kind.types & {"number", "integer"}
    cells = (row.values.get(column, "") for row in rows if isinstance(row, Row))
    answers = AnswerReader(kind, NumberColumn(cells if has_numbers else (), decimal=source.decimal))
    for row in rows:
        if isinstance(row, BadRow):
            report.invalid.append(row)
            continue
        value, name = row.values.get(column), row.values.get(key)
        # A file from `review` starts with null for every label, so there None is the text "null".
        is_review = "suggestions" in row.values
        is_cell = is_csv or (is_review and isinstance(value, str))
        # In an export, `labelled_at` tells the label None from no label.
        is_none = allows_none and not is_review and row.values.get("labelled_at", True)
        if is_cell:
            is_blank = not (value or "").strip()
        else:  # pandas writes a blank as NaN.
            is_nan = isinstance(value, float) and math.isnan(value)
            is_blank = is_nan or (value is None and not is_none)
        if not is_csv and column not in row.values:
            report.invalid.append(BadRow(row.line, f"It has no {column}."))
        elif is_blank:
            report.blank += 1
        elif name is None or not (name := tags.as_typed(snapshot(name)).strip()):
            report.invalid.append(BadRow(row.line, f"It has no {key}."))
        else:
            try:
                read = answers.from_cell if is_cell else answers.from_value
                yield _Label(row.line, name, read(value))
            except Problem as problem:
                report.invalid.append(BadRow(row.line, str(problem)))


_Match = tuple[str, _Label, list[str]]
"""A record's id, its last label, and the keys of all the rows that name it."""


def _by_id(store: Location, decision: str, found: list[_Label]) -> Iterator[_Match]:
    rows: dict[str, list[_Label]] = {}
    for one in found:
        rows.setdefault(id_in(one.key), []).append(one)
    ids = iter(sorted(filter(OUTCOME_ID.fullmatch, rows)))
    while some := list(islice(ids, feedback.LABELS_A_BATCH)):
        logged = read_store(store, partial(feedback.logged_ids, decision=decision, ids=some))
        for record_id in logged:
            yield record_id, rows[record_id][-1], [one.key for one in rows[record_id]]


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
