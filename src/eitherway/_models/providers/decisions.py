"""`POST /v1/decisions`, which answers yes-or-no questions and choices with probabilities."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from eitherway._models import http
from eitherway._models.exchange import Connections, Failure, Reply, Request, count_tokens, data_url
from eitherway._models.model import Model
from eitherway._models.providers.openai import api_for
from eitherway._models.schema import Json, Schema
from eitherway._models.step_down import merged

_MAX_CHOICES, _MAX_QUESTIONS, _MAX_DEPTH = 255, 400, 10


def connect(name: str, model: Model, connections: Connections) -> "Decisions":
    return Decisions(name, model, api_for(model, "/decisions", connections))


class Field(NamedTuple):
    path: tuple[str, ...]
    description: str
    choices: dict[str, Any] | None
    """The field's values by their text on the wire. None for a bool."""


class Decisions(http.HttpProvider):
    media_types = ("image/*",)

    def check(self, request: Request) -> None:
        if not 0 < len(list(_fields(request.schema))) <= _MAX_QUESTIONS:
            raise _unfit(f"it needs from 1 to {_MAX_QUESTIONS} fields")

    def should_wait(self, request: Request) -> bool:
        return False  # It has only one form.

    async def complete(self, request: Request) -> Reply:
        fields = list(_fields(request.schema))
        questions = [_question(field, request) for field in fields]
        body = {"model": self._name, "input": _input(request), "questions": questions}
        data = await self._api.post(merged(body, self._model.extra_body or {}))
        try:
            usage = data.get("usage") or {}
            cache = usage.get("input_tokens_details") or {}
            tokens = count_tokens(
                usage.get("input_tokens"),
                usage.get("output_tokens"),
                cache.get("cached_tokens"),
                cache.get("cache_write_tokens"),
            )
            if any(answer["type"] == "refusal" for answer in data["answers"]):
                return Reply("", tokens, "refused")
            whole: dict[str, Any] = {}
            confidences = []
            for field, answer in zip(fields, data["answers"], strict=True):
                value, confidence = _read(field, answer)
                parent = whole
                for key in field.path[:-1]:
                    parent = parent.setdefault(key, {})
                parent[field.path[-1]] = value
                confidences.append(confidence)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self._api.not_a_reply(data) from None
        return Reply(
            json.dumps(whole), tokens, model=data.get("model"), confidence=min(confidences)
        )


def _fields(
    schema: Schema, node: Json | None = None, path: tuple[str, ...] = ()
) -> Iterator[Field]:
    node = schema.whole if node is None else node
    description, node = node.get("description"), schema.resolved(node)
    description = description or node.get("description", "")
    name = "the answer" if schema.wrapped or not path else f"its field {'.'.join(path)}"
    if "properties" in node and len(path) < _MAX_DEPTH:
        for key, child in node["properties"].items():
            yield from _fields(schema, child, (*path, key))
    elif node.get("type") == "boolean":
        yield Field(path, description, None)
    else:
        values = [
            v
            for member in node.get("anyOf", [node])
            for v in _values(schema.resolved(member), name)
        ]
        choices = {v if isinstance(v, str) else json.dumps(v): v for v in values}
        if not 2 <= len(choices) == len(values) <= _MAX_CHOICES:
            raise _unfit(f"{name} needs from 2 to {_MAX_CHOICES} distinct choices")
        yield Field(path, description, choices)


def _values(node: Json, name: str) -> list[Any]:
    match node:
        case {"enum": list(values)}:
            return values
        case {"const": value}:
            return [value]
        case {"type": "null"}:
            return [None]
        case {"type": "boolean"}:
            return [True, False]
    raise _unfit(f"{name} is of the type {node.get('type', 'any')}")


def _unfit(why: str) -> Failure:
    return Failure(
        "misconfigured",
        f"A decisions: model answers only a bool, a Literal or an enum, or a model made of those, "
        f"and {why}. Use openai:NAME for this decision.",
    )


def _question(field: Field, request: Request) -> dict[str, Any]:
    name = ".".join(field.path)
    lines = [
        request.instructions or "Answer what the input asks.",
        "" if request.schema.wrapped else f"Decide only the field {name}.",
        field.description,
    ]
    question = {"name": name, "instructions": "\n".join(filter(None, lines))}
    if field.choices is None:
        return {"type": "predicate", **question}
    return {"type": "choice", **question, "choices": [{"value": text} for text in field.choices]}


def _input(request: Request) -> Any:
    first, *repairs = request.messages
    if not (request.files or repairs):
        return first["content"]
    images = [{"type": "input_image", "image_url": data_url(file)} for file in request.files]
    content = [*images, {"type": "input_text", "text": first["content"]}]
    return [{"role": "user", "content": content}, *repairs]


def _read(field: Field, answer: dict[str, Any]) -> tuple[Any, float]:
    """A field's value, and the confidence in it."""
    if field.choices is None:
        chance = float(answer["probability"])
    else:  # A choice's own `confidence` is another measure, and not its probability.
        chances = {one["value"]: one["probability"] for one in answer.get("probabilities") or ()}
        chance = float(chances[answer["choice"]] if chances else answer["confidence"])
    if not 0 <= chance <= 1:
        raise ValueError(chance)
    if field.choices is None:
        return chance >= 0.5, max(chance, 1 - chance)
    return field.choices.get(answer["choice"], answer["choice"]), chance
