"""Lines up two answers field by field."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

ABSENT: Any = object()
MOST_FIELDS = 200


@dataclass(frozen=True)
class Field:
    path: str
    rule: Any
    model: Any

    @property
    def differs(self) -> bool:
        # In Python, though not in JSON, `True == 1`.
        return self.rule != self.model or isinstance(self.rule, bool) != isinstance(
            self.model, bool
        )

    @property
    def looks_alike(self) -> bool:
        """Such as 1 and "1", which need quotes to be told apart."""
        both = self.rule is not ABSENT and self.model is not ABSENT
        return both and (self.rule == json.dumps(self.model) or self.model == json.dumps(self.rule))


def side_by_side(rule: Any, model: Any) -> list[Field]:
    """In a very large answer, only fields that differ are kept."""
    fields = list(islice(_fields("", rule, model), MOST_FIELDS + 1))
    if len(fields) <= MOST_FIELDS:
        return fields
    return list(islice((f for f in _fields("", rule, model) if f.differs), MOST_FIELDS))


def _fields(path: str, rule: Any, model: Any) -> Iterator[Field]:
    kinds = {type(side) for side in (rule, model) if side is not ABSENT}
    if kinds not in ({dict}, {list}):
        yield Field(path, rule, model)
        return
    ours, theirs = _parts(path, rule), _parts(path, model)
    if not ours and not theirs:
        yield Field(path, rule, model)
    for part in ours | theirs:
        yield from _fields(part, ours.get(part, ABSENT), theirs.get(part, ABSENT))


def _parts(path: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {f"{path}.{key}" if path else key: item for key, item in value.items()}
    return {} if value is ABSENT else {f"{path}[{i}]": item for i, item in enumerate(value)}
