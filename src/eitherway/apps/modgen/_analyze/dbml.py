"""Reads DBML, the language of dbdiagram.io."""

from typing import Any

from pydbml import PyDBML, exceptions
from pydbml.classes import Expression
from pyparsing import ParseBaseException

from eitherway.apps.modgen._analyze import constraints
from eitherway.apps.modgen._analyze.definitions import set_default, typed_default
from eitherway.apps.modgen._analyze.schema import Column, Reference, Schema, Table
from eitherway.apps.modgen._analyze.syntax import parse
from eitherway.apps.modgen._analyze.types import type_of
from eitherway.apps.modgen._module import Type
from eitherway.plugin import Problem

# PyDBML's errors have no base class of their own.
_ERRORS: tuple[type[Exception], ...] = (
    *(one for one in vars(exceptions).values() if isinstance(one, type)),
    SyntaxError,
    RecursionError,
)


def read_dbml(name: str, text: str) -> Schema:
    try:
        database = PyDBML.parse(text + "\n")
    except ParseBaseException as error:
        raise Problem(
            f"The DBML on line {error.lineno} is not understood: {error.line.strip()[:80]!r}. "
            "Correct it, or export the diagram as SQL."
        ) from None
    except _ERRORS as error:
        raise Problem(f"The DBML is not valid: {error}") from None
    schema = Schema(name, "dbml")
    tables = {id(declared): _table(declared) for declared in database.tables}
    schema.tables = {table.full_name: table for table in tables.values()}
    for reference in database.refs:
        left = tables[id(reference.table1)], [column.name for column in reference.col1]
        right = tables[id(reference.table2)], [column.name for column in reference.col2]
        if reference.type == "<>":
            join = _join_table(left, right)
            schema.tables[join.full_name] = join
            continue
        # Of a one-to-one, the second side holds the foreign key, unless it is written in a column.
        is_left = reference.type == ">" or (reference.type == "-" and reference.inline)
        (table, columns), (target, key) = (left, right) if is_left else (right, left)
        action = (reference.on_delete or "").upper()
        on_delete = action if action in ("CASCADE", "SET NULL") else None
        table.references.append(Reference(columns, target.full_name, key, on_delete))
    return schema


def _table(declared: Any) -> Table:
    namespace = None if declared.schema == "public" else declared.schema
    table = Table(declared.name, namespace, comment=declared.note.text)
    table.columns = [_column(column) for column in declared.columns]
    table.key = [column.name for column in declared.columns if column.pk]
    table.unique = [[column.name] for column in declared.columns if column.unique]
    for index in declared.indexes:
        has_expression = any(isinstance(subject, Expression) for subject in index.subjects)
        columns = [] if has_expression else list(index.subject_names)
        if index.pk:
            table.key = columns
        elif index.unique and columns:
            table.unique.append(columns)
        else:
            constraints.add_index(table, index.name, columns, is_plain=True)
    return table


def _column(declared: Any) -> Column:
    if isinstance(declared.type, str):
        kind = type_of(declared.type, {})
    else:
        choices = tuple(item.name for item in declared.type.items)
        kind = Type(kind="choice", choices=choices, named=declared.type.name)
    column = Column(declared.name, kind, not declared.not_null, comment=declared.note.text)
    if declared.autoinc or "serial" in str(declared.type).lower():
        column.filled = "serial"
    elif isinstance(declared.default, Expression):
        if value := parse(declared.default.text, "postgres"):
            set_default(column, value, "postgres")
    elif declared.default not in (None, "NULL"):
        column.default = typed_default(str(declared.default), kind)
    return column


def _join_table(*ends: tuple[Table, list[str]]) -> Table:
    join = Table("_".join(table.name for table, _ in ends))
    for table, key in ends:
        prefix = f"other_{table.name}" if join.column(f"{table.name}_{key[0]}") else table.name
        targets = [column for column in map(table.column, key) if column]
        columns = [Column(f"{prefix}_{one.name}", one.type, nullable=False) for one in targets]
        names = [column.name for column in columns]
        join.columns, join.key = join.columns + columns, join.key + names
        join.references.append(Reference(names, table.full_name, key, "CASCADE"))
    return join
