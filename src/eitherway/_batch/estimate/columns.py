"""Tells a file's inputs from what it says about the answers, and gives its cells their types."""

import contextlib
import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Any, NamedTuple

from eitherway._base.jsonable import decode, snapshot
from eitherway._base.problem import Problem
from eitherway._base.wording import as_text
from eitherway._batch import results
from eitherway._batch.estimate.sample import Sample
from eitherway._batch.reading import Source, is_blank, key_of
from eitherway._files.dates import DateColumn
from eitherway._files.numbers import NumberColumn

MEASURES = {
    "cost": r"(total|llm|model)?(cost|usd)(usd)?",
    "milliseconds": r"(llm|model)?(latency|elapsed|duration|time)ms",
    "seconds": r"(llm|model)?(latency|elapsed)(s|secs?|seconds)?|durations(ecs?|econds)?",
    "input_tokens": r"(input|prompt)tokens",
    "output_tokens": r"(output|completion)tokens",
    "model": r"model(name)?",
    "time": r"createdat|timestamp",
    "other": r".*tokens|.*confidence.*|.*logprobs?",
}
"""The names, less case and punctuation, of the columns that are known only once a model replies."""

_ID = re.compile(r"(?i)(|.*\b|.*_)(id|index|line|row)|(?-i:.*[a-z]Id)|unnamed.*|")
_MAX_COST = 1.0  # Dollars a call. Anything dearer is the cost of something else.
_MIN_COPIED, _MIN_COPIED_OF_TWO = 0.4, 0.9  # Cohen's kappa.
_TYPED_SHARE, _MAX_DATES_TRIED = 0.95, 50


class Inputs(NamedTuple):
    values: dict[str, list[Any]]
    """Each column's, with their types."""
    left_out: dict[str, str]
    """The other columns, each with the reason."""


def inputs(sample: Sample, named: Sequence[str], label: str | None, source: Source) -> Inputs:
    """Without `named` ones, take every column that could be known before the model is asked."""
    has_arguments = sample.rows[0].arguments is not None
    rows = [(row.arguments or {}) if has_arguments else row.values for row in sample.rows]
    if named and {sample.answer, label} & {*named}:
        raise Problem("An --input cannot also be the --answer or the --label.")
    found = Inputs({}, {})
    for name in named or dict.fromkeys(name for row in rows for name in row):
        cells = [
            row.get(name, own.values.get(name)) for row, own in zip(rows, sample.rows, strict=True)
        ]
        if not (named or has_arguments) and name in (sample.answer, label):
            continue
        if not named and len({*map(as_text, map(snapshot, cells))}) == 1 < len(cells):
            continue  # What never changes tells nothing.
        if not (named or has_arguments) and (why := _why_not(name, cells, sample, source)):
            found.left_out[name] = why
        else:
            found.values[name] = typed(cells, sample, source)
    if not found.values:
        raise Problem(f"No column of {source.file} looks like an input. Name one with --input.")
    return found


def measure(sample: Sample, kind: str, source: Source) -> list[Any]:
    """Return the values of the first column with a measure of this kind, less the blanks."""
    names = dict.fromkeys(name for row in sample.rows[:100] for name in row.values)
    # In our own records, `elapsed` is the whole call's, and `llm_elapsed` is the model's.
    for name in sorted(names, key=lambda name: not name.startswith("llm")):
        if _measure_of(name, cells := sample.column(name), sample, source) == kind:
            return [value for value in typed(cells, sample, source) if value is not None]
    return []


def mean(values: Sequence[Any]) -> float | None:
    numbers = [value for value in values if type(value) in (int, float) and value >= 0]
    return fmean(numbers) if numbers else None


def moments(values: Sequence[Any]) -> list[float]:
    found = []
    for value in values:
        with contextlib.suppress(TypeError, ValueError):
            moment = datetime.fromisoformat(value)
            found.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return found


def typed(cells: Sequence[Any], sample: Sample, source: Source) -> list[Any]:
    """Read a column as numbers, bools, dates or JSON, if nearly all its cells are such."""
    if not sample.are_cells:
        return [None if isinstance(c, float) and is_blank(c) else snapshot(c) for c in cells]
    filled = list({cell: None for cell in cells if not is_blank(cell)})
    numbers, dates = NumberColumn(filled, decimal=source.decimal), DateColumn(filled)

    def number(cell: str) -> Any:
        first = numbers.readings(cell)[0]
        return int(first) if abs(first) < 2**53 and first == int(first) else float(first)

    def date(cell: str) -> str:
        if source.date_format:
            return datetime.strptime(cell.strip(), source.date_format).isoformat()
        return dates.readings(cell)[0].isoformat()

    for read in (number, _bool, _structure, date):
        tried = filled[:_MAX_DATES_TRIED]  # Reading prose as dates is slow, so a few go first.
        if len(_each(read, tried)) >= _TYPED_SHARE * len(tried) > 0:
            values = _each(read, filled)
            if len(values) >= _TYPED_SHARE * len(filled):
                return [None if is_blank(cell) else values.get(cell, cell) for cell in cells]
    return [str(cell or "") for cell in cells]


def _each(read: Any, cells: Sequence[str]) -> dict[str, Any]:
    values = {}
    for cell in cells:
        with contextlib.suppress(LookupError, ValueError, re.error):
            values[cell] = read(cell)
    return values


def _bool(cell: str) -> bool:
    return {"true": True, "false": False}[cell.strip().lower()]


def _structure(cell: str) -> Any:
    if not isinstance(value := decode(cell), dict | list):
        raise ValueError(cell)
    return snapshot(value)


def _why_not(name: str, cells: Sequence[Any], sample: Sample, source: Source) -> str | None:
    header = sample.rows[0].values.keys()
    if _measure_of(name, cells, sample, source) or results.is_outcome_column(name, header):
        return "it describes the model's call"
    texts = [key_of(as_text(snapshot(cell))) for cell in cells]
    if _ID.fullmatch(name) and len(set(texts)) >= _TYPED_SHARE * len(texts):
        return "it is an id"
    answers = [key_of(as_text(snapshot(one))) for one in sample.column(sample.answer)]
    if _is_another_answer(name, texts, sample.answer, answers):
        return "it looks like another answer"
    return None


def _measure_of(name: str, cells: Sequence[Any], sample: Sample, source: Source) -> str | None:
    kind = next((k for k, names in MEASURES.items() if re.fullmatch(names, key_of(name))), None)
    if kind == "cost" and not (mean(typed(cells, sample, source)) or 0) < _MAX_COST:
        return None
    return kind


def _is_another_answer(name: str, texts: list[str], answer_name: str, answers: list[str]) -> bool:
    """Such a column would give the answer away, and no live call would have it."""
    own, theirs = Counter(texts), Counter(answers)
    by_chance = sum(count * theirs[text] for text, count in own.items()) / len(texts) ** 2
    agreed = fmean(text == answer for text, answer in zip(texts, answers, strict=True))
    # An honest flag may often agree with a yes or a no.
    is_flag = theirs.keys() <= {"true", "false", "0", "1", "yes", "no"}
    if agreed - by_chance > (_MIN_COPIED_OF_TWO if is_flag else _MIN_COPIED) * (1 - by_chance):
        return True
    # The same answers in other words: under a like name, or paired one to one.
    first, other = (re.split(r"[\W_]+", one.casefold())[0] for one in (name, answer_name))
    is_named_alike = first == other and len(first) > 3 and not is_flag
    pairs = len(set(zip(texts, answers, strict=True)))
    recur = len(own) <= len(texts) / 2  # Any two columns of unique cells pair off.
    return recur and len(own) == len(theirs) and (is_named_alike or pairs == len(own))
