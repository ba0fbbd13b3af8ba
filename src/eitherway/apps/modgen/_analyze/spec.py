"""Reads a short YAML spec."""

import re
from difflib import get_close_matches
from typing import Any

import yaml

from eitherway.apps.modgen._analyze.definitions import typed_default
from eitherway.apps.modgen._analyze.schema import Column, Feature, Reference, Schema, Table
from eitherway.apps.modgen._analyze.types import type_of
from eitherway.apps.modgen._module import Type
from eitherway.plugin import Problem

MAX_SPEC_CHARS = 2**20

_FEATURES = {"workflows": "workflow", "integrations": "integration", "realtime": "realtime"}
_TOP_LEVEL_KEYS = ("name", "description", "entities", *_FEATURES)
_FLAGS = ("required", "unique", "key", "optional")
_OPTIONS = ("type", "choices", "values", "references", "default", "description", *_FLAGS)
_FALSE_WORDS = ("", "false", "no", "off", "null", "~")
_FLAG = re.compile(rf"\b({'|'.join(_FLAGS)})\b")
_REFERENCE = re.compile(r"^(?:->|ref(?:erences)?\b)\s*\(?([^()]+)\)?$")
_TYPES = {"money": Type(kind="decimal", size=12, scale=2)}
_ID = Type(kind="integer", size=4)


def read_spec(name: str, text: str) -> Schema:
    try:
        spec = yaml.load(text, yaml.BaseLoader)  # All strings, so a field `on` is not a boolean.
    except (yaml.YAMLError, RecursionError) as error:
        raise Problem(f"The spec is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(spec, dict):
        raise Problem("A spec must be a mapping, with its tables under `entities`.")
    spec = {re.sub("real[_-]time", "realtime", key): value for key, value in spec.items()}
    if unknown := [key for key in spec if key not in _TOP_LEVEL_KEYS]:
        near = get_close_matches(unknown[0], _TOP_LEVEL_KEYS, n=1) or _TOP_LEVEL_KEYS
        raise Problem(f"A spec has no key {unknown[0]!r}. Use {' or '.join(near)}.")
    schema = Schema(_text(spec, "name") or name, "spec", description=_text(spec, "description"))
    entities = _as_mapping(spec.get("entities") or {}, "entities")
    schema.tables = {entity: Table(entity) for entity in entities}
    for entity, body in entities.items():
        is_wrapped = isinstance(body, dict) and isinstance(body.get("fields"), dict | list)
        fields = body["fields"] if is_wrapped else body
        for field, declared in _as_mapping(fields or {}, entity).items():
            _add_field(schema, schema.tables[entity], field, declared)
        _add_key(schema.tables[entity])
    for key, kind in _FEATURES.items():
        schema.features += _features(kind, spec.get(key, ""))
    return schema


def _text(mapping: dict[str, Any], key: str) -> str:
    if not isinstance(value := mapping.get(key, ""), str):
        raise Problem(f"In a spec, {key} must be plain text.")
    return value


def _as_mapping(items: Any, where: str) -> dict[str, Any]:
    """Makes a mapping from a list of names, `name: ...` pairs or items with a `name`."""
    if isinstance(items, dict):
        return items
    if not isinstance(items, list) or any(isinstance(item, list) for item in items):
        raise Problem(f"{where} must be a mapping or a list.")
    named: dict[str, Any] = {}
    for item in items:
        if isinstance(item, str):
            named[item] = ""
        elif "name" in item and (len(item) > 1 or where == "entities"):
            named[_text(item, "name")] = {k: v for k, v in item.items() if k != "name"}
        else:
            named |= item
    return named


def _add_field(schema: Schema, table: Table, name: str, declared: Any) -> None:
    """Adds a field written as a type, an entity's name, a list of choices or a mapping."""
    options = dict(declared) if isinstance(declared, dict) else {"type": declared}
    where, type_name = f"{table.name}.{name}", options.get("type") or options.get("choices") or ""
    if unknown := [option for option in options if option not in _OPTIONS]:
        raise Problem(f"{where} has no option {unknown[0]!r}. Use: {', '.join(_OPTIONS)}.")
    if isinstance(type_name, str):
        type_name, has_default, default = type_name.partition(" default ")
        options |= {"default": default.strip()} if has_default else {}
        options |= dict.fromkeys(_FLAG.findall(type_name), "true")
        type_name = _FLAG.sub("", type_name).strip(" ,")
        type_name = _text(options, "references") or _REFERENCE.sub(r"\1", type_name) or "string"
    flags = {flag for flag in _FLAGS if str(options.get(flag, "")).lower() not in _FALSE_WORDS}

    may_be_entity = "references" in options or not _is_type(type_name)
    if isinstance(choices := options.get("choices") or options.get("values") or type_name, list):
        if not (choices and all(isinstance(c, str) for c in choices)):
            raise Problem(f"{where}: its choices must be a list of words.")
        if len(choices) == 1 and (other := schema.table(choices[0])):
            return _add_join(schema, table, name, other)
        column = Column(name, Type(kind="choice", choices=tuple(dict.fromkeys(choices))))
    elif may_be_entity and (other := schema.table(str(type_name))):
        column = Column(name if name.endswith("_id") else f"{name}_id", _ID)
        table.references.append(Reference([column.name], other.name, []))
    elif _is_type(type_name):
        column = Column(name, type_of(type_name, _TYPES))
    else:
        raise Problem(
            f"{where}: {type_name!r} is neither an entity nor a type. Use string, text, integer, "
            "decimal, float, boolean, date, time, datetime, uuid, json or a list."
        )
    column.nullable = "required" not in flags
    if (default := _text(options, "default")) == "now" and column.type.kind in ("date", "datetime"):
        column.filled = "now"
    elif default:
        column.default = typed_default(default, column.type)
        if column.default is None:
            schema.notes.append(f"The default of {where}, {default!r}, is left out.")
    table.columns.append(column)
    if "key" in flags:
        table.key.append(column.name)
    if "unique" in flags:
        table.unique.append([column.name])
    return None


def _is_type(type_name: Any) -> bool:
    return isinstance(type_name, str) and not type_of(type_name, _TYPES).named


def _add_join(schema: Schema, table: Table, name: str, other: Table) -> None:
    """Adds the join table for a many-to-many field, such as `tags: [tag]`."""
    ends = {f"{table.name}_id": table, f"{name if other is table else other.name}_id": other}
    schema.tables[f"{table.name}_{name}"] = Table(
        f"{table.name}_{name}",
        columns=[Column(column, _ID, nullable=False) for column in ends],
        key=list(ends),
        references=[Reference([column], end.name, [], "CASCADE") for column, end in ends.items()],
    )


def _add_key(table: Table) -> None:
    if not table.key:
        if not table.column("id"):
            table.columns.insert(0, Column("id", _ID, nullable=False, filled="serial"))
        table.key = ["id"]


def _features(kind: str, declared: Any) -> list[Feature]:
    if isinstance(declared, str):
        name = "real-time updates" if declared.lower() in ("true", "yes", "on") else declared
        is_off = declared.lower() in _FALSE_WORDS
        return [] if is_off else [Feature(kind, name, None, f"{kind}: {declared}")]
    items = declared
    if isinstance(declared, dict):
        items = [{name: body} for name, body in declared.items()]
    return [
        Feature(kind, _name_of(item, kind), None, yaml.safe_dump([item], allow_unicode=True))
        for item in items
    ]


def _name_of(item: Any, kind: str) -> str:
    name = item.get("name") or next(iter(item), kind) if isinstance(item, dict) else item
    return name if isinstance(name, str) else kind
