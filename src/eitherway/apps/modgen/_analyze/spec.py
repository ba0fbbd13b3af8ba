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

LONGEST_SPEC = 2**20

_FEATURES = {"workflows": "workflow", "integrations": "integration", "realtime": "realtime"}
_TOP = ("name", "description", "entities", *_FEATURES)
_FLAGS = ("required", "unique", "key", "optional")
_NO = ("", "false", "no", "off", "null", "~")
_LINK = re.compile(r"(?:->|ref(?:erences)?\b)\s*\(?([^()]+)\)?")
_ID = Type(kind="integer", size=4)


def read_spec(name: str, text: str) -> Schema:
    try:
        spec = yaml.load(text, yaml.BaseLoader)  # All is text, so a field named `on` is no boolean.
    except (yaml.YAMLError, RecursionError) as error:
        raise Problem(f"The spec is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(spec, dict):
        raise Problem("A spec is a mapping, with its tables under `entities`.")
    spec = {
        key.replace("real_time", "realtime").replace("real-time", "realtime"): v
        for key, v in spec.items()
    }
    for key in spec.keys() - _TOP:
        near = get_close_matches(key, _TOP, n=1) or _TOP
        raise Problem(f"A spec has no {key!r}. Use {' or '.join(near)}.")
    schema = Schema(_text(spec, "name") or name, "spec", description=_text(spec, "description"))
    entities = _named(spec.get("entities") or {}, "entities")
    schema.tables = {entity: Table(entity) for entity in entities}
    for entity, body in entities.items():
        is_wrapped = isinstance(body, dict) and isinstance(body.get("fields"), dict | list)
        for field, declared in _named(
            (body["fields"] if is_wrapped else body) or {}, entity
        ).items():
            _add_field(schema, schema.tables[entity], field, declared)
        _add_key(schema.tables[entity])
    for key, kind in _FEATURES.items():
        schema.features += _features(kind, spec.get(key, ""))
    return schema


def _text(mapping: dict[str, Any], key: str) -> str:
    if not isinstance(value := mapping.get(key, ""), str):
        raise Problem(f"In a spec, {key} is plain text.")
    return value


def _named(items: Any, where: str) -> dict[str, Any]:
    """A mapping, or a list of names, of `name: ...` pairs or of things that have a `name`."""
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
    where, options = f"{table.name}.{name}", declared if isinstance(declared, dict) else {}
    choices = (
        declared if isinstance(declared, list) else options.get("choices") or options.get("values")
    )
    words = declared if isinstance(declared, str) else _text(options, "type")
    flags = {
        f
        for f in _FLAGS
        if re.search(rf"\b{f}\b", words) or str(options.get(f, "")).lower() not in _NO
    }
    written = re.sub(rf"\b({'|'.join(_FLAGS)})\b", "", words).strip(" ,") or "string"
    link = _LINK.fullmatch(written)
    target = (
        _text(options, "references") or _text(options, "ref") or (link[1].strip() if link else "")
    )
    if isinstance(choices, list) and choices and all(isinstance(one, str) for one in choices):
        kind = Type(kind="choice", choices=tuple(dict.fromkeys(choices)))
    elif not target and not (kind := type_of(written.replace("money", "decimal(12,2)"), {})).named:
        pass
    elif other := schema.table(target or written):
        name, kind = name if name.endswith("_id") else f"{name}_id", _ID
        table.references.append(Reference([name], other.name, []))
    else:
        raise Problem(
            f"{where}: {target or written!r} is neither an entity nor a type. Use string, text, "
            "integer, decimal, float, boolean, date, time, datetime, uuid, json or a list."
        )
    default = typed_default(_text(options, "default"), kind) if "default" in options else None
    table.columns.append(Column(name, kind, "required" not in flags, default))
    table.key += [name] * ("key" in flags)
    table.unique += [[name]] * ("unique" in flags)


def _add_key(table: Table) -> None:
    if not table.key:
        if not table.column("id"):
            table.columns.insert(0, Column("id", _ID, nullable=False, filled="serial"))
        table.key = ["id"]


def _features(kind: str, declared: Any) -> list[Feature]:
    if isinstance(declared, str):
        name = "real-time updates" if declared.lower() in ("true", "yes", "on") else declared
        return [] if declared.lower() in _NO else [Feature(kind, name, None, f"{kind}: {declared}")]
    items = (
        [{name: body} for name, body in declared.items()]
        if isinstance(declared, dict)
        else declared
    )
    return [
        Feature(kind, _name_of(item, kind), None, yaml.safe_dump([item], allow_unicode=True))
        for item in items
    ]


def _name_of(item: Any, kind: str) -> str:
    name = item.get("name") or next(iter(item), kind) if isinstance(item, dict) else item
    return name if isinstance(name, str) else kind
