"""Reads a table's columns and constraints one at a time, so that a bad one loses no other."""

import re

from sqlglot import exp

from eitherway.apps.modgen._analyze import constraints
from eitherway.apps.modgen._analyze.schema import Column, Dialect, Schema, Table
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    bracketed,
    identifier,
    name_of,
    names_in,
    parse,
    pattern,
    sqlglot_name,
)
from eitherway.apps.modgen._analyze.types import type_of
from eitherway.apps.modgen._module import Default, Type

NOW = (
    r"\(*\s*(?:(?:now|clock_timestamp|statement_timestamp|transaction_timestamp|utc_timestamp|"
    r"get(?:utc)?date|sys(?:utc)?datetime(?:offset)?|sysdate|curdate|unix_timestamp|unixepoch)\s*\(\d?\)|"
    r"(?:current_timestamp|current_date|localtimestamp)(?:\s*\(\d?\))?|"
    r"(?:datetime|date|strftime|unixepoch|julianday)\s*\([^()]*'now'[^()+-]*\)|"
    r"strftime\s*\('[^']*',\s*'now'(?:,\s*'localtime')?\)|"
    r"timezone\s*\('\w+'(?:::text)?,\s*(?:now\(\)|current_timestamp)\))"
    r"(?:\s+at\s+time\s+zone\s+'\w+'(?:::text)?)?\s*\)*"
)
"""Matches an SQL expression that is exactly the current time."""

_CONSTRAINT = pattern(
    rf"(?:CONSTRAINT (?:({IDENTIFIER})\s*)??)?(PRIMARY KEY|FOREIGN KEY|UNIQUE|CHECK|DEFAULT|"
    r"EXCLUDE(?=\s*\(| USING\b)|PERIOD FOR|NOT NULL)\b"
    r"((?:[^(\"`]|\"[^\"]*\"|`[^`]*`)*)(.*)"
)
_INDEX = pattern(
    rf"(?:(FULLTEXT|SPATIAL)(?: KEY| INDEX)?|KEY|INDEX)\b\s*({IDENTIFIER})?\s*"
    r"(?:USING \w+\s*|(?:NON)?CLUSTERED\s*)?(\(\s*[^\d\s'].*)"
)
_UNIQUE_NAME = pattern(rf"\s*(?:(?:KEY|INDEX)\b)?\s*({IDENTIFIER})?")
_DEFAULT_FOR = pattern(rf"(.*)\bFOR\s*({IDENTIFIER})(?: WITH VALUES)?")
_TYPE = pattern(
    r"(?:\((?:'(?:[^']|'')*'|[^()'])*\)|\"[^\"]*\"|(?!\b(?:NOT|NULL|DEFAULT|PRIMARY|UNIQUE|REFERENCES|"
    r"CHECK|CONSTRAINT|COLLATE|GENERATED|AS|AUTO_?INCREMENT|COMMENT|CHARACTER SET|CHARSET|ON|"
    r"AFTER|FIRST|IDENTITY|FOREIGN KEY|ROWGUIDCOL|SPARSE)\b).)*"
)
_UNSUPPORTED_BY_SQLGLOT = pattern(
    r"\b(?:(?:NOT )?DEFERRABLE|INITIALLY \w+|NOT VALID|ON CONFLICT \w+|(?:IN)?VISIBLE|SRID \d+|"
    r"(?:NON)?CLUSTERED|ROWGUIDCOL|SPARSE|NOT FOR REPLICATION|WITH VALUES)\b"
)
_IS_NOW = pattern(NOW)
_LITERALS = (exp.Literal, exp.National, exp.Neg, exp.Boolean, exp.Column, exp.BitString)


def add_definition(schema: Schema, table: Table, text: str) -> None:
    """Adds a column or a constraint to the table. Raises `ValueError`."""
    if found := _CONSTRAINT.fullmatch(text):
        name = found[1] and identifier(found[1], schema.dialect)
        kind = " ".join(found[2].upper().split())
        _add_constraint(table, name, kind, found[3], found[4], schema.dialect)
    elif schema.dialect in ("mysql", "sqlserver") and (found := _INDEX.fullmatch(text)):
        columns = names_in(bracketed(found[3])[0], schema.dialect)
        name = found[2] and identifier(found[2], schema.dialect)
        constraints.add_index(table, name, columns, is_plain=not found[1])
    else:
        _add_column(schema, table, text)


def _add_constraint(
    table: Table, name: str | None, kind: str, words: str, rest: str, dialect: Dialect
) -> None:
    """`words` stand between the kind and the first bracket, where `rest` begins."""
    if kind == "DEFAULT":  # SQL Server's, for a column that is named last.
        found = _DEFAULT_FOR.fullmatch(words + rest)
        if not (found and (column := table.column(identifier(found[2], dialect)))):
            raise ValueError("A default is for no column of the table.")
        for _, constraint in _column_constraints(f"DEFAULT {found[1]}", dialect):
            set_default(column, constraint.this, dialect)
    if kind in ("DEFAULT", "PERIOD FOR", "NOT NULL"):
        return
    inside, after = bracketed(rest)
    columns = names_in(inside, dialect)
    if kind == "UNIQUE" and dialect == "mysql" and (named := _UNIQUE_NAME.match(words)):
        name = identifier(named[1], dialect) if named[1] else name
    if kind == "PRIMARY KEY":
        constraints.add_key(table, name, columns)
    elif kind == "FOREIGN KEY":
        clause = exp.Tuple(expressions=[one for _, one in _column_constraints(after, dialect)])
        constraints.add_reference(table, name, columns, clause, dialect)
    elif kind == "CHECK":
        constraints.add_check(table, name, parse(f"({inside})", dialect), inside)
    elif kind == "UNIQUE" and columns:
        constraints.add_unique(table, name, columns, dialect)
    else:
        constraints.add_index(table, name, columns, is_plain=False)


def _add_column(schema: Schema, table: Table, text: str) -> None:
    if not (name := re.match(IDENTIFIER, text)):
        raise ValueError(f"{text[:40]!r} is not a column definition.")
    rest, dialect = text[name.end() :].strip(), schema.dialect
    type_sql = rest[: _TYPE.match(rest).end()]  # type: ignore[union-attr]
    column = Column(identifier(name[0], dialect), type_of(type_sql, schema.types))
    if re.match(r"(?i)(small|big)?serial", type_sql):
        column.filled = "serial"
    is_row_version = column.type.kind == "binary" and re.search(
        "(?i)timestamp|rowversion", type_sql
    )
    if dialect == "sqlserver" and (is_row_version or not type_sql):
        column.filled, rest = "computed", type_sql
    old = table.column(column.name)
    if old and old.name == column.name:
        table.columns[table.columns.index(old)] = column
    else:
        table.columns.append(column)
    for called, constraint in _column_constraints(rest[len(type_sql) :], dialect):
        match constraint:
            case exp.NotNullColumnConstraint():
                column.nullable = bool(constraint.args.get("allow_null"))
            case exp.PrimaryKeyColumnConstraint():
                constraints.add_key(table, called, [column.name])
            case exp.UniqueColumnConstraint():
                constraints.add_unique(table, called, [column.name], dialect)
            case exp.Reference() | exp.ForeignKey():
                constraints.add_reference(table, called, [column.name], constraint, dialect)
            case exp.CheckColumnConstraint():
                source = constraint.this.sql(sqlglot_name(dialect))
                constraints.add_check(table, called, constraint.this, source)
            case exp.DefaultColumnConstraint():
                set_default(column, constraint.this, dialect)
            case exp.OnUpdateColumnConstraint():
                column.touched = True
            case exp.CommentColumnConstraint():
                column.comment = constraint.name
            case exp.ComputedColumnConstraint():
                column.filled = "computed"
            case exp.GeneratedAsIdentityColumnConstraint() | exp.AutoIncrementColumnConstraint():
                column.filled = "computed" if constraint.args.get("expression") else "serial"


def _column_constraints(text: str, dialect: Dialect) -> list[tuple[str | None, exp.Expr]]:
    """Parses constraints and their names, with a dummy type, as SQLite allows any words as one."""
    if not text.strip():
        return []
    for attempt in (text, _UNSUPPORTED_BY_SQLGLOT.sub(" ", text)):
        parsed = parse(f"CREATE TABLE t (c TEXT {attempt})", dialect)
        if parsed and (column := parsed.find(exp.ColumnDef)):
            return [
                (name_of(item.this, dialect) if item.this else None, item.args["kind"])
                if item.args.get("kind")
                else (None, item)
                for item in column.constraints
            ]
    raise ValueError(f"{' '.join(text.split())[:80]!r} is not understood.")


def set_default(column: Column, value: exp.Expr, dialect: Dialect) -> None:
    while isinstance(value, exp.Cast | exp.Paren):
        value = value.this
    column.default = column.default_sql = None
    sql = value.sql(sqlglot_name(dialect))
    if re.match(r"(?i)nextval\(|NEXT VALUE FOR", sql):
        column.filled = "serial"
    elif re.search(
        r"(?i)\b(gen_random_uuid|uuid_generate_v\d|uuid(v\d)?|new(sequential)?id)\(", sql
    ):
        column.filled = "uuid"
    elif _IS_NOW.fullmatch(sql) and column.type.kind != "integer":
        column.filled = "now"
    elif isinstance(value, _LITERALS):
        literal = sql if isinstance(value, exp.Neg | exp.Boolean) else value.name
        if column.type.kind == "boolean" and literal.isdecimal() and int(literal) > 1:
            column.type = Type(kind="integer", size=4)  # A tinyint(1) that is not a boolean.
        column.default = typed_default(literal, column.type)
    elif not isinstance(value, exp.Null):
        column.default_sql = sql


def typed_default(text: str, kind: Type) -> Default:
    """Converts a default to the column's type. None if it does not fit, like MySQL's zero date."""
    try:
        match kind.kind:
            case "boolean":
                return text.lower() in ("1", "t", "true", "y", "yes", "on")
            case "integer":
                return int(text)
            case "decimal" | "float":
                return float(text) if re.fullmatch(r"-?\d{1,30}(\.\d*)?", text) else None
            case "choice":
                return text if text in kind.choices else None
    except ValueError:
        return None
    return text if kind.kind in ("string", "text") else None
