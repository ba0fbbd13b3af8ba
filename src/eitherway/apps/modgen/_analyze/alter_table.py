"""Applies one action of an ALTER TABLE to the schema."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from eitherway.apps.modgen._analyze import constraints
from eitherway.apps.modgen._analyze.definitions import add_definition, set_default
from eitherway.apps.modgen._analyze.schema import Check, Column, Schema, Table
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    bracketed,
    full_name,
    identifier,
    last_part,
    name_of,
    parse,
    pattern,
    qualified,
    split_list,
    sqlglot_name,
)
from eitherway.apps.modgen._analyze.types import type_of

_IGNORED = pattern(
    r"(OWNER TO|ENABLE|DISABLE|(NO )?FORCE|REPLICA|CLUSTER|SET(?! SCHEMA\b)|RESET|VALIDATE|"
    r"AUTO_INCREMENT|ENGINE|ROW_FORMAT|(DEFAULT )?(CHARACTER SET|CHARSET|COLLATE)|CONVERT|COMMENT|"
    r"ALGORITHM|LOCK|(NO)?CHECK CONSTRAINT|ALTER (CONSTRAINT|INDEX|CHECK)|"
    rf"ALTER (COLUMN )?{IDENTIFIER} (RESET|RESTART|DROP (IDENTITY|EXPRESSION)|"
    r"SET(?! (DEFAULT|NOT NULL|DATA)\b)))\b"
)
# sqlglot does not parse these, or not with every type.
_ADD = pattern(r"(?:ADD|MODIFY)\b\s*(?:COLUMN\b\s*)?(IF NOT EXISTS )?(.*)")
_USING_INDEX = pattern(
    rf"ADD (?:CONSTRAINT ({IDENTIFIER}) )?(PRIMARY KEY|UNIQUE) USING INDEX ({IDENTIFIER})"
    r"(?: (?:NOT )?DEFERRABLE)?(?: INITIALLY \w+)?"
)
_CHANGE = pattern(rf"CHANGE (?:COLUMN )?({IDENTIFIER}) (({IDENTIFIER}).*)")
_ATTACH = pattern(rf"ATTACH PARTITION ({NAME}).*")
_IDENTITY = pattern(rf"ALTER (?:COLUMN )?({IDENTIFIER}) ADD GENERATED\b.*")
_RENAME_CONSTRAINT = pattern(rf"RENAME (?:CONSTRAINT|INDEX|KEY) ({IDENTIFIER}) TO ({IDENTIFIER})")
_RENAME_AS = pattern(rf"RENAME AS ({NAME})")
_SET_SCHEMA = pattern(rf"SET SCHEMA ({IDENTIFIER})")


def alter(schema: Schema, table: Callable[[], Table], action: str) -> None:
    """Applies the action, or raises `ValueError`. `table` is lazy, as dumps alter views too."""
    dialect = schema.dialect
    if _IGNORED.match(action):
        return
    if match := _USING_INDEX.fullmatch(action):
        name, index = (last_part(one) for one in (match[1] or match[3], match[3]))
        constraints.adopt_index(table(), name, index, is_key=match[2].upper() != "UNIQUE")
    elif match := _ADD.fullmatch(action):
        _add(schema, table(), match[2], only_if_new=bool(match[1]))
    elif match := _CHANGE.fullmatch(action):
        rename_column(schema, table(), identifier(match[1], dialect), identifier(match[3], dialect))
        add_definition(schema, table(), match[2])
    elif match := _ATTACH.fullmatch(action):
        if partition := schema.table(full_name(match[1], dialect)):
            partition.role = "partition"
    elif match := _IDENTITY.fullmatch(action):
        _column(table(), identifier(match[1], dialect)).filled = "serial"
    elif match := _RENAME_CONSTRAINT.fullmatch(action):
        rename_constraint(table(), identifier(match[1], dialect), identifier(match[2], dialect))
    elif match := _RENAME_AS.fullmatch(action):
        rename_table(schema, table(), table().namespace, qualified(match[1], dialect)[1])
    elif match := _SET_SCHEMA.fullmatch(action):
        rename_table(schema, table(), qualified(f"{match[1]}.t", dialect)[0], table().name)
    else:
        tree = parse(f"ALTER TABLE t {action}", dialect)
        if not (tree and len(tree.args.get("actions") or ()) == 1):
            raise ValueError(f"{action[:40]!r} is not understood.")
        _apply(schema, table, tree.args["actions"][0])


def rename_table(schema: Schema, table: Table, namespace: str | None, name: str) -> None:
    references = schema.references_to(table)
    del schema.tables[table.full_name]
    table.namespace, table.name = namespace, name
    schema.tables[table.full_name] = table
    for _, reference in references:
        reference.target = table.full_name


def rename_column(schema: Schema, table: Table, old: str, new: str) -> None:
    column = _column(table, old)
    lists = [table.key, *table.unique, *(one.columns for one in table.references)]
    lists += [one.columns for one in table.indexes]
    lists += [reference.target_columns for _, reference in schema.references_to(table)]
    for names in lists:
        names[:] = [new if table.column(name) is column else name for name in names]
    for check in table.checks:
        for use in _uses(check, table, column):
            use.set("this", exp.to_identifier(new, quoted=True))
    column.name = new


def rename_constraint(table: Table, old: str, new: str) -> None:
    if found := table.named.pop(old.lower(), None):
        table.named[new.lower()] = found


def _add(schema: Schema, table: Table, text: str, *, only_if_new: bool) -> None:
    for definition in split_list(bracketed(text)[0]) if text.startswith("(") else [text]:
        name = pattern(IDENTIFIER).match(definition)
        if not (only_if_new and name and table.column(identifier(name[0], schema.dialect))):
            add_definition(schema, table, definition)


def _apply(schema: Schema, table: Callable[[], Table], action: exp.Expr) -> None:
    dialect = schema.dialect
    match action:
        case exp.Drop() | exp.DropPrimaryKey() | exp.AlterColumn() if not schema.tables:
            pass  # A dump may begin by dropping what it then creates.
        case exp.Drop() if action.args["kind"] == "COLUMN":
            name = name_of(action.args["tables"][0], dialect)
            if table().column(name) or not action.args.get("exists"):
                _drop_column(schema, table(), _column(table(), name))
        case exp.Drop():
            table().drop(table().named.pop(action.args["tables"][0].name.lower(), None))
        case exp.DropPrimaryKey():
            table().key = []
        case exp.AlterRename():
            rename_table(schema, table(), table().namespace, name_of(action.this, dialect))
        case exp.RenameColumn():
            old, new = name_of(action.this, dialect), name_of(action.args["to"], dialect)
            rename_column(schema, table(), old, new)
        case exp.AlterColumn():
            _change(schema, _column(table(), name_of(action.this, dialect)), action)
        case _:
            raise ValueError(f"{action.sql()[:40]!r} is not understood.")


def _change(schema: Schema, column: Column, change: exp.AlterColumn) -> None:
    if kind := change.args.get("dtype"):
        column.type = type_of(kind.sql(sqlglot_name(schema.dialect)), schema.types)
        column.nullable |= schema.dialect == "sqlserver"  # Unless it says NOT NULL again.
    if default := change.args.get("default"):
        set_default(column, default, schema.dialect)
    if (allows_null := change.args.get("allow_null")) is not None:
        column.nullable = allows_null
    elif change.args.get("drop"):
        column.default = column.default_sql = column.filled = None


def _drop_column(schema: Schema, table: Table, column: Column) -> None:
    def has_it(names: list[str]) -> bool:
        return any(table.column(name) is column for name in names)

    for other, reference in schema.references_to(table):
        if has_it(reference.target_columns or table.key):
            other.drop(reference)
    for names in filter(has_it, [table.key, *table.unique]):
        table.drop(names)
    for reference in (one for one in table.references if has_it(one.columns)):
        table.drop(reference)
    table.indexes = [index for index in table.indexes if not has_it(index.columns)]
    table.checks = [check for check in table.checks if not any(_uses(check, table, column))]
    table.columns.remove(column)


def _uses(check: Check, table: Table, column: Column) -> Iterator[exp.Column]:
    used = list(check.condition.find_all(exp.Column)) if check.condition else []
    return (use for use in used if table.column(use.name) is column)


def _column(table: Table, name: str) -> Column:
    if column := table.column(name):
        return column
    raise ValueError(f"The column {name[:60]} is not defined earlier.")
