"""Writes the calls to review as a file, with an empty `label` column that `label` reads back."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from eitherway._base.problem import Problem
from eitherway._base.wording import as_text
from eitherway._batch import parquet, results
from eitherway._batch.reading import Column, Row, Source, open_rows
from eitherway._files import workbook
from eitherway._files.csv_writing import csv_writer
from eitherway._review.queue import ReviewCall

SUFFIXES = (*results.SUFFIXES, workbook.SUFFIX)

_OWN_COLUMNS = ("id", "value", "suggestions", "label")


def as_json(call: ReviewCall) -> dict[str, Any]:
    return asdict(call) | {"label": None}


def write(file: Path, calls: Sequence[ReviewCall], choices: Sequence[Any]) -> None:
    """Write the format that the suffix names. A workbook offers `choices` in its label cells."""
    suffix = file.suffix.lower()
    header, *rows = table = _table(calls)
    if suffix == workbook.SUFFIX:
        workbook.write_form(file, table, [*map(as_text, choices)])
    elif suffix == parquet.SUFFIX:
        with parquet.writing(file, header, {}, ()) as add:
            for row in rows:
                add([*row[:-1], None])
    else:
        with results.open_output(file) as text:
            if delimiter := results.DELIMITERS.get(suffix):
                write_csv(text, calls, delimiter)
            else:
                text.writelines(json.dumps(as_json(call)) + "\n" for call in calls)


def write_csv(text: TextIO, calls: Sequence[ReviewCall], delimiter: str = ",") -> None:
    write_row = csv_writer(text, delimiter)
    for row in _table(calls):
        write_row(row)


def _table(calls: Sequence[ReviewCall]) -> list[list[str]]:
    """Return the header and the rows. None is written `null`, as a label for it would be."""
    names = list(dict.fromkeys(name for call in calls for name in call.input))
    shown = (f"input_{name}" if name in _OWN_COLUMNS else name for name in names)
    table = [["id", *shown, *_OWN_COLUMNS[1:]]]
    for call in calls:
        given = (call.input.get(name, "") for name in names)
        table.append([*map(as_text, (call.id, *given, call.value, call.suggestions, ""))])
    return table


def labelled_ids(file: Path) -> set[str]:
    """Return the ids that have a label in the file, or none if it is not a file of labels."""
    source, columns = Source(file, lambda _: None), [Column("id"), Column("label")]
    with contextlib.suppress(Problem, OSError), open_rows(source, columns) as rows:
        values = (row.values for row in rows if isinstance(row, Row))
        return {
            results.id_in(str(row.get("id")))
            for row in values
            if row.get("label") is not None and str(row["label"]).strip()
        }
    return set()
