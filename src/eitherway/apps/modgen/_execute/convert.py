"""Converts a schema to a module, with safe names, a key for every table and usable relations."""

from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from eitherway.apps.modgen import _names
from eitherway.apps.modgen._analyze.schema import Column, Reference, Schema, Table
from eitherway.apps.modgen._execute.carrying import with_constraints
from eitherway.apps.modgen._module import Entity, Field, Module, Relation, Type

_ADDED_KEY = "row_id"


@dataclass
class _Draft:
    table: Table
    name: str
    columns: dict[str, Column]
    key: list[str]
    references: list[Reference]
    field_names: dict[str, str]


def to_module(schema: Schema) -> tuple[Module, list[str]]:
    """Returns the module, and notes on how it differs from the schema, which is not modified."""
    notes, used = list(schema.notes), set[str]()
    kept = [table for table in schema.tables.values() if table.role in ("entity", "join")]
    drafts = {t.full_name: _draft(t, _names.entity_name(t.full_name, used), notes) for t in kept}
    _break_cycles(drafts, notes)
    for _ in range(2):  # A key may itself be a foreign key.
        for draft in drafts.values():
            _match_types(draft, drafts)
    tables: set[str] = set()
    entities = [_entity(draft, drafts, tables, notes) for draft in drafts.values()]
    entities = [
        with_constraints(entity, draft.table, tables, notes)
        for entity, draft in zip(entities, drafts.values(), strict=True)
    ]
    module = Module(
        format=2 if any(entity.checks or entity.indexes for entity in entities) else 1,
        name=_names.entity_name(schema.name or "module", set()).rstrip("_"),
        label=_names.label(schema.name or "module"),
        description=schema.description,
        entities=tuple(entities),
    )
    return module, notes


def _draft(table: Table, name: str, notes: list[str]) -> _Draft:
    """Chooses the table's key and field names, and how generated values are filled."""
    columns = {column.name: replace(column) for column in table.columns}
    by_columns = {tuple(ref.columns): ref for ref in reversed(table.references)}  # The first wins.
    references = list(reversed(by_columns.values()))
    foreign = list(dict.fromkeys(name for ref in references for name in ref.columns))
    not_null = (names for names in table.unique if not any(columns[n].nullable for n in names))
    key = table.key or next(not_null, foreign if table.role == "join" else [])
    if not key:
        added = _ADDED_KEY
        while table.column(added):
            added += "_"
        columns = {added: Column(added, Type(kind="integer", size=8), filled="serial"), **columns}
        key = [added]
        notes.append(f"{table.full_name} has no key, so it gets the column {added}.")
    for column in columns.values():
        is_counter = column.type.kind == "integer" and column.name not in foreign
        if column.name in key:
            column.nullable = False
        if [column.name] == key and is_counter:
            column.filled = "serial" if column.filled == "serial" else "next"
        elif column.filled == "serial":  # Only a single-column key auto-increments portably.
            column.filled = "next" if is_counter else None
        where = f"{table.full_name}.{column.name}"
        if column.filled == "computed":
            column.nullable = column.name not in key
            notes.append(f"{where} is computed by the database, and only read.")
        if column.default_sql:
            notes.append(
                f"{where} has its default only in a database that already has the table: "
                f"{column.default_sql[:200]}"
            )
        if column.type.named and column.type.kind != "choice":
            notes.append(f"{where} is a {column.type.named}, and is taken as text.")
    used: set[str] = set()
    field_names = {column: _names.field_name(column, used) for column in columns}
    return _Draft(table, name, columns, key, references, field_names)


def _break_cycles(drafts: dict[str, _Draft], notes: list[str]) -> None:
    """Breaks each cycle of required foreign keys, in which no row could be inserted first."""

    def required(draft: _Draft) -> list[Reference]:
        return [
            r for r in draft.references if not any(draft.columns[c].nullable for c in r.columns)
        ]

    while True:
        graph = {name: [ref.target for ref in required(draft)] for name, draft in drafts.items()}
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            target, name = error.args[1][:2]
        draft = drafts[name]
        reference = next(ref for ref in required(draft) if ref.target == target)
        if non_key := [column for column in reference.columns if column not in draft.key]:
            draft.columns[non_key[-1]].nullable, draft.columns[non_key[-1]].default = True, None
            notes.append(
                f"{name}.{non_key[-1]} is made optional, or no first row could be created."
            )
        else:
            draft.references.remove(reference)
            notes.append(
                f"The foreign key from {name} to {target} is left out, as it leads in a circle."
            )


def _match_types(draft: _Draft, drafts: dict[str, _Draft]) -> None:
    """Gives each foreign key column the type of the column that it refers to."""
    for reference in draft.references:
        for local, remote in zip(reference.columns, reference.target_columns, strict=True):
            column, wanted = draft.columns[local], drafts[reference.target].columns[remote].type
            if column.type != wanted:
                column.type, column.default = wanted, None


def _entity(draft: _Draft, drafts: dict[str, _Draft], tables: set[str], notes: list[str]) -> Entity:
    table, names = draft.table, draft.field_names
    stored_as, namespace = table.name, table.namespace
    # SQLite has no schemas to separate tables of one name, and SQLAlchemy splits names at dots.
    if stored_as.casefold() in tables or "." in f"{namespace}{stored_as}" or not stored_as:
        stored_as, namespace = draft.name, None
        notes.append(f"The table {table.full_name} is stored as {stored_as}.")
    tables.add(stored_as.casefold())
    used = set(names.values())
    unique = dict.fromkeys(
        tuple(names[c] for c in group) for group in table.unique if set(group) != set(draft.key)
    )
    return Entity(
        name=draft.name,
        table=stored_as,
        namespace=namespace,
        label=_names.label(table.full_name),
        description=table.comment,
        is_link=table.role == "join",
        key=tuple(names[column] for column in draft.key),
        key_is_added=not table.column(draft.key[0]),
        unique=tuple(unique),
        fields=tuple(_field(column, names[column.name]) for column in draft.columns.values()),
        relations=tuple(_relation(r, draft, drafts[r.target], used) for r in draft.references),
    )


def _field(column: Column, name: str) -> Field:
    is_time = column.type.kind in ("datetime", "date")
    fits = {"now": is_time, "uuid": column.type.kind == "uuid"}.get(column.filled or "", True)
    touched = column.touched and is_time
    return Field(
        name=name,
        column=column.name,
        label=_names.label(column.name),
        type=column.type,
        nullable=column.nullable,
        default=column.default,
        has_database_default=bool(column.default_sql),
        filled="now" if touched else column.filled if fits else None,
        touched=touched,
        description=column.comment,
    )


def _relation(reference: Reference, draft: _Draft, target: _Draft, used: set[str]) -> Relation:
    source_name = reference.columns[0] if len(reference.columns) == 1 else target.table.name
    label = _names.label(source_name).removesuffix(" id")
    name = _names.snake(label) or target.name
    fields = tuple(draft.field_names[column] for column in reference.columns)
    nullable = all(draft.columns[column].nullable for column in reference.columns)
    set_null: Literal["SET NULL"] | None = "SET NULL" if reference.on_delete and nullable else None
    return Relation(
        name=_names.field_name(f"{name}_row" if name in used else name, used),
        label=label,
        fields=fields,
        target=target.name,
        target_fields=tuple(target.field_names[column] for column in reference.target_columns),
        on_delete="CASCADE" if reference.on_delete == "CASCADE" else set_null,
    )
