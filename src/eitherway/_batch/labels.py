"""Stores a file's labels on the logged calls that its rows name, by id or by a tag."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import snapshot
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._base.wording import brief
from eitherway._batch.answers import AnswerReader
from eitherway._batch.reading import BadRow, CsvRows, Row, Rows
from eitherway._core.outcome import OUTCOME_ID
from eitherway._files.numbers import NumberColumn
from eitherway._store import deployments, feedback, queries, tags
from eitherway._store.db.connection import read_store, with_store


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
    store: Location,
    decision: str,
    rows: Rows,
    by: str | None,
    column: str,
    decimal: Literal[".", ","] | None,
) -> Report:
    """`rows` have the label in `column`, and the call's id, or its value of the tag `by`."""
    kind = read_store(store, partial(deployments.codec, decision=decision))
    key, report = by or "id", Report(decision)
    # All are read first, so that a bad byte stores nothing.
    found = list(_read(rows, key, column, kind, decimal, report))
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
    rows: Rows,
    key: str,
    column: str,
    kind: AnswerCodec,
    decimal: Literal[".", ","] | None,
    report: Report,
) -> Iterator[_Label]:
    is_csv, allows_none = isinstance(rows, CsvRows), "null" in kind.types
    has_numbers = is_csv and kind.types & {"number", "integer"}
    cells = (row.values.get(column, "") for row in rows if isinstance(row, Row))
    answers = AnswerReader(kind, NumberColumn(cells if has_numbers else (), decimal=decimal))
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
        for record_id in read_store(
            store, partial(feedback.logged_ids, decision=decision, ids=some)
        ):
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
