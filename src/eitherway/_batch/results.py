"""Writes a run's results, a row at a time, so that an interrupted run keeps what it has."""

import contextlib
import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from eitherway._base.jsonable import snapshot
from eitherway._base.private import owner_only
from eitherway._base.problem import Problem
from eitherway._batch import parquet
from eitherway._core.outcome import Outcome
from eitherway._files.csv_writing import csv_writer

_OUTCOME_FIELDS = (
    "value", "source", "reason", "rule", "score", "rule_value", "llm_value", "fell_back", "detail",
    "elapsed", "id", "model", "confidence", "cost",
)  # fmt: skip
_TAKEN = frozenset({"line", "tags", *_OUTCOME_FIELDS})
_FLOAT_FIELDS = ("score", "elapsed", "confidence", "cost")
_ANSWER_FIELDS = ("value", "rule_value", "llm_value")
DELIMITERS = {".csv": ",", ".tsv": "\t"}
_MAX_CELL_CHARACTERS = 2**24
SUFFIXES = (*DELIMITERS, ".jsonl", ".ndjson", parquet.SUFFIX)


class Result(NamedTuple):
    line: int
    input: dict[str, Any]
    kept: dict[str, Any]
    outcome: dict[str, Any]
    tags: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        kept = {
            "input_input" if name == "input" else _column_name(name): snapshot(value)
            for name, value in self.kept.items()
        }
        tags = {"tags": self.tags} if self.tags else {}
        return {"line": self.line, "input": self.input, **kept, **self.outcome, **tags}


class Layout(NamedTuple):
    """The columns of a table of results."""

    arguments: Sequence[str]
    kept: Sequence[str]
    kept_types: Mapping[str, Any]
    """The kept columns' Arrow types, if they came from Parquet."""
    has_tags: bool

    @property
    def header(self) -> list[str]:
        given = map(_column_name, (*self._inputs, *self.kept))
        return ["line", *given, *_OUTCOME_FIELDS, *(["tags"] if self.has_tags else [])]

    def row(self, result: Result) -> list[Any]:
        return [
            result.line,
            *map(result.input.get, self._inputs),
            *map(result.kept.get, self.kept),
            *map(result.outcome.get, _OUTCOME_FIELDS),
            *([result.tags or None] if self.has_tags else []),
        ]

    @property
    def types(self) -> dict[str, Any]:
        """The Arrow types that are known, by column."""
        kept = {_column_name(n): kind for n, kind in self.kept_types.items() if n in self.kept}
        return dict.fromkeys(_FLOAT_FIELDS, "float64") | kept

    @property
    def _inputs(self) -> list[str]:
        return [name for name in self.arguments if name not in self.kept]


def _column_name(name: str) -> str:
    """Rename an argument or a kept column whose name the results use themselves."""
    return f"input_{name}" if name in _TAKEN else name


def is_outcome_column(name: str, header: Iterable[str]) -> bool:
    """Whether a table is one of results, and this column is none of the user's own."""
    return name in _TAKEN and {"rule_value", "id"} <= set(header)


def fields_of(outcome: Outcome[Any]) -> dict[str, Any]:
    return {name: snapshot(getattr(outcome, name)) for name in _OUTCOME_FIELDS}


def check_writable(output: Path, suffixes: Sequence[str]) -> None:
    if (suffix := output.suffix.lower()) not in suffixes:
        *others, last = (known for known in suffixes if known != ".ndjson")
        raise Problem(f"--output must end in {', '.join(others)} or {last}. {output} does not.")
    if suffix == parquet.SUFFIX:
        parquet.require()
    if output.is_dir() or not output.parent.is_dir():
        raise Problem(f"--output must be a file in a folder that exists, which {output} is not.")


def check_output(output: Path, source: Path) -> None:
    check_writable(output, SUFFIXES)
    for file in (output, partial_of(output)):
        if file.exists() and source.exists() and file.samefile(source):
            raise Problem(f"{file} is the input. Choose another file for --output.")


def partial_of(output: Path) -> Path:
    return output.with_stem(f"{output.stem}.partial")


@contextlib.contextmanager
def writing(file: Path, layout: Layout) -> Iterator[Callable[[Result], object]]:
    """Open a file of results, and yield a function that writes one result."""
    if file.suffix.lower() == parquet.SUFFIX:
        with parquet.writing(file, layout.header, layout.types, _ANSWER_FIELDS) as add:
            yield lambda result: add(layout.row(result))
        return
    delimiter = DELIMITERS.get(file.suffix.lower())
    with open_output(file) as text:
        if delimiter is None:
            yield lambda result: text.write(json.dumps(result.as_json()) + "\n")
            return
        write = csv_writer(text, delimiter)
        write(layout.header)
        yield lambda result: write(layout.row(result))


def open_output(file: Path) -> TextIO:
    # Without a byte order mark, Excel reads UTF-8 as the machine's old code page.
    encoding = "utf-8-sig" if file.suffix.lower() in DELIMITERS else "ascii"
    return open(file, "w", buffering=1, encoding=encoding, newline="", opener=owner_only)


def id_in(cell: str) -> str:
    """Return the id in a cell, without the quote that kept a spreadsheet from rounding it."""
    return cell.strip().removeprefix("'").lower()


def read_paid_inputs(file: Path, arguments: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Yield the arguments of each row that the model answered, in a file that `writing` wrote."""
    for row in _read(file):
        if isinstance(row, dict) and row.get("source") == "llm":
            cells = row["input"] if isinstance(row.get("input"), dict) else row
            columns = {n: f"input_{n}" if f"input_{n}" in cells else n for n in arguments}
            yield {name: cells[column] for name, column in columns.items() if column in cells}


def _read(file: Path) -> Iterator[Any]:
    # Not `open_rows`, since results may be over its limit on size.
    if file.suffix.lower() == parquet.SUFFIX:
        yield from parquet.rows_of(file, parquet.schema_of(file).names)
        return
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        if delimiter := DELIMITERS.get(file.suffix.lower()):
            csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
            yield from csv.DictReader(text, delimiter=delimiter)
        else:
            yield from map(json.loads, filter(str.strip, text))
