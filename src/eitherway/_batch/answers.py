"""Reads a cell or a JSON value as a decision's answer, in whatever form a spreadsheet left it."""

import contextlib
import re
from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import decode, encode, snapshot
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._base.wording import as_text, brief
from eitherway._files.numbers import NumberCell, NumberColumn

_MAX_CHOICES_SHOWN = 200
_BOOL = TypeAdapter(bool)
_POINT = NumberColumn((), decimal=".")
# A spreadsheet writes true and false in the language of its menus.
_TRUE = ("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "sant", "истина")
_FALSE = ("falsch", "faux", "falso", "onwaar", "fałsz", "falskt", "ложь")
_AS_NUMBERS = {"true": {Decimal(1)}, "false": {Decimal(0)}}
_IN_ENGLISH = dict.fromkeys(_TRUE, "true") | dict.fromkeys(_FALSE, "false")


def listed_answers(kind: AnswerCodec) -> list[str]:
    """Return every answer as JSON, if the type is a choice. Otherwise the list is empty."""
    choices = kind.closed_choices
    return [*choices, *(["null"] if "null" in kind.types else [])] if choices else []


class AnswerReader:
    """Turns a cell or a JSON value into an answer, as JSON to store. Raises `Problem`."""

    def __init__(self, kind: AnswerCodec, numbers: NumberColumn) -> None:
        from jsonschema import Draft202012Validator, FormatChecker, validators

        validator = validators.extend(Draft202012Validator, {"properties": _check_fields})  # type: ignore[no-untyped-call]
        self._validator = validator(kind.schema, format_checker=FormatChecker())
        self._types, self._choices, self._numbers = kind.types, kind.choices, numbers
        # A file of choices repeats a few values many times.
        self._fault = lru_cache(4096)(self._find_fault)
        self.from_cell = lru_cache(4096, typed=True)(self._from_cell)
        self._by_meaning: dict[str | Decimal, set[str]] = {}
        for stored in listed_answers(kind):
            text = as_text(decode(stored))
            for meaning in _meanings(text, _POINT) | _AS_NUMBERS.get(text.casefold(), set()):
                self._by_meaning.setdefault(meaning, set()).add(stored)

    def from_value(self, value: Any) -> str:
        if fault := self._fault(stored := encode(snapshot(value)).decode()):
            # pandas writes 1.0 for true, and 1 for the choice "1".
            if isinstance(value, int | float) and not isinstance(value, bool):
                return self._choice(NumberCell(value), fault)
            return self._choice(as_text(snapshot(value)), fault)
        return stored

    def _from_cell(self, cell: str) -> str:
        """Return the first reading of the cell that the type takes."""
        faults = []
        if isinstance(cell, NumberCell) and self._by_meaning:  # 1.1 may have been typed as 1.10.
            return self._choice(cell, self._fault(cell) or "")
        for value in self._readings(cell):
            if not (fault := self._fault(stored := encode(value).decode())):
                return stored
            faults.append(fault)
        # The first reading is the plain text, and the last is the most converted.
        return self._choice(cell, faults[0 if "string" in self._types else -1])

    def _choice(self, cell: str, fault: str) -> str:
        """Return the only choice that a spreadsheet could have turned into this cell."""
        meanings = _meanings(cell, self._numbers)
        found = sorted({one for meaning in meanings for one in self._by_meaning.get(meaning, ())})
        if len(found) > 1:
            raise Problem(f"{cell} could be {' or '.join(found)}. Write it exactly, as text.")
        if not found:
            raise Problem(fault)
        return found[0]

    def _readings(self, cell: str) -> Iterator[Any]:
        if (text := cell.strip()) == "null" and "null" in self._types:
            yield None
        # `run` puts a quote before text that a spreadsheet would take for a formula.
        yield (text := re.sub(r"^'(?=[-+=@])", "", text))
        figure = cell if isinstance(cell, NumberCell) else text
        if self._types & {"number", "integer"} and (numbers := self._numbers.readings(figure)):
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


def _meanings(cell: str, numbers: NumberColumn) -> set[str | Decimal]:
    """Return what is left of a cell after a spreadsheet has changed its case or its format."""
    text = " ".join(cell.split()).removeprefix("'").casefold()
    if text.endswith("%"):
        return {text, *(number / 100 for number in numbers.readings(text[:-1]))}
    figures = numbers.readings(cell if isinstance(cell, NumberCell) else text)
    return {text, _IN_ENGLISH.get(text, text), *figures}


def _check_fields(validator: Any, fields: dict[str, Any], value: Any, schema: Any) -> Iterator[Any]:
    """JSON Schema's `properties`, but a misspelt field does not silently take its default."""
    from jsonschema import Draft202012Validator, ValidationError

    yield from Draft202012Validator.VALIDATORS["properties"](validator, fields, value, schema)
    if isinstance(value, dict) and not schema.get("additionalProperties"):
        for name in value.keys() - fields.keys():
            if near := get_close_matches(name, fields.keys() - value.keys(), n=1):
                yield ValidationError(f"It has {name!r}, where it may mean {near[0]!r}")
