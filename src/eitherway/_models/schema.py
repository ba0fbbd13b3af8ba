"""An answer's JSON schema, in the dialect that each server can enforce.

A dialect only ever loosens the schema. The prompt shows the model all of it, and the answer is
validated here whatever the server promised.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eitherway._base.jsonable import encode

Json = dict[str, Any]

WRAPPER_KEY = "value"
"""Servers want an object at the root, so any other answer travels as `{"value": ...}`."""

_STRUCTURE = frozenset({"type", "enum", "const", "$ref", "description", "required"})
_KEYWORDS = frozenset({"properties", "required", "additionalProperties", "$defs", "$schema"})
_BOUNDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"})
_SIZES = frozenset({"minItems", "maxItems"})
_LENGTHS = frozenset({"minLength", "maxLength"})
_FORMATS = frozenset({"date", "time", "date-time", "duration", "uuid", "email"})
# llama.cpp unrolls repetitions into its grammar, and answers 500 to a long one.
_MAX_REPETITION = 1000


@dataclass(frozen=True)
class Schema:
    whole: Json
    wrapped: bool

    @classmethod
    def of(cls, schema: Json) -> "Schema":
        """From pydantic's schema of the answer's type."""
        root = dict(schema)
        definitions = root.pop("$defs", {})
        if "$ref" in root:  # A recursive model.
            root = definitions[root["$ref"].rpartition("/")[2]]
        wrapped = root.get("type") != "object"
        if wrapped:
            root = {"type": "object", "properties": {WRAPPER_KEY: root}, "required": [WRAPPER_KEY]}
        return cls({**root, "$defs": definitions} if definitions else root, wrapped)

    @cached_property
    def instructions(self) -> str:
        """Most servers do not show the schema to the model, so the prompt does."""
        text = (
            f"Reply with only a JSON object that fits this schema:\n{encode(self.whole).decode()}"
        )
        members = self.whole["properties"][WRAPPER_KEY].get("anyOf", ()) if self.wrapped else ()
        if {"type": "null"} in members:
            text += f"\nIf there is no answer, make {WRAPPER_KEY} null. Do not invent one."
        return text

    @cached_property
    def choices(self) -> list[str | float]:
        """Every string, number and bool that a `Literal` or an enum in it allows."""
        values = (v for node in _nodes(self.whole) for v in node.get("enum", [node.get("const")]))
        return [*{repr(v): v for v in values if isinstance(v, str | int | float)}.values()]

    @cached_property
    def is_free_text(self) -> bool:
        if not self.wrapped:
            return False
        node = self.whole["properties"][WRAPPER_KEY]
        members = [one for one in node.get("anyOf", [node]) if one.get("type") != "null"]
        return all(
            one.get("type") == "string" and one.keys().isdisjoint({"enum", "const", "format"})
            for one in members
        )

    def is_echoed_by(self, data: Json) -> bool:
        """Whether an object is this schema or one of its definitions, not an instance of it."""
        if data.get("type") != "object" and not isinstance(data.get("properties"), dict):
            return False
        nodes = self.whole, *self.whole.get("$defs", {}).values()
        if data.get("type") == "object" and self.fields:  # It may be a shortened echo.
            names = {name for node in nodes for name in node.get("properties", ())}
            echoed = data.get("properties")
            if (data.keys() & _KEYWORDS) - names or (
                isinstance(echoed, dict) and "type" in echoed and echoed.keys() <= names
            ):
                return True
        for node in nodes:
            if not (fields := node.get("properties")):
                continue
            is_titled_alike = "title" in node and data.get("title") == node["title"]
            has_stray_keyword = any(
                key in data and key not in fields for key in ("type", "properties")
            )
            if data.get("properties") == fields or (is_titled_alike and has_stray_keyword):
                return True
        return False

    def resolved(self, node: Json) -> Json:
        found: Json = (
            self.whole["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        )
        return found

    @cached_property
    def fields(self) -> frozenset[str]:
        """The keys of the root object. Empty if it is a map, which may have any."""
        is_map = self.whole.get("additionalProperties")
        return frozenset(() if is_map else self.whole.get("properties", ()))

    @cached_property
    def is_closed(self) -> bool:
        """Whether strict modes can express it: it has no map, tuple or `Any`."""
        return all(map(_is_closed, _nodes(self.whole)))

    @cached_property
    def may_hold_floats(self) -> bool:
        return not self.is_closed or any(n.get("type") == "number" for n in _nodes(self.whole))

    @cached_property
    def for_openai(self) -> Json:
        return _narrow(self.whole, _BOUNDS | _SIZES, require_all=self.is_closed)

    @cached_property
    def for_anthropic(self) -> Json | None:
        """None where Anthropic would refuse the schema, or empty a map without saying so."""
        if not self.is_closed or self._is_recursive():
            return None
        return _narrow(self.whole, frozenset(), require_all=True)

    @cached_property
    def for_grammar(self) -> Json:
        return _narrow(self.whole, _BOUNDS | _SIZES | _LENGTHS, require_all=False)

    def _is_recursive(self) -> bool:
        uses = {
            name: {node["$ref"].rpartition("/")[2] for node in _nodes(body) if "$ref" in node}
            for name, body in self.whole.get("$defs", {}).items()
        }
        while leaves := [name for name, used in uses.items() if used.isdisjoint(uses)]:
            for name in leaves:
                del uses[name]
        return bool(uses)


def _nodes(node: Json) -> list[Json]:
    """This schema and every schema inside it."""
    children = [
        *node.get("properties", {}).values(),
        *node.get("$defs", {}).values(),
        *(child for key in ("anyOf", "oneOf", "prefixItems") for child in node.get(key, ())),
        *(node.get(key) for key in ("items", "additionalProperties")),
    ]
    return [node, *(n for child in children if isinstance(child, dict) for n in _nodes(child))]


def _is_closed(node: Json) -> bool:
    match node.get("type"):
        case "object":
            return "properties" in node and not node.get("additionalProperties")
        case "array":
            return isinstance(node.get("items"), dict) and "prefixItems" not in node
        case None:
            return not node.keys().isdisjoint({"$ref", "anyOf", "oneOf", "enum", "const"})
        case _:
            return True


def _narrow(node: Json, limits: frozenset[str], *, require_all: bool) -> Json:
    """Keep the structure and the given limits, and close every object that has fields."""

    def narrow(child: Any) -> Any:
        return child if isinstance(child, bool) else _narrow(child, limits, require_all=require_all)

    if "$ref" in node:
        return {"$ref": node["$ref"]}  # Strict modes allow nothing beside it.
    kept: Json = {}
    for key, value in node.items():
        if key in ("properties", "$defs"):
            kept[key] = {name: narrow(child) for name, child in value.items()}
        elif key in ("anyOf", "oneOf", "prefixItems"):
            kept["anyOf" if key == "oneOf" else key] = [narrow(child) for child in value]
        elif key in ("items", "additionalProperties"):
            kept[key] = narrow(value)
        elif (
            key in _STRUCTURE
            or (key in limits and (key in _BOUNDS or value <= _MAX_REPETITION))
            or (key == "format" and value in _FORMATS)
        ):
            kept[key] = value
    if "properties" in kept:
        kept.setdefault("additionalProperties", False)
        if require_all:
            kept["required"] = list(kept["properties"])
    return kept
