"""Lines up two answers field by field."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from eitherway._base.answer_codec import AnswerCodec

ABSENT: Any = object()
MAX_FIELDS = 200


@dataclass(frozen=True)
class Field:
    path: str
    rule: Any
    model: Any
    differs: bool

    @property
    def looks_alike(self) -> bool:
        """Whether the values print the same without quotes, as 1 and "1" do."""
        both = self.rule is not ABSENT and self.model is not ABSENT
        return both and (self.rule == json.dumps(self.model) or self.model == json.dumps(self.rule))


def side_by_side(rule: Any, model: Any, codec: AnswerCodec) -> list[Field]:
    """Pair up the fields. Past `MAX_FIELDS`, keep only the fields that differ."""
    fields = list(islice(_fields("", rule, model, codec), MAX_FIELDS + 1))
    if len(fields) <= MAX_FIELDS:
        return fields
    return list(islice((f for f in _fields("", rule, model, codec) if f.differs), MAX_FIELDS))


def _fields(
    path: str, rule: Any, model: Any, codec: AnswerCodec, may_differ: bool = True
) -> Iterator[Field]:
    present = [side for side in (rule, model) if side is not ABSENT]
    # No part of two equal values is marked, though a set's items may be in another order.
    differs = may_differ and (len(present) == 1 or not codec.is_same(rule, model))
    if {*map(type, present)} not in ({dict}, {list}) or not any(present):
        yield Field(path, rule, model, differs)
        return
    rule_parts, model_parts = _parts(rule), _parts(model)
    for name in rule_parts | model_parts:
        step = f"[{name}]" if isinstance(name, int) else f".{name}" if path else name
        parts = rule_parts.get(name, ABSENT), model_parts.get(name, ABSENT)
        part_codec = codec.part(rule if name in rule_parts else model, name)
        yield from _fields(path + step, *parts, part_codec, differs)


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    return {} if value is ABSENT else dict(enumerate(value))
