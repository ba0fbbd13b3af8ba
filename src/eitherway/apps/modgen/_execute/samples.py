"""Rows for the generated project's tests, chosen so that they pass the table's checks."""

import contextlib
import itertools
import sqlite3
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from sqlglot import exp, parse_one

from eitherway.apps.modgen import _conditions
from eitherway.apps.modgen._module import Check, Entity, Field, Module

Row = dict[str, Any]

# Every key of a kind has the same value, so that the samples' foreign keys all match.
_SAMPLES: dict[str, tuple[Any, Any]] = {
    "integer": (1, 2),
    "decimal": ("0", "0"),
    "float": (1.5, 2.5),
    "boolean": (True, False),
    "date": ("2026-01-02", "2026-02-03"),
    "time": ("03:04:05", "04:05:06"),
    "datetime": ("2026-01-02T03:04:05", "2026-02-03T04:05:06"),
    "uuid": ("00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"),
    "json": ({"a": 1}, {"b": 2}),
    "binary": ("YQ==", "Yg=="),
}
_MAX_TRIES = 300


def row(entity: Entity, module: Module) -> Row | None:
    """Returns a row that is valid once each entity that it needs has one, if any is found."""
    related = entity.related_names
    relations = (relation for other in module.entities for relation in other.relations)
    fixed = related | {n for r in relations if r.target == entity.name for n in r.target_fields}
    found = {
        field.name: None if field.nullable and field.name in related else _samples(field)[0]
        for field in entity.fields
        if field.is_editable
    }
    for number, check in enumerate(entity.checks, 1):
        free = [entity.field(name) for name in check.fields if name in found and name not in fixed]
        choices = ([found[field.name], *_candidates(field, check)] for field in free)
        tried = (
            found | {field.name: value for field, value in zip(free, values, strict=True)}
            for values in itertools.islice(itertools.product(*choices), _MAX_TRIES)
        )
        near = [one for one in entity.checks[:number] if set(one.fields) & set(check.fields)]
        if (passing := next((one for one in tried if _passes(one, entity, near)), None)) is None:
            return None
        found = passing
    return found


def change(entity: Entity) -> Row:
    """Returns a new value for one field that reads back exactly as written, if there is one."""
    checked = {name for check in entity.checks for name in check.fields}
    for field in entity.plain_fields:
        first, second = _samples(field)
        can_change = field.is_editable and field.name not in (*entity.key, *checked)
        if can_change and first != second and not field.type.zoned:
            return {field.name: second}
    return {}


def _samples(field: Field) -> tuple[Any, Any]:
    choices = field.type.choices
    return (choices[0], choices[-1]) if choices else _SAMPLES.get(field.type.kind, ("a", "b"))


def _candidates(field: Field, check: Check) -> Iterator[Any]:
    """A check's own constants, and their neighbours, are the values likeliest to pass it."""
    literals = list(parse_one(check.condition).find_all(exp.Literal))
    numbers = [Decimal(one.name) for one in literals if not one.is_string]
    near = dict.fromkeys(n + step for n in [*numbers, Decimal(0)] for step in (0, 1, -1))
    yield from field.type.choices or _samples(field)[1:]
    match field.type.kind:
        case "integer":
            yield from map(int, near)
        case "float":
            yield from map(float, near)
        case "decimal":
            yield from map(str, near)
        case "string" | "text":
            longest = field.type.size or 1000
            yield from (
                one.name for one in literals if one.is_string and 0 < len(one.name) <= longest
            )
            yield from ("A", *("a" * int(n) for n in near if 0 < n <= longest))
    if field.nullable:
        yield None


def _passes(values: Row, entity: Entity, checks: list[Check]) -> bool:
    names = sorted({name for check in checks for name in check.fields})
    given = [
        float(value) if value and entity.field(name).type.kind == "decimal" else value
        for name in names
        for value in [values.get(name, _samples(entity.field(name))[0])]
    ]
    fails = " OR ".join(
        f"NOT ({_conditions.for_database(c.condition, 'sqlite', str)})" for c in checks
    )
    source = ", ".join(f'? AS "{name}"' for name in names)
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        return not db.execute(f"SELECT {fails} FROM (SELECT {source})", given).fetchone()[0]
