"""Lines up two answers field by field."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

ABSENT: Any = object()
MAX_FIELDS = 200


@dataclass(frozen=True)
class Field:
    path: str
    rule: Any
    model: Any

    @property
    def differs(self) -> bool:
        # In Python, though not in JSON, `True == 1`.
        one_is_bool = isinstance(self.rule, bool) != isinstance(self.model, bool)
        return self.rule != self.model or one_is_bool

    @property
    def looks_alike(self) -> bool:
        """Whether the values print the same without quotes, as 1 and "1" do."""
        both = self.rule is not ABSENT and self.model is not ABSENT
        return both and (self.rule == json.dumps(self.model) or self.model == json.dumps(self.rule))


def side_by_side(rule: Any, model: Any) -> list[Field]:
    """Pair up the fields. Past `MAX_FIELDS`, keep only the fields that differ."""
    fields = list(islice(_fields("", rule, model), MAX_FIELDS + 1))
    if len(fields) <= MAX_FIELDS:
        return fields
    return list(islice((f for f in _fields("", rule, model) if f.differs), MAX_FIELDS))


def _fields(path: str, rule: Any, model: Any) -> Iterator[Field]:
    types = {type(side) for side in (rule, model) if side is not ABSENT}
    if types not in ({dict}, {list}):
        yield Field(path, rule, model)
        return
    rule_parts, model_parts = _parts(path, rule), _parts(path, model)
    if not rule_parts and not model_parts:
        yield Field(path, rule, model)
    for part in rule_parts | model_parts:
        yield from _fields(part, rule_parts.get(part, ABSENT), model_parts.get(part, ABSENT))


def _parts(path: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {f"{path}.{key}" if path else key: item for key, item in value.items()}
    return {} if value is ABSENT else {f"{path}[{i}]": item for i, item in enumerate(value)}
