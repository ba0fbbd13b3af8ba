"""The types of one decision's requests and replies, made from its rule's own types."""

import re
from typing import Annotated, Any, NamedTuple, NotRequired

from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, with_config
from typing_extensions import TypedDict

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import Reason, Source
from eitherway._core.decision import BaseDecision, arguments_of, definition_of
from eitherway._core.outcome import Usage

Tag = str | int | float | bool | None
_Deadline = Annotated[
    float, Field(gt=0, description="Seconds. It can only shorten the decision's own deadline.")
]


class Bodies(NamedTuple):
    call: Any
    outcome: Any
    answer: Any
    """For a label or an override."""


def bodies_of(decision: BaseDecision[..., Any]) -> Bodies:
    """Raises `Problem` if JSON cannot give an argument that the rule needs."""
    definition, arguments = definition_of(decision), arguments_of(decision)
    name = "".join(word.capitalize() for word in re.split(r"[\W_]+", definition.name))
    fields: dict[str, Any] = {}
    for argument in arguments.named:
        if _has_schema(argument.annotation):
            # The default stays out of the schema, since it may be a secret.
            kind = argument.annotation
            fields[argument.name] = kind if argument.required else NotRequired[kind]
        elif argument.required:
            raise Problem(f"JSON cannot hold its argument {argument.name}, which has no default.")
    if arguments.rest:
        fields[arguments.rest] = NotRequired[list[Any]]
    is_open = arguments.takes_any_keyword
    args = _typed(f"{name}Args", fields, is_open=is_open)
    has_required = any(argument.required for argument in arguments.named)
    value = definition.annotation if _has_schema(definition.annotation) else Any
    return Bodies(
        call=_typed(
            f"{name}Call",
            {
                "args": args if has_required else NotRequired[args],
                "tags": NotRequired[dict[str, Tag]],
                "deadline": NotRequired[_Deadline],
            },
        ),
        outcome=_typed(f"{name}Outcome", _outcome_fields(value), is_open=None),
        answer=_typed(f"{name}Answer", {"value": value}),
    )


def _outcome_fields(value: Any) -> dict[str, Any]:
    return {
        "id": str,
        "value": value,
        "source": Source,
        "reason": Reason,
        "detail": str | None,
        "fell_back": bool,
        "rule": str,
        "score": float | None,
        "rule_value": value,
        "llm_value": _or_none(value),
        "agrees": bool | None,
        "model": str | None,
        "confidence": float | None,
        "usage": Usage,
        "elapsed": float,
        "cost": float | None,
    }


def _or_none(annotation: Any) -> Any:
    return annotation if annotation is Any else annotation | None


def _typed(name: str, fields: dict[str, Any], *, is_open: bool | None = False) -> Any:
    """A misspelt field is refused unless the type `is_open`. None leaves that unsaid."""
    extra = {} if is_open is None else ConfigDict(extra="allow" if is_open else "forbid")
    make: Any = TypedDict
    return with_config(ConfigDict(**extra, allow_inf_nan=False))(make(name, fields))


def _has_schema(annotation: Any) -> bool:
    try:
        return annotation is not None and TypeAdapter(annotation).json_schema() is not None
    except PydanticUserError:
        return False
