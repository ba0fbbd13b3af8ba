"""A decision's type of answer as the store knows it, for comparing answers without its code."""

import contextlib
import json
from functools import lru_cache
from typing import Any, Self

from eitherway._base.jsonable import encode
from eitherway._store import deployments
from eitherway._store.db.sql import Sql
from eitherway._store.record import from_text

Schema = dict[str, Any]

_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}
_JSON_TYPES |= {dict: "object", list: "array", type(None): "null"}


class LoggedType:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.from_text = lru_cache(4096)(lambda text: self.normalised(from_text(text)))
        """Stored JSON, normalised."""

    @classmethod
    def of(cls, sql: Sql, decision: str) -> Self:
        """From the stored schema. With none, only the JSON type of a logged answer is known."""
        if (now := deployments.read(sql, decision)) and now.answer_schema:
            return cls(json.loads(now.answer_schema))
        found = sql.read(
            "SELECT coalesce(llm_value, rule_value) FROM eitherway_records WHERE decision = ? "
            "AND coalesce(llm_value, rule_value) IS NOT NULL ORDER BY id DESC LIMIT 1",
            decision,
        )
        return cls({"type": _JSON_TYPES[type(from_text(found[0][0]))]} if found else {})

    @property
    def types(self) -> set[str]:
        """The JSON types that an answer may have, where the schema names them."""
        members = self._members(self.schema)
        of_choices = {_JSON_TYPES[type(choice)] for choice in self.choices}
        return of_choices | {str(member["type"]) for member in members if "type" in member}

    @property
    def choices(self) -> list[Any]:
        members = self._members(self.schema)
        return [choice for member in members for choice in member.get("enum", ())]

    @property
    def closed_choices(self) -> list[str] | None:
        """Each answer but None, as JSON. Empty for any text, and None if it is no choice at all."""
        found: list[Any] = []
        is_any_text = False
        for member in self._members(self.schema):
            if "enum" in member or "const" in member:
                found += member.get("enum") or [member["const"]]
            elif member.get("type") == "boolean":
                found += [False, True]
            elif member.get("type") == "string" and "format" not in member:
                is_any_text = True
            elif member.get("type") != "null":
                return None
        return [] if is_any_text else [encode(one).decode() for one in found if one is not None]

    def is_same(self, one: Any, other: Any) -> bool:
        return bool(self.normalised(one) == self.normalised(other))

    def normalised(self, value: Any, schema: Schema | None = None) -> Any:
        """A value in one form, so that equal answers compare equal.

        That fills in defaults, sorts sets, and reads a `Decimal`'s text as a number.
        """
        members = self._members(self.schema if schema is None else schema)
        if isinstance(value, str) and {"number", "string"} <= {str(m.get("type")) for m in members}:
            with contextlib.suppress(ValueError):
                return float(value)
        for member in members:
            if isinstance(value, dict) and "prefixItems" in member:  # A named tuple.
                return list(value.values())
            if isinstance(value, list) and member.get("type") == "array":
                items = [self.normalised(item, member.get("items", {})) for item in value]
                return sorted(items, key=json.dumps) if member.get("uniqueItems") else items
            if isinstance(value, dict) and _fits(value, member):
                fields = {
                    name: self.normalised(value.get(name, field.get("default")), field)
                    for name, field in member["properties"].items()
                    if name in value or "default" in field
                }
                return value | fields if member.get("additionalProperties") else fields
        return value

    def _members(self, schema: object) -> list[Schema]:
        """The alternatives that a schema allows, with references followed."""
        if not isinstance(schema, dict):
            return []
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            return self._members(self.schema.get("$defs", {}).get(name))
        if alternatives := schema.get("anyOf") or schema.get("oneOf"):
            return [member for part in alternatives for member in self._members(part)]
        return [schema]


def _fits(value: dict[str, Any], member: Schema) -> bool:
    """Whether an object is of this member of a union, going by its keys and its tag."""
    fields = member.get("properties", {})
    return (
        bool(fields)
        and (not value or not value.keys().isdisjoint(fields))
        and value.keys() >= set(member.get("required", ()))
        and all(
            value[name] == fields[name].get("const", value[name]) for name in fields.keys() & value
        )
    )
