"""Enums and domains, as statements create and change them."""

from eitherway.apps.modgen._analyze.schema import Schema
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    identifier,
    last_part,
    pattern,
    qualified,
    unquoted,
)
from eitherway.apps.modgen._analyze.types import choice, type_of

_TEXT = r"'(?:[^']|'')*'"
_ADD_VALUE = pattern(rf"ADD VALUE (?:IF NOT EXISTS )?({_TEXT})(?: (BEFORE|AFTER) ({_TEXT}))?")
_RENAME_VALUE = pattern(rf"RENAME VALUE ({_TEXT}) TO ({_TEXT})")
_RENAME = pattern(rf"RENAME TO ({IDENTIFIER})")


def create_enum(schema: Schema, name: str, values: str) -> None:
    schema.types[last_part(name).lower()] = choice(values, qualified(name, schema.dialect)[1])


def create_domain(schema: Schema, name: str, base: str, rest: str) -> None:
    schema.types[last_part(name).lower()] = type_of(base, schema.types)
    if pattern(r"\bCHECK\b").search(rest):
        schema.notes.append(f"The check of the domain {last_part(name)} is left out.")


def alter_enum(schema: Schema, name: str, action: str) -> None:
    key = last_part(name).lower()
    if not ((old := schema.types.get(key)) and old.kind == "choice"):
        return
    choices, named, renamed = list(old.choices), old.named, {}
    if match := _ADD_VALUE.fullmatch(action):
        beside = unquoted(match[3] or "")
        at = choices.index(beside) if beside in choices else len(choices)
        choices.insert(at + ((match[2] or "").upper() == "AFTER"), unquoted(match[1]))
    elif match := _RENAME_VALUE.fullmatch(action):
        renamed = {unquoted(match[1]): unquoted(match[2])}
    elif match := _RENAME.fullmatch(action):
        del schema.types[key]
        named = identifier(match[1], schema.dialect)
        key = named.lower()
    values = tuple(dict.fromkeys(renamed.get(value, value) for value in choices))
    new = schema.types[key] = old.model_copy(update={"choices": values, "named": named})
    for column in (c for table in schema.tables.values() for c in table.columns if c.type is old):
        column.type, column.default = new, renamed.get(str(column.default), column.default)
