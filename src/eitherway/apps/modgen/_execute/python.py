"""Pieces of Python for the templates. The source's own text gets in only through `repr`."""

from typing import Any

from eitherway.apps.modgen._column_types import type_call
from eitherway.apps.modgen._module import Entity, Field, Module, Relation
from eitherway.apps.modgen._names import class_name

_PYTHON = {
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
# Every key of a kind has the same value, so that the samples' foreign keys all hold.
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
    return _PYTHON.get(field.type.kind, "str") + " | None" * field.nullable


def api_type(field: Field) -> str:
    """With the limits that the column has."""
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
    return _PYTHON.get(kind.kind, "str")


def key_type(field: Field) -> str:
    return "HexBytes" if field.type.kind == "binary" else api_type(field)


def column_arguments(field: Field, entity: Entity) -> str:
    name, arguments, options = type_call(field)
    written = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in options)]
    kind = "BIG_INTEGER" if name == "BigInteger" else f"sa.{name}({', '.join(written)})"
    if field.type.kind == "text" and field.type.named:
        kind = "AsText()"
    parts = (
        [kind] if field.column == field.name else [repr(field.column), kind, f"key={field.name!r}"]
    )
    if field.name in entity.key:
        parts += ["primary_key=True"] + ["autoincrement=False"] * (
            field.filled != "serial" and field.type.kind == "integer"
        )
    now = "sa.func.current_date()" if field.type.kind == "date" else "sa.func.now()"
    table = f"{entity.table!r}, {field.column!r}" + f", {entity.namespace!r}" * bool(
        entity.namespace
    )
    parts += {
        "next": [f"default=next_number({table})"],
        "now": [f"default={now}"] + [f"onupdate={now}"] * field.touched,
        "uuid": ["default=uuid4"],
        "computed": ["server_default=sa.FetchedValue()"],
    }.get(field.filled or "", [f"default={field.default!r}"] * (field.default is not None))
    return ", ".join(parts + [f"doc={field.description!r}"] * bool(field.description))


def foreign_key(relation: Relation, module: Module) -> str:
    target = module.entity(relation.target)
    table = ".".join(filter(None, [target.namespace, target.table]))
    columns = [f"{table}.{name}" for name in relation.target_fields]
    deleting = f", ondelete={relation.on_delete!r}" * bool(relation.on_delete)
    return f"sa.ForeignKeyConstraint({list(relation.fields)!r}, {columns!r}{deleting})"


def relationship(relation: Relation, entity: Entity) -> str:
    """Read only, so that relations which share a column cannot fight over it."""
    target = class_name(relation.target)
    own = ", ".join(f"{class_name(entity.name)}.{name}" for name in relation.fields)
    remote = ", ".join(f"{target}.{name}" for name in relation.target_fields)
    side = f", remote_side='[{remote}]'" * (relation.target == entity.name)
    kind = target + " | None" * (not entity.needs(relation))
    return f"Mapped[{kind}] = relationship(foreign_keys='[{own}]'{side}, viewonly=True)"


def sample(entity: Entity) -> dict[str, Any]:
    """A row that is valid once one of each entity that it needs is there."""
    loose = entity.related_names
    fields = (field for field in entity.fields if field.is_editable)
    return {f.name: None if f.nullable and f.name in loose else _sample_of(f)[0] for f in fields}


def change(entity: Entity) -> dict[str, Any]:
    """One field's new value, where the entity has one that reads back just as it was written."""
    for field in entity.plain_fields:
        first, second = _sample_of(field)
        if (
            field.is_editable
            and field.name not in entity.key
            and first != second
            and not field.type.zoned
        ):
            return {field.name: second}
    return {}


def _sample_of(field: Field) -> tuple[Any, Any]:
    choices = field.type.choices
    return (choices[0], choices[-1]) if choices else _SAMPLES.get(field.type.kind, ("a", "b"))
