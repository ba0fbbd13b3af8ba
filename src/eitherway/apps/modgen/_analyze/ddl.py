"""Reads DDL statements into a schema, without running them. Unreadable ones are reported."""

import copy
import re
from collections.abc import Callable, Iterable
from functools import partial

from eitherway.apps.modgen._analyze import alter_table, constraints, do_blocks, named_types
from eitherway.apps.modgen._analyze.definitions import add_definition
from eitherway.apps.modgen._analyze.routines import ROUTINE, Routine, add_features
from eitherway.apps.modgen._analyze.schema import Dialect, Schema, Table, Unreadable
from eitherway.apps.modgen._analyze.statements import Statement
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    bracketed,
    full_name,
    identifier,
    last_part,
    names_in,
    pattern,
    qualified,
    split_list,
    unquoted,
)
from eitherway.apps.modgen._analyze.types import SQL_SERVER_TYPES

_TABLE = pattern(
    r"CREATE (?:OR REPLACE )?(?:(?:GLOBAL|LOCAL) )?(?:(TEMP|TEMPORARY) |(?:UNLOGGED|FOREIGN) )?"
    rf"TABLE\b\s*(IF NOT EXISTS\b\s*)?({NAME})\s*(.*)"
)
_ALTER = pattern(
    rf"ALTER (?:FOREIGN )?TABLE\b\s*(IF EXISTS )?(?:ONLY )?({NAME})\s*(?:WITH (?:NO)?CHECK )?(.*)"
)
_VERB = pattern(r"(ADD|DROP (?:COLUMN|CONSTRAINT))\b")
_RENAME = pattern("RENAME TABLES? (.*)")
_OLD_TO_NEW = pattern(rf"({NAME}) TO ({NAME})")
_SP_RENAME = pattern(
    r"EXEC(?:UTE)? (?:\w+\.)?sp_rename (?:@\w+\s*=\s*)?N?('.*?')\s*,\s*"
    r"(?:@\w+\s*=\s*)?N?('.*?')(.*)"
)
_DROP = pattern(
    r"DROP (TABLE|(?:MATERIALIZED )?VIEW|INDEX|TRIGGER|FUNCTION|PROC(?:EDURE)?|EVENT|RULE|POLICY) "
    rf"(?:CONCURRENTLY )?(?:IF EXISTS )?(.*?)(?: ON ({NAME}))?(?: (CASCADE)| RESTRICT)?"
)
_INDEX = pattern(
    r"CREATE (UNIQUE )?(?:(?:NON)?CLUSTERED )?(FULLTEXT |SPATIAL |COLUMNSTORE |(?:PRIMARY )?XML )?"
    rf"INDEX\b\s*(?:CONCURRENTLY )?(?:IF NOT EXISTS )?({NAME})??\s*(?:USING \w+ )?\bON\b\s*"
    rf"(?:ONLY )?({NAME})\s*(?:USING (\w+)\s*)?(\(.*)"
)
_RENAME_INDEX = pattern(rf"ALTER INDEX (?:IF EXISTS )?({NAME}) RENAME TO ({NAME})")
_ENUM = pattern(rf"CREATE TYPE ({NAME}) AS ENUM\s*\((.*)\)")
_ALTER_ENUM = pattern(rf"ALTER TYPE ({NAME}) (.*)")
_DOMAIN = pattern(
    rf"CREATE (?:DOMAIN|TYPE(?= {NAME} FROM)) ({NAME}) (?:AS |FROM )?(.*?)"
    r"( (?:NOT|NULL|DEFAULT|CHECK|CONSTRAINT|COLLATE)\b.*|)"
)
# SQL Server scripts guard a statement with IF, so that they can be run twice.
_GUARDED = pattern(r"IF\b(?:'[^']*'|[^'])*?(?:\b((?:CREATE|ALTER) .*))?")
_GUARDED_CHANGE = pattern(
    r"(ADD|DROP|RENAME|ALTER) (?:COLUMN |(CONSTRAINT) )?(?!TO\b|IF\b|PRIMARY\b|FOREIGN\b)"
    rf"({IDENTIFIER})"
)
_COMMENT = pattern(rf"COMMENT ON (TABLE|COLUMN) ({NAME}) IS ('.*')")
_UNSUPPORTED = pattern(
    r"CREATE\b(?:[^(]*?\s)??((?:MATERIALIZED )?VIEW|VIRTUAL TABLE|POLICY)\s+"
    rf"(?:IF NOT EXISTS )?({NAME}).*"
)
_IGNORED = pattern(
    r"(SET|SELECT|USE|BEGIN|START|COMMIT|END|ROLLBACK|PRAGMA|LOCK|UNLOCK|GRANT|REVOKE|DROP|ALTER|"
    r"COMMENT|UPDATE|DELETE|TRUNCATE|ANALYZE|VACUUM|REFRESH|FLUSH|RESET|COPY|SECURITY LABEL|"
    r"DECLARE|PRINT|ELSE|EXEC(?:UTE)? (?:\S+\.)?\[?sp_(?!executesql)\w+|"
    r"CREATE (SEQUENCE|SCHEMA|EXTENSION|DATABASE|ROLE|USER|LOGIN|TYPE|"
    r"COLLATION|STATISTICS|PUBLICATION|SERVER|TEXT SEARCH|CAST|OPERATOR|LANGUAGE))\b.*"
)
_LIKE = pattern(rf"LIKE ({NAME}).*")
_PARENT = pattern(rf"\b(PARTITION OF|INHERITS)\b\s*\(?\s*({NAME})")


def read_statements(name: str, dialect: Dialect, statements: Iterable[Statement]) -> Schema:
    types = dict(SQL_SERVER_TYPES) if dialect == "sqlserver" else {}
    reader = _Reader(Schema(name, dialect, types=types))
    for statement in statements:
        reader.read(statement)
    add_features(reader.schema, list(reader.routines.values()))
    reader.schema.notes += reader.left_out.values()
    return reader.schema


class _Reader:
    def __init__(self, schema: Schema) -> None:
        self.schema, self._dialect = schema, schema.dialect
        self.routines: dict[tuple[str, str, str, str], Routine] = {}
        """By kind, name, table and signature, so that a later migration replaces one."""
        self.left_out: dict[tuple[str, str], str] = {}
        self._handlers: dict[re.Pattern[str], Callable[..., None]] = {
            _TABLE: self._create,
            _ALTER: self._alter,
            _RENAME: self._rename,
            _SP_RENAME: self._sp_rename,
            _DROP: self._drop,
            _INDEX: self._index,
            _RENAME_INDEX: self._rename_index,
            _ENUM: partial(named_types.create_enum, schema),
            _ALTER_ENUM: partial(named_types.alter_enum, schema),
            _DOMAIN: partial(named_types.create_domain, schema),
            _GUARDED: self._guarded,
            do_blocks.DO: self._do,
            _COMMENT: self._comment,
            ROUTINE: self._routine,
            _IGNORED: lambda *_: None,
            _UNSUPPORTED: self._leave_out,
        }

    def read(self, statement: Statement) -> None:
        self._statement = statement
        if statement.fault:
            return self._report(statement.fault)
        for regex, read in self._handlers.items():
            if match := regex.fullmatch(statement.text):
                return self._attempt(read, *match.groups())
        return self._report("This kind of statement is not recognised.")

    def _attempt(self, read: Callable[..., None], *arguments: object) -> None:
        try:
            read(*arguments)
        except ValueError as error:
            self._report(str(error))

    def _report(self, why: str) -> None:
        start = " ".join(self._statement.text[:400].split())[:120]
        line, file = self._statement.line, self._statement.file
        self.schema.unreadable.append(Unreadable(line, start, why, file))

    def _table(self, name: str) -> Table:
        if table := self.schema.table(full_name(name, self._dialect)):
            return table
        raise ValueError(f"The table {last_part(name)[:60]!r} is not defined earlier.")

    def _create(self, temporary: str | None, if_new: str | None, name: str, rest: str) -> None:
        namespace, table_name = qualified(name, self._dialect)
        if temporary or table_name.startswith("sqlite_"):
            return
        table = Table(table_name, namespace)
        if if_new and table.full_name in self.schema.tables:
            return
        inside, after = rest if _LIKE.match(rest) else "", rest
        if rest.startswith("("):
            inside, after = bracketed(rest)
        if re.match(r"(?i)\s*(CREATE|ALTER)\b", after):
            self._report("The next statement follows with no semicolon. Add one.")
        if parent := _PARENT.search(after):
            table.columns = copy.deepcopy(self._table(parent[2]).columns)
        for definition in split_list(inside):
            if like := _LIKE.fullmatch(definition):
                original = copy.deepcopy(self._table(like[1]))
                table.columns, table.key = [*table.columns, *original.columns], original.key
            else:
                self._attempt(add_definition, self.schema, table, definition)
        if not table.columns:
            raise ValueError("The statement does not list the table's columns.")
        # Before PostgreSQL had partitions, they were made as child tables that add no column.
        if parent and len(table.columns) == len(self._table(parent[2]).columns):
            table.role = "partition"
        if comment := re.search(r"(?i)\bCOMMENT\s*=?\s*('(?:[^']|'')*')", after):
            table.comment = unquoted(comment[1])
        self.schema.tables[table.full_name] = table

    def _alter(self, if_exists: str | None, name: str, actions: str) -> None:
        table = self.schema.table(full_name(name, self._dialect))
        verb = _VERB.match(actions) if self._dialect == "sqlserver" else None
        for number, action in enumerate(split_list(actions) if table or not if_exists else []):
            whole = f"{verb[0]} {action}" if verb and number else action  # It is written once.
            self._attempt(alter_table.alter, self.schema, lambda: table or self._table(name), whole)

    def _guarded(self, inner: str | None) -> None:
        if inner:
            self.read(self._statement._replace(text=inner))

    def _do(self, _: str, body: str) -> None:
        block = self._statement
        for text, is_procedural in do_blocks.steps_in(body):
            self._statement = block._replace(text=text)
            if is_procedural:
                self._report("Only running this DO block would show what it does.")
            elif not self._is_moot(text):
                self.read(self._statement)

    def _is_moot(self, text: str) -> bool:
        """Whether a guard would skip it: what it adds is there, or what it changes is not."""
        if found := _ENUM.fullmatch(text):
            return last_part(found[1]).lower() in self.schema.types
        if found := _TABLE.fullmatch(text):
            return bool(self._tables_named(found[3]))
        if found := _INDEX.fullmatch(text):
            name = last_part(found[3] or "''").lower()
            return any(name in table.named for table in self._tables_named(found[4]))
        if not (found := _ALTER.fullmatch(text)):
            return False
        tables, change = self._tables_named(found[2]), _GUARDED_CHANGE.match(found[3])
        if not (tables and change) or len(split_list(found[3])) > 1:
            return not tables
        name = unquoted(change[3])
        has_it = name.lower() in tables[0].named if change[2] else bool(tables[0].column(name))
        return has_it == (change[1].upper() == "ADD")

    def _rename(self, pairs: str) -> None:
        for pair in split_list(pairs):
            if not (match := _OLD_TO_NEW.fullmatch(pair)):
                raise ValueError(f"{pair[:40]!r} is not understood.")
            new = qualified(match[2], self._dialect)
            alter_table.rename_table(self.schema, self._table(match[1]), *new)

    def _sp_rename(self, old: str, new: str, kind: str) -> None:
        *outer, last = re.findall(IDENTIFIER, old := unquoted(old))
        if "COLUMN" in kind.upper():
            table = self._table(".".join(outer) or last)
            alter_table.rename_column(self.schema, table, unquoted(last), unquoted(new))
        elif renamed := self.schema.table(full_name(old, self._dialect)):
            alter_table.rename_table(self.schema, renamed, renamed.namespace, unquoted(new))
        else:
            self._rename_index(last, new)

    def _drop(self, kind: str, names: str, on: str | None, cascade: str | None) -> None:
        kind = kind.lower().split()[-1]
        for name in (found[0] for one in split_list(names) if (found := re.match(NAME, one))):
            self.left_out.pop((kind, full_name(name, self._dialect)), None)
            if kind == "table":
                self._drop_table(name, cascade=bool(cascade))
            elif kind == "index":
                for table in self._tables_named(on):
                    table.drop(table.named.pop(last_part(name).lower(), None))
            else:
                self._drop_routines(kind, last_part(name), on and last_part(on))

    def _drop_table(self, name: str, *, cascade: bool) -> None:
        table = self.schema.table(wanted := full_name(name, self._dialect))
        fold = str if self._dialect == "postgres" else str.casefold
        if table and fold(table.full_name) == fold(wanted):  # Never a namesake in another schema.
            for other, reference in self.schema.references_to(table) if cascade else ():
                other.drop(reference)
            del self.schema.tables[table.full_name]
            self._drop_routines("trigger", None, table.name)

    def _drop_routines(self, kind: str, name: str | None, table: str | None) -> None:
        for key in list(self.routines):
            is_named = key[1] == (name or key[1]).casefold()
            if key[0].startswith(kind) and is_named and key[2] == (table or key[2]).casefold():
                del self.routines[key]

    def _tables_named(self, name: str | None) -> list[Table]:
        """That table if it exists, or with no name, all."""
        if not name:
            return list(self.schema.tables.values())
        return list(filter(None, [self.schema.table(full_name(name, self._dialect))]))

    def _index(
        self, unique: str, kind: str, name: str | None, on: str, method: str | None, rest: str
    ) -> None:
        inside, after = bracketed(rest)
        columns = names_in(inside, self._dialect)
        name = name and identifier(re.findall(IDENTIFIER, name)[-1], self._dialect)
        is_ordinary = not kind and (method or "btree").lower() in ("btree", "hash")
        is_plain = is_ordinary and bool(columns) and not re.search(r"(?i)\bWHERE\b", after)
        for table in self._tables_named(on):  # None for an index on a view.
            if unique and is_plain:
                constraints.add_unique(table, name, columns, self._dialect)
            else:
                constraints.add_index(table, name, columns, is_plain=is_plain)

    def _rename_index(self, old: str, new: str) -> None:
        for table in self.schema.tables.values():
            alter_table.rename_constraint(table, last_part(old), last_part(new))

    def _comment(self, kind: str, name: str, text: str) -> None:
        parts = re.findall(IDENTIFIER, name)
        is_column = kind.upper() == "COLUMN" and len(parts) > 1
        table_name = ".".join(parts[:-1] if is_column else parts)
        table = self.schema.table(full_name(table_name, self._dialect))
        if owner := table.column(unquoted(parts[-1])) if table and is_column else table:
            owner.comment = unquoted(text)

    def _routine(self, kind: str, name: str, rest: str) -> None:
        kind = re.sub("^proc$", "procedure", " ".join(kind.lower().split()))
        routine = Routine(kind, name, rest, self._statement)
        arguments = rest.partition(")")[0] if rest.lstrip().startswith("(") else ""
        signature = "".join([full_name(name, self._dialect), *arguments.split()]).casefold()
        key = kind, last_part(name).casefold(), routine.table.casefold(), signature
        self.routines[key] = routine

    def _leave_out(self, kind: str, name: str) -> None:
        kind, name = " ".join(kind.lower().split()), full_name(name, self._dialect)
        self.left_out[kind.split()[-1], name] = f"The {kind} {name} is left out."
