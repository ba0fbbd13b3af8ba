"""Says whether two answers are the same, given only the JSON schema of their type."""

import contextlib
import json
from datetime import UTC, datetime
from decimal import Context, Decimal
from functools import cached_property, lru_cache
from typing import Any

from eitherway._base.jsonable import encode

Schema = dict[str, Any]

JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}
JSON_TYPES |= {dict: "object", list: "array", type(None): "null"}
_MAX_SCALE = 21


class AnswerCodec:
    """Compares answers as JSON values. With the schema `{}`, it knows nothing of their type."""

    def __init__(self, schema: Schema, definitions: Schema | None = None) -> None:
        self.schema = schema
        self._definitions = definitions or schema.get("$defs", {})
        self._members = self._alternatives(schema)
        self._parts: dict[int, AnswerCodec] = {}

    @cached_property
    def types(self) -> set[str]:
        """The JSON types that an answer may have, where the schema names them."""
        of_choices = {JSON_TYPES[type(choice)] for choice in self.choices}
        return of_choices | {str(member["type"]) for member in self._members if "type" in member}

    @cached_property
    def choices(self) -> list[Any]:
        return [choice for member in self._members for choice in member.get("enum", ())]

    @property
    def closed_choices(self) -> list[str] | None:
        """The key of each answer but None. Empty for any text, and None if it is not a choice."""
        found: list[Any] = []
        is_any_text = False
        for member in self._members:
            if listed := _listed(member):
                found += listed
            elif member.get("type") == "boolean":
                found += [False, True]
            elif 0 < len(scale := _scale(member)) <= _MAX_SCALE:
                found += scale
            elif member.get("type") == "string" and "format" not in member:
                is_any_text = True
            elif member.get("type") != "null":
                return None
        return [] if is_any_text else [self.key(choice) for choice in found if choice is not None]

    @property
    def fields(self) -> "dict[str, AnswerCodec]":
        """The codec of each field, if the answer is one kind of object, or None."""
        member = self._only_member
        return {name: self._part(member, name) for name in member.get("properties", ())}

    @property
    def items(self) -> "AnswerCodec | None":
        """The codec of the items, if the answer is one kind of list or set, or None."""
        member = self._only_member
        return self._part(member, 0) if "items" in member and "prefixItems" not in member else None

    @property
    def _only_member(self) -> Schema:
        members = [member for member in self._members if member.get("type") != "null"]
        return members[0] if len(members) == 1 else {}

    def is_same(self, one: Any, other: Any) -> bool:
        return self.key(one) == self.key(other)

    def key(self, value: Any) -> str:
        """Return JSON text that is equal for the same answers, and only for those."""
        return canonical_json(self.normalised(value))

    def normalised(self, value: Any) -> Any:
        """Fill in defaults, sort sets, and write each number and time in one form."""
        if not isinstance(value, dict | list):
            return self._normalised_scalar(value)
        member = self._member_for(value)
        if isinstance(value, list) or "prefixItems" in member:  # A named tuple is logged as a dict.
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            items = [self.part(value, name).normalised(item) for name, item in parts]
            return sorted(items, key=canonical_json) if member.get("uniqueItems") else items
        fields = member.get("properties", {})
        filled = {
            name: value.get(name, field.get("default"))
            for name, field in fields.items()
            if name in value or "default" in field
        }
        if not fields or member.get("additionalProperties"):  # Otherwise the type ignores extras.
            filled = value | filled
        return {name: self._part(member, name).normalised(item) for name, item in filled.items()}

    def part(self, value: Any, name: str | int) -> "AnswerCodec":
        """Return the codec for one field or item of `value`."""
        member = self._member_for(value)
        is_named_tuple = isinstance(value, dict) and "prefixItems" in member
        return self._part(member, [*value].index(name) if is_named_tuple else name)

    def _part(self, member: Schema, name: str | int) -> "AnswerCodec":
        if isinstance(name, int):
            fixed = member.get("prefixItems", ())
            schema = fixed[name] if name < len(fixed) else member.get("items")
        else:
            schema = member.get("properties", {}).get(name) or member.get("additionalProperties")
        if id(schema) not in self._parts:  # Made on demand, since a schema can refer to itself.
            known = schema if isinstance(schema, dict) else {}
            self._parts[id(schema)] = AnswerCodec(known, self._definitions)
        return self._parts[id(schema)]

    def _normalised_scalar(self, value: Any) -> Any:
        for member in self._members:
            for choice in _listed(member):
                # In Python, though not in JSON, `True == 1`.
                if choice == value and isinstance(choice, bool) == isinstance(value, bool):
                    return choice
        if isinstance(value, str):
            with contextlib.suppress(ValueError, ArithmeticError):
                if {"number", "string"} <= self.types:  # This is how a `Decimal` is described.
                    value = _number(value)
                elif any(member.get("format") == "date-time" for member in self._members):
                    value = _moment(value)
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def _member_for(self, value: Any) -> Schema:
        """Return the member of a union that a list or an object belongs to."""
        if isinstance(value, list):
            return next((member for member in self._members if member.get("type") == "array"), {})
        fitting = (m for m in self._members if "prefixItems" in m or _fits(value, m))
        maps = (m for m in self._members if m.get("type") == "object" and "properties" not in m)
        return next(fitting, None) or next(maps, {})

    def _alternatives(self, schema: object) -> list[Schema]:
        """Return the members of a union, with references followed."""
        if not isinstance(schema, dict):
            return []
        if "$ref" in schema:
            return self._alternatives(self._definitions.get(schema["$ref"].rpartition("/")[2]))
        if members := schema.get("anyOf") or schema.get("oneOf"):
            return [found for member in members for found in self._alternatives(member)]
        return [schema]


@lru_cache(maxsize=256)
def codec_of(schema: str | None) -> AnswerCodec:
    """Return the codec for a schema as it is stored, which is as JSON, or empty if unknown."""
    return AnswerCodec(json.loads(schema or "{}"))


def canonical_json(normalised: Any) -> str:
    """Return the key of a value that is already normalised, or of a part of such a value."""
    return encode(_with_sorted_keys(normalised)).decode()


def _with_sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_sorted_keys(value[name]) for name in sorted(value)}
    return [*map(_with_sorted_keys, value)] if isinstance(value, list) else value


def _listed(member: Schema) -> list[Any]:
    return [member["const"]] if "const" in member else member.get("enum", [])


def _scale(member: Schema) -> range:
    """The values of a whole number that has both bounds, such as a rating."""
    if member.get("type") != "integer" or not {"minimum", "maximum"} <= member.keys():
        return range(0)
    return range(int(member["minimum"]), int(member["maximum"]) + 1)[: _MAX_SCALE + 1]


def _number(text: str) -> float | str:
    """Read a `Decimal`'s text as a float, or as its shortest text if a float would lose digits."""
    exact = Decimal(text)
    if not exact.is_finite():
        return text
    if Decimal(repr(float(exact))) == exact:
        return float(exact)
    return str(exact.normalize(Context(prec=len(text))))


def _moment(text: str) -> str:
    moment = datetime.fromisoformat(text)
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat().replace("+00:00", "Z")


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
