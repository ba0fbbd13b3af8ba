"""Carries a table's checks and indexes over to its entity, with a note for each that cannot be."""

from collections.abc import Callable

from sqlglot import exp

from eitherway.apps.modgen import _conditions, _names
from eitherway.apps.modgen._analyze import schema
from eitherway.apps.modgen._module import Check, Entity, Field, Index


def with_constraints(
    entity: Entity, table: schema.Table, used: set[str], notes: list[str]
) -> Entity:
    """`used` has the names taken so far. Most databases keep one list for tables and indexes."""
    fields = {field.column: field for field in entity.fields}

    def field_of(name: str) -> Field | None:
        return fields[column.name] if (column := table.column(name)) else None

    checks, indexes = [], []
    for check in table.checks:
        if condition := _condition(check, field_of):
            checks.append(Check(name=_names.constraint_name(check.name, used), condition=condition))
        else:
            notes.append(
                f"The check constraint {check.name} of {table.full_name} is left out, as it may "
                f"not mean the same in another database: {check.source[:200]}"
            )
    for index in table.indexes:
        indexed = [field for field in map(field_of, index.columns) if field]
        is_whole = len(indexed) == len(index.columns)
        if index.is_plain and is_whole and all(field.type.kind != "json" for field in indexed):
            names = tuple(dict.fromkeys(field.name for field in indexed))
            indexes.append(Index(name=_names.constraint_name(index.name, used), fields=names))
        else:
            notes.append(
                f"The index {index.name} of {table.full_name} is left out, as it is partial, on "
                "an expression or of a special kind."
            )
    return entity.model_copy(update={"checks": tuple(checks), "indexes": tuple(indexes)})


def _condition(check: schema.Check, field_of: Callable[[str], Field | None]) -> str | None:
    if not check.condition:
        return None
    has_numbers = any(not one.is_string for one in check.condition.find_all(exp.Literal))

    def name_of(column: str) -> str | None:
        """None for a field that the module stores as another type than the source does."""
        if not (field := field_of(column)) or field.type.kind in ("json", "binary"):
            return None
        is_text_now = field.type.kind == "text" and field.type.named
        return None if is_text_now or (field.type.kind == "boolean" and has_numbers) else field.name

    return _conditions.portable(check.condition, name_of)
