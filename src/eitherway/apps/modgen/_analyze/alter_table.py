"""Applies one action of an ALTER TABLE to the schema."""

from collections.abc import Callable

from eitherway.apps.modgen._analyze.definitions import add_definition, set_default
from eitherway.apps.modgen._analyze.schema import Column, Reference, Schema, Table
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    full_name,
    identifier,
    pattern,
    qualified,
)
from eitherway.apps.modgen._analyze.types import type_of

_IGNORED = pattern(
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


def alter(schema: Schema, table: Callable[[], Table], action: str) -> None:
    """Applies the action, or raises `ValueError`. `table` is lazy, as dumps alter views too."""
    dialect = schema.dialect

    def column(name: str) -> Column:
        if existing := table().column(identifier(name, dialect)):
            return existing
        raise ValueError(f"The column {name[:60]} is not defined earlier.")

    if _IGNORED.match(action):
        return
    if match := _ADD.fullmatch(action):
        add_definition(schema, table(), match[1])
    elif match := _ATTACH.fullmatch(action):
        if partition := schema.table(full_name(match[1], dialect)):
            partition.role = "partition"
    elif match := _DROP.fullmatch(action):
        table().columns.remove(column(match[1]))
    elif match := _RENAME_TABLE.fullmatch(action):
        _rename_table(schema, table(), qualified(match[1], dialect)[1])
    elif match := _RENAME.fullmatch(action):
        _rename_column(schema, table(), column(match[1]), identifier(match[2], dialect))
    elif match := _CHANGE.fullmatch(action):
        _rename_column(schema, table(), column(match[1]), identifier(match[3], dialect))
        add_definition(schema, table(), match[2])
    elif match := _COLUMN.fullmatch(action):
        _change_column(schema, column(match[1]), match[2])
    else:
        raise ValueError(f"{action[:40]!r} is not understood.")


def _change_column(schema: Schema, column: Column, change: str) -> None:
    words = change.upper().split()
    if match := _DEFAULT.fullmatch(change):
        set_default(column, match[1], schema.dialect)
    elif match := _TYPE.fullmatch(change):
        column.type = type_of(match[1], schema.types)
    elif words[:2] == ["ADD", "GENERATED"]:
        column.filled = "serial"
    elif words[1:] == ["NOT", "NULL"]:
        column.nullable = words[0] == "DROP"
    elif words == ["DROP", "DEFAULT"]:
        column.default = column.filled = None


def _rename_table(schema: Schema, table: Table, name: str) -> None:
    references = _references_to(table, schema)
    del schema.tables[table.full_name]
    table.name = name
    schema.tables[table.full_name] = table
    for reference in references:
        reference.target = table.full_name


def _rename_column(schema: Schema, table: Table, column: Column, name: str) -> None:
    lists = [table.key, *table.unique, *(reference.columns for reference in table.references)]
    lists += [reference.target_columns for reference in _references_to(table, schema)]
    for names in lists:
        names[:] = [name if old == column.name else old for old in names]
    column.name = name


def _references_to(table: Table, schema: Schema) -> list[Reference]:
    return [
        reference
        for other in schema.tables.values()
        for reference in other.references
        if schema.table(reference.target, other) is table
    ]
