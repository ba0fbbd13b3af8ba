"""Reads a file's labels as answers of a decision, going by the schema that the store has."""

import contextlib
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import decode, encode, snapshot
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._base.wording import as_text, brief
from eitherway._files.numbers import NumberColumn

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
