"""The type that a model fills in: its schema going out, its validation coming back."""

import math
import re
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from eitherway._base.jsonable import encode
from eitherway._models import corrections
from eitherway._models.exchange import Failure
from eitherway._models.parsing import find_json, without_thinking
from eitherway._models.schema import WRAPPER_KEY, Json, Schema

T = TypeVar("T")

_MAX_ERRORS_SHOWN, _MAX_ERRORS_READ = 8, 1000
# A reply that is meant as JSON, even if it is broken or has the wrong keys.
_MEANT_AS_JSON = re.compile(
    r"""
      \A (```\w*\s*)? ( \{\s*["}] | ("([^"\\]|\\.)*+" | null) \s*(```)? \Z | \Z )
    | \{ \s* "value" \s* : \s* ("|null)
    | \n \{ \s* " .* \} \s*(```)? \Z
    """,
    re.VERBOSE,
)
_NOT_FINITE = "Numbers must be finite: NaN and Infinity are not answers."


class AnswerType(Generic[T]):
    def __init__(self, annotation: Any) -> None:
        self.adapter: TypeAdapter[T] = TypeAdapter(annotation)

    @cached_property
    def schema(self) -> Schema:
        return Schema.of(self.adapter.json_schema())

    @cached_property
    def _decimal_map(self) -> Json | None:
        return corrections.decimal_map(self.adapter)

    def parse(self, text: str, *, prose: bool = False) -> T:
        """Validate the last JSON value in a reply. Raises `Failure` if an earlier one differs.

        Args:
            prose: If the type is free text, take a reply that is not JSON as the text itself.
        """
        if prose and self.schema.is_free_text:
            plain = without_thinking(text)
            if not _MEANT_AS_JSON.search(plain):
                return self.check(plain)
        found = find_json(text, exact=self._decimal_map is not None)
        if len(found) == 1 and self.schema.wrapped and _is_plainly_wrapped(found[0]):
            return self._from_json(found[0])
        if not (answers := [data for data in found if not self._is_the_schema(data)]):
            raise Failure("invalid", "That is the schema. Give an object that fits the schema.")
        candidates = [data for data in answers if self._is_candidate(data)]
        if not candidates:
            raise Failure("invalid", f"The JSON needs the keys {sorted(self.schema.fields)}.")
        answer = self._from_json(candidates.pop())
        for earlier in candidates:
            try:
                differs = self._from_json(earlier) != answer
            except Failure:
                continue
            if differs:
                raise Failure("invalid", "The reply holds different answers. Give exactly one.")
        return answer

    def check(self, value: object) -> T:
        """Validate an answer that is already a Python object. Raises `Failure`."""
        try:
            answer = self.adapter.validate_python(value)
        except ValidationError as error:
            raise Failure("invalid", explain(error)) from None
        self._require_finite(answer)
        return answer

    def _is_candidate(self, data: object) -> bool:
        """Skip objects with none of our keys: they would validate if every field has a default."""
        fields = self.schema.fields
        return not (isinstance(data, dict) and data and fields and fields.isdisjoint(data))

    def _is_the_schema(self, data: object) -> bool:
        """Weak models echo it, and its `title` or `description` could pass for a field."""
        if self.schema.wrapped and isinstance(data, dict) and WRAPPER_KEY in data:
            data = data[WRAPPER_KEY]
        objects = data[:1] if isinstance(data, list) else [data]
        return any(isinstance(one, dict) and self.schema.is_echoed_by(one) for one in objects)

    def _validate_json(self, data: Any, encoded: bytes) -> T:
        """From JSON, so that a strict model still takes a date as a string."""
        try:
            return self.adapter.validate_json(encoded)
        except ValidationError as error:
            if error.error_count() > _MAX_ERRORS_READ:
                raise
            respelt = corrections.with_choices_respelt(data, error, self.schema.choices)
            if respelt is data:
                raise
        return self.adapter.validate_json(encode(respelt))

    def _from_json(self, data: Any) -> T:
        if self.schema.wrapped and isinstance(data, dict):
            if WRAPPER_KEY not in data:
                raise Failure("invalid", f"The JSON needs the key {WRAPPER_KEY!r}.")
            data = data[WRAPPER_KEY]
        try:
            if decimals := self._decimal_map:
                data = corrections.with_exact_decimals(data, decimals, decimals)
            encoded = encode(data)
            if (b"NaN" in encoded or b"Infinity" in encoded) and not _is_finite(data):
                raise Failure("invalid", _NOT_FINITE)
            answer = self._validate_json(data, encoded)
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


def answer_type_of(annotation: Any) -> AnswerType[Any]:
    try:
        # `int | str` equals `str | int`, but they validate differently: the repr tells them apart.
        return _cached_answer_type(annotation, repr(annotation))
    except TypeError:  # Unhashable.
        return AnswerType(annotation)


@lru_cache(maxsize=256)
def _cached_answer_type(annotation: Any, _repr: str) -> AnswerType[Any]:
    return AnswerType(annotation)


def explain(error: ValidationError) -> str:
    """A validation error on one line, without the refused data."""
    if error.error_count() > _MAX_ERRORS_READ:  # Listing a million takes seconds.
        return f"{error.error_count():,} values do not fit the schema."
    problems = error.errors(include_url=False, include_input=False)
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in problems[:_MAX_ERRORS_SHOWN]
    )


def _is_plainly_wrapped(data: object) -> bool:
    """Whether a reply is the commonest kind, `{"value": SCALAR}`, which needs no sifting."""
    return type(data) is dict and type(data.get(WRAPPER_KEY)) in (str, bool, int, float)


def _is_finite(data: object) -> bool:
    if isinstance(data, float):
        return math.isfinite(data)
    if isinstance(data, Decimal):
        return data.is_finite()
    if isinstance(data, dict):
        return all(map(_is_finite, data.values()))
    return not isinstance(data, list | tuple | set | frozenset) or all(map(_is_finite, data))
