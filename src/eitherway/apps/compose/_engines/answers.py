"""The types that a model's answers are made of."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from eitherway.apps.compose._corpus.entries import Line

ShortText = Annotated[Line, WithJsonSchema({"type": "string", "maxLength": 80})]
Names = Annotated[
    list[Annotated[Line, WithJsonSchema({"type": "string", "minLength": 1, "maxLength": 40})]],
    Field(max_length=12),
]


def one_of(names: Sequence[str]) -> Any:
    """A string type with an `enum` in its schema only. The plan's check rejects other values."""
    return Annotated[Line, WithJsonSchema({"type": "string", "enum": list(names)})]


def list_of(item: Any, max_length: int) -> Any:
    """A `create_model` field for a list of 1 to `max_length` items."""
    return list[item], Field(min_length=1, max_length=max_length)
