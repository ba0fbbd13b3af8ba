"""Builds Python fragments for the templates. Text from the source enters only through `repr`."""

from typing import Any

from eitherway.apps.modgen._column_types import type_call
from eitherway.apps.modgen._module import Entity, Field, Module, Relation
from eitherway.apps.modgen._names import class_name

_PYTHON_TYPES = {
    "integer": "int",
    "decimal": "Decimal",
    "float": "float",
    "boolean": "bool",
    "date": "dt.date",
    "time": "dt.time",
    "datetime": "dt.datetime",
    "uuid": "UUID",
    "json": "Any",
    "binary": "bytes",
}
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


def model_type(field: Field) -> str:
    return _PYTHON_TYPES.get(field.type.kind, "str") + (" | None" if field.nullable else "")


def api_type(field: Field) -> str:
    """Returns the field's annotation in the API, with the column's limits."""
    kind = field.type
    match kind.kind:
        case "integer":
            return "Int64" if kind.size == 8 else "Int32"
        case "decimal" if kind.size:
            limits = f"max_digits={kind.size}, decimal_places={kind.scale or 0}"
            return f"Annotated[Decimal, Field({limits})]"
        case "string" if kind.size:
            return f"Annotated[str, Field(max_length={kind.size})]"
        case "choice":
            return f"Literal[{', '.join(map(repr, kind.choices))}]"
    return _PYTHON_TYPES.get(kind.kind, "str")


def key_type(field: Field) -> str:
    return "HexBytes" if field.type.kind == "binary" else api_type(field)


def column_arguments(field: Field, entity: Entity) -> str:
    name, arguments, options = type_call(field)
    args = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in options)]
    kind = "BIG_INTEGER" if name == "BigInteger" else f"sa.{name}({', '.join(args)})"
    if field.type.kind == "text" and field.type.named:
        kind = "AsText()"
    parts = [kind]
    if field.column != field.name:
        parts = [repr(field.column), kind, f"key={field.name!r}"]
    if field.name in entity.key:
        parts.append("primary_key=True")
        if field.filled != "serial" and field.type.kind == "integer":
            parts.append("autoincrement=False")
    now = "sa.func.current_date()" if field.type.kind == "date" else "sa.func.now()"
    namespace = f", {entity.namespace!r}" if entity.namespace else ""
    parts += {
        "next": [f"default=next_number({entity.table!r}, {field.column!r}{namespace})"],
        "now": [f"default={now}", f"onupdate={now}"] if field.touched else [f"default={now}"],
        "uuid": ["default=uuid4"],
        "computed": ["server_default=sa.FetchedValue()"],
    }.get(field.filled or "", [] if field.default is None else [f"default={field.default!r}"])
    if field.description:
        parts.append(f"doc={field.description!r}")
    return ", ".join(parts)


def foreign_key(relation: Relation, module: Module) -> str:
    target = module.entity(relation.target)
    table = ".".join(filter(None, [target.namespace, target.table]))
    columns = [f"{table}.{name}" for name in relation.target_fields]
    on_delete = f", ondelete={relation.on_delete!r}" if relation.on_delete else ""
    return f"sa.ForeignKeyConstraint({list(relation.fields)!r}, {columns!r}{on_delete})"


def relationship(relation: Relation, entity: Entity) -> str:
    """Declares a read-only relationship, so that two which share a column cannot conflict."""
    target = class_name(relation.target)
    local = ", ".join(f"{class_name(entity.name)}.{name}" for name in relation.fields)
    remote = ", ".join(f"{target}.{name}" for name in relation.target_fields)
    side = f", remote_side='[{remote}]'" if relation.target == entity.name else ""
    kind = target if entity.requires(relation) else f"{target} | None"
    return f"Mapped[{kind}] = relationship(foreign_keys='[{local}]'{side}, viewonly=True)"


def sample_row(entity: Entity) -> dict[str, Any]:
    """Returns a row that is valid once each entity that it depends on has a row."""
    related = entity.related_names
    fields = (field for field in entity.fields if field.is_editable)
    return {f.name: None if f.nullable and f.name in related else _sample_of(f)[0] for f in fields}


def sample_update(entity: Entity) -> dict[str, Any]:
    """Returns a new value for one field that reads back exactly as written, if there is one."""
    for field in entity.plain_fields:
        first, second = _sample_of(field)
        can_change = field.is_editable and field.name not in entity.key
        if can_change and first != second and not field.type.zoned:
            return {field.name: second}
    return {}


def _sample_of(field: Field) -> tuple[Any, Any]:
    choices = field.type.choices
    return (choices[0], choices[-1]) if choices else _SAMPLES.get(field.type.kind, ("a", "b"))
