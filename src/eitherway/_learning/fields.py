"""An answer as fields that are each a choice, and the share of each choice that may be missed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from eitherway._base.answer_codec import AnswerCodec, canonical_json
from eitherway._base.vocabulary import suggest

MAX_CHOICES = 500
FEW_CHOICES = 10
ABSENT = "absent"
"""The choice of a field whose whole object is None. No JSON is spelt so."""

_MAX_DEPTH, _MAX_FIELDS = 4, 64
_MANY_CHOICES_FACTOR = 4
_FIX = "Use a Literal, an enum, a bool, a set of such choices, or a model of such fields"


@dataclass(frozen=True)
class Field:
    path: Sequence[str]
    """Empty where it is the whole answer."""
    choices: Sequence[str]
    """As JSON. Empty for any text, until a fit has found the texts that recur."""
    member: str | None = None
    """For a set, which has a field for each possible member: that member, as JSON."""

    def choice_in(self, answer: Any) -> str | None:
        """Return None if the answer, which is normalised, is not of the field's type."""
        for name in self.path:
            if answer is None:
                return ABSENT
            if not isinstance(answer, dict) or name not in answer:
                return None
            answer = answer[name]
        if self.member is None or answer is None:
            return canonical_json(answer)
        is_list = isinstance(answer, list)
        return json.dumps(self.member in map(canonical_json, answer)) if is_list else None

    def name_of(self, choice: str) -> str:
        """A choice as `max_missed` and the reports name it, such as `severity=high`."""
        if choice == ABSENT:
            return "null"
        is_listed = self.member is not None and choice != "null"
        value = json.loads(self.member if self.member and is_listed else choice)
        name = ".".join(self.path) + ("=" if self.path else "") + spelt(value)
        return f"not {name}" if is_listed and choice == "false" else name


class Limits(NamedTuple):
    max_disagreement: float
    max_missed: float | None = None
    named: tuple[tuple[str, float], ...] = ()
    """The answers that `max_missed` names, with their shares."""

    def missed(self, field: Field, choice: str) -> float:
        is_few = len(field.choices) <= FEW_CHOICES
        usual = min(1.0, self.max_disagreement * (1 if is_few else _MANY_CHOICES_FACTOR))
        return dict(self.named).get(field.name_of(choice), self.max_missed or usual)

    def is_named(self, field: Field, choice: str) -> bool:
        return field.name_of(choice) in dict(self.named)


def limits_of(
    max_disagreement: float, max_missed: float | Mapping[Any, float] | None, fields: Sequence[Field]
) -> Limits:
    """Raises `ValueError` if `max_missed` names an answer that the fields do not have."""
    if not isinstance(max_missed, Mapping):
        return Limits(max_disagreement, max_missed)
    known = [field.name_of(choice) for field in fields for choice in field.choices]
    named = {}
    for answer, share in max_missed.items():
        name = spelt(answer)
        if known and name not in known:
            field, equals, value = name.rpartition("=")  # As Python writes a bool, or None.
            name = (
                field
                + equals
                + {"True": "true", "False": "false", "None": "null"}.get(value, value)
            )
        if known and name not in known:
            raise ValueError(
                f"max_missed names {name!r}, which is no answer. {suggest(name, known)}"
            )
        named[name] = share
    return Limits(max_disagreement, None, tuple(sorted(named.items())))


def fields_of(codec: AnswerCodec, *, may_be_none: bool = True) -> list[Field]:
    """Raises `TypeError`, which names the part of the answer that is no choice."""
    fields = [*_fields(codec, (), (), may_be_none)]
    if len(fields) > _MAX_FIELDS or sum(len(field.choices) for field in fields) > MAX_CHOICES:
        raise TypeError(
            f"learning is for a choice among up to {MAX_CHOICES} values, in up to {_MAX_FIELDS} "
            "fields and members of sets. Split the decision."
        )
    return fields


def split(fields: Sequence[Field], answer: str | None) -> tuple[str | None, ...]:
    """Each field's choice in an answer, given by its codec's key."""
    data = answer and json.loads(answer)
    return tuple(field.choice_in(data) if answer else None for field in fields)


def joined(fields: Sequence[Field]) -> Iterator[str]:
    """Yield each answer that the fields can make, as JSON."""
    for parts in product(*([c for c in field.choices if c != ABSENT] for field in fields)):
        whole: dict[str, Any] = {}
        for field, part in zip(fields, parts, strict=True):
            *parents, name = ("", *field.path)
            holder = reduce(lambda found, key: found.setdefault(key, {}), parents, whole)
            if field.member is None:
                holder[name] = json.loads(part)
            else:
                holder.setdefault(name, []).extend([json.loads(field.member)] * (part == "true"))
        yield json.dumps(whole[""])


def spelt(value: object) -> str:
    value = getattr(value, "value", value)  # An enum's member.
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _fields(
    codec: AnswerCodec, path: tuple[str, ...], absent: tuple[str, ...], may_be_none: bool = True
) -> Iterator[Field]:
    choices, null = codec.closed_choices, ("null",) * (may_be_none and "null" in codec.types)
    if choices or (choices == [] and not path):
        yield Field(path, choices and (*choices, *null, *absent))
    elif (items := codec.items) and (members := items.closed_choices):
        yield from (Field(path, ("false", "true", *null, *absent), member) for member in members)
    elif (parts := codec.fields) and len(path) < _MAX_DEPTH:
        for name, part in parts.items():
            yield from _fields(part, (*path, name), (ABSENT,) if null else absent)
    else:
        what = f"its field {'.'.join(path)!r}" if path else "its answer"
        problem = "free text" if choices == [] else "not one"
        raise TypeError(f"learning is for a choice, and {what} is {problem}. {_FIX}.")
