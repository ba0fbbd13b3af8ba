"""The type that a model fills in: its schema going out, its validation coming back."""

import math
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from eitherway._base.plain import encode
from eitherway._models.exchange import Failure
from eitherway._models.parsing import find_json
from eitherway._models.schema import WRAPPER_KEY, Schema

T = TypeVar("T")

_MAX_ERRORS = 8
_NOT_FINITE = "Numbers must be finite: NaN and Infinity are not answers."


class Shape(Generic[T]):
    def __init__(self, annotation: Any) -> None:
        self.adapter: TypeAdapter[T] = TypeAdapter(annotation)

    @cached_property
    def schema(self) -> Schema:
        return Schema.of(self.adapter.json_schema())

    def parse(self, text: str) -> T:
        """The one valid answer in a model's text. Raises `Failure`."""
        answers: list[T] = []
        complaint = None
        for candidate in find_json(text):
            try:
                answers.append(self._from_json(candidate))
            except Failure as failure:
                complaint = failure.detail
        if not answers:
            raise Failure("invalid", str(complaint))
        if any(answer != answers[0] for answer in answers[1:]):
            raise Failure("invalid", "The reply holds several different answers. Give exactly one.")
        return answers[0]

    def check(self, value: object) -> T:
        """Validate an answer that is already a Python object. Raises `Failure`."""
        try:
            answer = self.adapter.validate_python(value)
        except ValidationError as error:
            raise Failure("invalid", explain(error)) from None
        self._require_finite(answer)
        return answer

    def _from_json(self, data: Any) -> T:
        if self.schema.wrapped and isinstance(data, dict) and WRAPPER_KEY in data:
            data = data[WRAPPER_KEY]
        try:
            if not _is_finite(data):
                raise Failure("invalid", _NOT_FINITE)
            # Through JSON, so that a strict model still takes a date as a string.
            answer = self.adapter.validate_json(encode(data))
        except RecursionError:
            raise Failure("invalid", "The reply is nested too deeply.") from None
        except ValidationError as error:
            raise Failure("invalid", explain(error)) from None
        if self.schema.may_hold_floats:  # Validation turns the string "NaN" into a float.
            self._require_finite(answer)
        return answer

    def _require_finite(self, answer: T) -> None:
        if not _is_finite(self.adapter.dump_python(answer, warnings=False)):
            raise Failure("invalid", _NOT_FINITE)


def shape_of(annotation: Any) -> Shape[Any]:
    try:
        # `int | str` equals `str | int`, but they validate differently: the repr tells them apart.
        return _cached_shape(annotation, repr(annotation))
    except TypeError:  # Unhashable.
        return Shape(annotation)


@lru_cache(maxsize=256)
def _cached_shape(annotation: Any, _spelling: str) -> Shape[Any]:
    return Shape(annotation)


def explain(error: ValidationError) -> str:
    """A validation error on one line, without the refused data."""
    problems = error.errors(include_url=False, include_input=False)
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in problems[:_MAX_ERRORS]
    )


def _is_finite(data: object) -> bool:
    if isinstance(data, float):
        return math.isfinite(data)
    if isinstance(data, Decimal):
        return data.is_finite()
    if isinstance(data, dict):
        return all(map(_is_finite, data.values()))
    return not isinstance(data, list | tuple | set | frozenset) or all(map(_is_finite, data))
