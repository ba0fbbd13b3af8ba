"""Writes a run's results, a row at a time, so that an interrupted run keeps what it has."""

import contextlib
import csv
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from eitherway._base.jsonable import sanitize, snapshot
from eitherway._base.problem import Problem
from eitherway._base.wording import as_text
from eitherway._cli.terminal import print_error
from eitherway._core.outcome import Outcome

Result = dict[str, Any]

_OUTCOME_FIELDS = (
    "value", "source", "reason", "rule", "score", "rule_value", "llm_value", "fell_back", "detail",
    "elapsed", "id",
)  # fmt: skip
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_JSON_SUFFIXES = (".jsonl", ".ndjson")
# Spreadsheets also take the full-width forms.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def result(line: int, inputs: dict[str, Any], outcome: Outcome[Any]) -> Result:
    fields = {name: snapshot(getattr(outcome, name)) for name in _OUTCOME_FIELDS}
    return {"line": line, "input": inputs, **fields}


def check_output(output: Path, source: Path) -> None:
    if output.suffix.lower() not in (*_DELIMITERS, *_JSON_SUFFIXES):
        raise Problem(f"--output must end in .csv, .tsv or .jsonl, which {output} does not.")
    if output.is_dir() or not output.parent.is_dir():
        raise Problem(f"--output must be a file in a folder that exists, which {output} is not.")
    for file in (output, _partial(output)):
        if file.exists() and source.exists() and file.samefile(source):
            raise Problem(f"{file} is the input. Choose another file for --output.")


def _partial(output: Path) -> Path:
    return output.with_stem(f"{output.stem}.partial")


@contextlib.contextmanager
def writing(output: Path, arguments: Sequence[str]) -> Iterator[Callable[[Result], object]]:
    """Yields a function that writes a result. `output` is replaced only once the run is done."""
    partial = _partial(output)
    try:
        with _rows_to(partial, arguments) as write:
            yield write
    except KeyboardInterrupt:
        print_error(f"Interrupted. The results so far are in {partial}.")
        raise
    partial.replace(output)


@contextlib.contextmanager
def _rows_to(output: Path, arguments: Sequence[str]) -> Iterator[Callable[[Result], object]]:
    delimiter = _DELIMITERS.get(output.suffix.lower())
    # Without a byte order mark, Excel reads UTF-8 as the machine's old code page.
    with output.open("w", encoding="utf-8-sig" if delimiter else "ascii", newline="") as file:
        if delimiter is None:
            yield lambda result: file.write(json.dumps(result) + "\n")
            return
        # All text is quoted, or a spreadsheet that splits at `;` could find a formula inside it.
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        taken = {"line", *_OUTCOME_FIELDS}
        inputs = [f"input_{name}" if name in taken else name for name in arguments]
        writer.writerow(["line", *inputs, *_OUTCOME_FIELDS])
        yield lambda result: writer.writerow(
            [
                result["line"],
                *(_cell(result["input"].get(name)) for name in arguments),
                *(_cell(result[name]) for name in _OUTCOME_FIELDS),
            ]
        )


def _cell(value: object) -> object:
    if value is None or type(value) in (int, float):
        return value
    text = sanitize(as_text(value))
    is_formula = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula else text
