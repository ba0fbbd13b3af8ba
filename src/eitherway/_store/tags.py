"""Matches a record's tags against `KEY=VALUE` as a person types it."""

import contextlib
import hashlib
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from eitherway._base.jsonable import encode
from eitherway._base.problem import Problem

# Not LIKE, which ignores case in SQLite: `Acme` would then bring every record of `acme` to Python.
_CONTAINS = "replace(tags, ?, '') <> tags"
_ARE_DIGESTS = "tags LIKE '[%'"


def digests(record_id: str, tags: Mapping[str, object]) -> list[str]:
    """Hash withheld tags with a salt, so that `forget` can still find their records."""
    return [_digest(record_id, key, canonical(value)) for key, value in tags.items()]


def are_digests(stored: object) -> bool:
    return isinstance(stored, list)


def matches(record_id: str, stored: object, wanted: Mapping[str, str]) -> bool:
    """Whether the stored tags, or their digests, hold all the wanted ones."""

    def holds(key: str, reading: str) -> bool:
        if isinstance(stored, list):
            return _digest(record_id, key, reading) in stored
        return isinstance(stored, dict) and key in stored and canonical(stored[key]) == reading

    return all(any(holds(key, one) for one in readings(text)) for key, text in wanted.items())


def condition(wanted: Mapping[str, str]) -> tuple[str, ...]:
    """Return SQL and its parameters that narrow a search. Confirm each hit with `matches`."""
    fragments = [_fragments(key, text) for key, text in wanted.items()]
    either = (" OR ".join([_CONTAINS] * len(some)) for some in fragments)
    sql = f"(({') AND ('.join(either)}) OR {_ARE_DIGESTS})"
    return sql, *(fragment for some in fragments for fragment in some)


def key_condition(key: str) -> tuple[str, ...]:
    """Return SQL and its parameter for the records that may have a tag of this name."""
    return f"({_CONTAINS} OR {_ARE_DIGESTS})", f"{encode(key).decode()}:"


def _fragments(key: str, text: str) -> list[str]:
    """Return pieces of JSON. Stored tags that hold this tag contain at least one piece."""
    start, found = f"{encode(key).decode()}:", [encode(text).decode()]
    for reading in readings(text) - {canonical(text)}:
        if not re.fullmatch(r"-?[1-9]\d{0,14}|true|false|null", reading):
            return [start]  # Such a value can be stored in several ways.
        found += [f"{reading}{end}" for end in (",", "}", ".0")]  # So that 1 does not find 123.
    return [start + value for value in found]


def parse(typed: list[str]) -> dict[str, str]:
    """Parse typed tags, each `KEY=VALUE`. Raises `Problem`."""
    wanted: dict[str, str] = {}
    for tag in typed:
        key, _, value = tag.partition("=")
        if not key or not value:
            raise Problem(f"Write a tag as KEY=VALUE, such as user_id=42, not {tag!r}.")
        if wanted.setdefault(key, value) != value:
            raise Problem(f"No call has two values of {key}. Give them one at a time.")
    return wanted


def parse_one(typed: str) -> dict[str, str]:
    """Parse a form's field, which may be empty or have spaces around the `=`."""
    return parse(["".join(map(str.strip, typed.partition("=")))] if typed.strip() else [])


def shown(tags: Mapping[str, str]) -> str:
    return " and ".join(f"{key}={value}" for key, value in tags.items())


def as_typed(value: object) -> str:
    """Write a tag's value as text, the same for 42, 42.0 and "42"."""
    return value if isinstance(value, str) else canonical(value)


@lru_cache(maxsize=1024)
def readings(text: str) -> frozenset[str]:
    """Return what a typed value may mean: 42 is the text "42", and the number 42 or 42.0."""
    found = {canonical(text)}
    with contextlib.suppress(ValueError, RecursionError):
        is_constant = text.lower() in ("true", "false")
        found.add(canonical(json.loads(text.lower() if is_constant else text)))
    return frozenset(found)


def canonical(value: object) -> str:
    """Write a value as JSON, the same for 42 and 42.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(Decimal(repr(value))))
    return json.dumps(value)


def _digest(record_id: str, key: str, value: str) -> str:
    return hashlib.sha256(json.dumps([record_id, key, value]).encode()).hexdigest()[:16]
