"""Matches a record's tags against `KEY=VALUE` as a person types it."""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal


def digests(record_id: str, tags: Mapping[str, object]) -> list[str]:
    """Salted hashes to store in place of withheld tags, so that `forget` still finds them."""
    return [_digest(record_id, key, _canonical(value)) for key, value in tags.items()]


def are_digests(stored: object) -> bool:
    return isinstance(stored, list)


def matches(record_id: str, stored: object, wanted: Mapping[str, str]) -> bool:
    """Whether the stored tags, or their digests, hold all the wanted ones."""

    def holds(key: str, reading: str) -> bool:
        if isinstance(stored, list):
            return _digest(record_id, key, reading) in stored
        return isinstance(stored, dict) and key in stored and _canonical(stored[key]) == reading

    return all(any(holds(key, one) for one in readings(text)) for key, text in wanted.items())


def readings(text: str) -> set[str]:
    """What a typed value may stand for: 42 is the text "42", and the number 42 or 42.0."""
    found = {_canonical(text)}
    with contextlib.suppress(ValueError, RecursionError):
        is_constant = text.lower() in ("true", "false")
        found.add(_canonical(json.loads(text.lower() if is_constant else text)))
    return found


def _canonical(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(Decimal(repr(value))))
    return json.dumps(value)


def _digest(record_id: str, key: str, value: str) -> str:
    return hashlib.sha256(json.dumps([record_id, key, value]).encode()).hexdigest()[:16]
