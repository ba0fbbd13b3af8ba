"""Finds the type that a column of answers implies: a choice, a set, or an object of those."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from eitherway._base.answer_codec import Schema, canonical_json
from eitherway._base.jsonable import decode
from eitherway._learning.fields import MAX_CHOICES

_MAX_SHARE_SEEN_ONCE = 0.3
_MAX_DEPTH = 3


class Implied(NamedTuple):
    schema: Schema | None
    """None if the answers are free text, or too varied to be a choice."""
    values: list[Any]
    """The answers, each in its commonest spelling, less any fields of free text."""
    free_fields: list[str]


def implied(answers: Sequence[Any], path: tuple[str, ...] = ()) -> Implied:
    usual = Counter(type(answer) for answer in answers if answer is not None).most_common(1)
    kind = usual[0][0] if usual and len(path) <= _MAX_DEPTH else None
    if kind is dict:
        return _object(answers, path)
    if kind is list:
        lists = [answer if isinstance(answer, list) else [] for answer in answers]
        items = _choice([item for some in lists for item in some])
        spelt = iter(items.values)
        values = [[*{canonical_json(v := next(spelt)): v for _ in some}.values()] for some in lists]
        schema = items.schema and {"type": "array", "items": items.schema, "uniqueItems": True}
        return Implied(schema, values, [])
    return _choice(answers)


def meaning(answer: Any) -> str:
    """The same for answers that differ only in case, spacing, order or a last full stop."""
    if isinstance(answer, dict):
        return canonical_json({name: meaning(part) for name, part in answer.items()})
    if isinstance(answer, list):
        return canonical_json(sorted({*map(meaning, answer)}))
    text = answer if isinstance(answer, str) else canonical_json(answer)
    return " ".join(text.casefold().split()).removesuffix(".")


def _object(answers: Sequence[Any], path: tuple[str, ...]) -> Implied:
    objects = [answer if isinstance(answer, dict) else {} for answer in answers]
    counts = Counter(name for one in objects for name in one)
    parts = {
        name: implied([one.get(name) for one in objects], (*path, name))
        for name, count in counts.items()
        if 2 * count >= len(objects)
    }
    kept = {name: part for name, part in parts.items() if part.schema}
    free = [".".join((*path, name)) for name in parts.keys() - kept.keys()]
    free += [name for part in kept.values() for name in part.free_fields]
    if len(parts) == 1 and not path:  # A wrapper, such as {"category": ...}.
        return next(iter(parts.values()))
    properties = {name: part.schema for name, part in kept.items()}
    values = [{name: part.values[i] for name, part in kept.items()} for i in range(len(objects))]
    return Implied({"type": "object", "properties": properties} if kept else None, values, free)


def _choice(answers: Sequence[Any]) -> Implied:
    spellings: dict[str, Any] = {}
    for text, _ in Counter(map(canonical_json, answers)).most_common():
        answer = decode(text)
        spellings.setdefault(meaning(answer), answer.strip() if isinstance(answer, str) else answer)
    if spellings.keys() <= {"true", "false"}:
        spellings = {text: text == "true" for text in spellings}
    meanings = [*map(meaning, answers)]
    # An answer that was given only once is taken for a slip of the model's.
    recurring = sorted(one for one, count in Counter(meanings).items() if count > 1)
    choices = [spellings[one] for one in recurring if not isinstance(spellings[one], dict | list)]
    seen_once = len(spellings) - len(choices)
    is_choice = 0 < len(choices) <= MAX_CHOICES and seen_once <= _MAX_SHARE_SEEN_ONCE * len(answers)
    return Implied({"enum": choices} if is_choice else None, [spellings[m] for m in meanings], [])
