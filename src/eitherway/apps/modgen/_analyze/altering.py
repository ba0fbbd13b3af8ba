"""One action of an ALTER TABLE."""

from collections.abc import Callable, Mapping

from eitherway.apps.modgen._analyze.definitions import add_definition, set_default
from eitherway.apps.modgen._analyze.schema import Column, Dialect, Reference, Schema, Table
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    full_name,
    identifier,
    pattern,
    qualified,
)
from eitherway.apps.modgen._analyze.types import type_of
from eitherway.apps.modgen._module import Type

_NO_CHANGE = pattern(
    r"(OWNER TO|ENABLE|DISABLE|(NO )?FORCE|REPLICA|CLUSTER|SET|RESET|VALIDATE|AUTO_INCREMENT|"
    r"ENGINE|(DEFAULT )?(CHARACTER SET|CHARSET|COLLATE)|CONVERT|COMMENT|ALGORITHM|LOCK|"
    r"(DROP|RENAME|ALTER) (CONSTRAINT|INDEX|KEY|FOREIGN KEY|PRIMARY KEY|CHECK))\b"
)
_ADD = pattern(r"(?:ADD|MODIFY) (?:COLUMN )?(?:IF NOT EXISTS )?(.*)")
_ATTACH = pattern(rf"ATTACH PARTITION ({NAME}).*")
_DROP = pattern(rf"DROP (?:COLUMN )?(?:IF EXISTS )?({IDENTIFIER})(?: CASCADE| RESTRICT)?")
_RENAME_TABLE = pattern(rf"RENAME (?:TO|AS) ({NAME})")
_RENAME = pattern(rf"RENAME (?:COLUMN )?({IDENTIFIER}) TO ({IDENTIFIER})")
_CHANGE = pattern(rf"CHANGE (?:COLUMN )?({IDENTIFIER}) (({IDENTIFIER}).*)")
_COLUMN = pattern(rf"ALTER (?:COLUMN )?({IDENTIFIER}) (.*)")
_DEFAULT = pattern("SET DEFAULT (.*)")
_TYPE = pattern("(?:SET DATA )?TYPE (.*?)(?: (?:USING|COLLATE) .*)?")


def alter(
    schema: Schema,
    table: Callable[[], Table],
    action: str,
    dialect: Dialect,
    types: Mapping[str, Type],
) -> None:
    """Raises `ValueError`. A dump also sets a view's owner this way, so `table` is found late."""

    def column(name: str) -> Column:
        if existing := table().column(identifier(name, dialect)):
            return existing
        raise ValueError(f"There is no column {name[:60]} before it.")

    if _NO_CHANGE.match(action):
        return
    if found := _ADD.fullmatch(action):
        add_definition(table(), found[1], dialect, types)
    elif found := _ATTACH.fullmatch(action):
        if partition := schema.table(full_name(found[1], dialect)):
            partition.role = "partition"
    elif found := _DROP.fullmatch(action):
        table().columns.remove(column(found[1]))
    elif found := _RENAME_TABLE.fullmatch(action):
        _rename_table(schema, table(), qualified(found[1], dialect)[1])
    elif found := _RENAME.fullmatch(action):
        _rename_column(schema, table(), column(found[1]), identifier(found[2], dialect))
    elif found := _CHANGE.fullmatch(action):
        _rename_column(schema, table(), column(found[1]), identifier(found[3], dialect))
        add_definition(table(), found[2], dialect, types)
    elif found := _COLUMN.fullmatch(action):
        _change_column(column(found[1]), found[2], dialect, types)
    else:
        raise ValueError(f"{action[:40]!r} is not understood.")


def _change_column(
    column: Column, change: str, dialect: Dialect, types: Mapping[str, Type]
) -> None:
    words = change.upper().split()
    if found := _DEFAULT.fullmatch(change):
        set_default(column, found[1], dialect)
    elif found := _TYPE.fullmatch(change):
        column.type = type_of(found[1], types)
    elif words[:2] == ["ADD", "GENERATED"]:
        column.filled = "serial"
    elif words[1:] == ["NOT", "NULL"]:
        column.nullable = words[0] == "DROP"
    elif words == ["DROP", "DEFAULT"]:
        column.default = column.filled = None


def _rename_table(schema: Schema, table: Table, name: str) -> None:
    pointing = _pointing_at(table, schema)
    del schema.tables[table.full_name]
    table.name = name
    schema.tables[table.full_name] = table
    for reference in pointing:
        reference.target = table.full_name


def _rename_column(schema: Schema, table: Table, column: Column, name: str) -> None:
    lists = [table.key, *table.unique, *(reference.columns for reference in table.references)]
    lists += [reference.target_columns for reference in _pointing_at(table, schema)]
    for names in lists:
        names[:] = [name if one == column.name else one for one in names]
    column.name = name


def _pointing_at(table: Table, schema: Schema) -> list[Reference]:
    return [
        reference
        for other in schema.tables.values()
        for reference in other.references
        if schema.table(reference.target, other) is table
    ]
