"""`label`: the right answers, from a file."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

from eitherway._base.jsonable import snapshot
from eitherway._base.problem import Problem
from eitherway._base.wording import counted
from eitherway._batch.answers import AnswerReader
from eitherway._batch.reading import BadRow, Column, CsvRows, Row, Rows, open_rows
from eitherway._cli import options, store, terminal
from eitherway._cli.terminal import AsJson, brief, print_error
from eitherway._core.outcome import OUTCOME_ID
from eitherway._files.numbers import NumberColumn
from eitherway._store import labels, queries, tags
from eitherway._store.logged_type import LoggedType

_MAX_SHOWN = 20


class _Label(NamedTuple):
    line: int
    key: str
    """The record's id or the tag's value, as typed."""
    value: str


@dataclass
class _Report:
    decision: str
    labelled: int = 0
    """Records. A tag's value may be on several."""
    blank: int = 0
    unmatched: list[BadRow] = field(default_factory=list)
    invalid: list[BadRow] = field(default_factory=list)


def label(
    decision: options.OneName,
    file: Annotated[
        Path, typer.Argument(help="CSV, JSON Lines or Parquet, with the columns id and label.")
    ],
    by: Annotated[
        str | None,
        typer.Option(metavar="TAG", help="Find the calls by this tag and its column, not by id."),
    ] = None,
    column: Annotated[str, typer.Option(help="The column that has the labels.")] = "label",
    encoding: options.Encoding = None,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="The decimal mark, if in doubt.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store the answers that turned out to be right. Exits with 1 if any row did not go in."""
    store.require_records(decision)
    kind = store.read(partial(LoggedType.of, decision=decision), None)
    key, report = by or "id", _Report(decision)
    columns = [Column(key), Column(column), Column("labelled_at", required=False)]
    with open_rows(file, columns, encoding) as rows:
        # All are read first, so that a bad byte stores nothing.
        found = list(_read(rows, key, column, kind, decimal, report))
    matches = _by_tag(decision, by, found) if by else _by_id(decision, found)
    matched: set[str] = set()
    while batch := list(islice(matches, labels.BATCH)):
        values = {record_id: one.value for record_id, one, _ in batch}
        store.change(partial(labels.add, decision=decision, labels=values))
        report.labelled += len(values)
        matched.update(name for *_, names in batch for name in names)
    report.unmatched = [
        BadRow(one.line, f"No call of {decision} has the {key} {brief(one.key, 60)}.")
        for one in found
        if one.key not in matched
    ]
    _show(report, file, by, as_json)
    raise typer.Exit(1 if report.unmatched or report.invalid else 0)


def _read(
    rows: Rows, key: str, column: str, kind: LoggedType, decimal: Any, report: _Report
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


def _by_id(decision: str, found: list[_Label]) -> Iterator[_Match]:
    last = {one.key: one for one in found if OUTCOME_ID.fullmatch(one.key)}
    ids = iter(sorted(last))
    while some := list(islice(ids, labels.BATCH)):
        for record_id in store.read(partial(labels.logged, decision=decision, ids=some), set()):
            yield record_id, last[record_id], [record_id]


def _by_tag(decision: str, tag: str, found: list[_Label]) -> Iterator[_Match]:
    by_reading: dict[str, list[_Label]] = {}
    for one in {one.key: one for one in found}.values():
        for reading in tags.readings(one.key):
            by_reading.setdefault(reading, []).append(one)
    with contextlib.closing(queries.tags_of_records(store.location(), decision)) as tagged:
        for record_id, stored in tagged:
            has_tag = isinstance(stored, dict) and tag in stored
            if has_tag and (rows := by_reading.get(tags.canonical(stored[tag]))):
                yield record_id, max(rows), [one.key for one in rows]


def _show(report: _Report, file: Path, by: str | None, as_json: bool) -> None:
    for rows in (report.invalid, report.unmatched):
        for row in rows[:_MAX_SHOWN]:
            print_error(f"{file}, line {row.line}: {row.why}")
        if (more := len(rows) - _MAX_SHOWN) > 0:
            print_error(f"And {more:,} more like those, which --json has.")
    if as_json:
        return terminal.print_json(asdict(report))
    terminal.say(f"Labelled {counted(report.labelled, 'call')} of {report.decision}.")
    left_out = {
        "match no call": len(report.unmatched),
        "are invalid": len(report.invalid),
        "have no label": report.blank,
    }
    for why, count in left_out.items():
        if count:
            terminal.say(f"Rows that {why}: {count:,}.")
    if report.unmatched and not report.labelled:
        terminal.say(
            f"A call has that tag if it was made with using(tags={{{by!r}: ...}})."
            if by
            else "An id is an outcome's. To match an id of your own, give its tag with --by."
        )
    return None
