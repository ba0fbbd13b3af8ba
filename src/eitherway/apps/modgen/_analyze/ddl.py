"""Reads DDL statements into a schema, without running them. Unreadable ones are reported."""

import copy
import re
from collections.abc import Callable, Iterable

from eitherway.apps.modgen._analyze.alter_table import alter
from eitherway.apps.modgen._analyze.definitions import add_definition
from eitherway.apps.modgen._analyze.routines import ROUTINE, Routine, add_features
from eitherway.apps.modgen._analyze.schema import Dialect, Schema, Table, Unreadable
from eitherway.apps.modgen._analyze.statements import Statement
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    bracketed,
    full_name,
    last_part,
    names_in,
    pattern,
    qualified,
    split_list,
    unquoted,
)
from eitherway.apps.modgen._analyze.types import choice, type_of

_TABLE = pattern(
    r"CREATE (?:OR REPLACE )?(?:(?:GLOBAL|LOCAL) )?(?:(TEMP|TEMPORARY) |(?:UNLOGGED|FOREIGN) )?"
    rf"TABLE\b\s*(?:IF NOT EXISTS\b\s*)?({NAME})\s*(.*)"
)
_ALTER = pattern(rf"ALTER (?:FOREIGN )?TABLE\b\s*(?:IF EXISTS )?(?:ONLY )?({NAME})\s*(.*)")
_DROP = pattern(r"DROP (?:TABLE|VIEW) (?:IF EXISTS )?(.*?)(?: CASCADE| RESTRICT)?")
_UNIQUE = pattern(rf"CREATE UNIQUE INDEX\b.*?\bON\b\s*(?:ONLY )?({NAME})\s*(?:USING \w+\s*)?(\(.*)")
_ENUM = pattern(rf"CREATE TYPE ({NAME}) AS ENUM\s*\((.*)\)")
_DOMAIN = pattern(
    rf"CREATE DOMAIN ({NAME}) (?:AS )?(.*?)(?: (?:NOT|DEFAULT|CHECK|CONSTRAINT|COLLATE)\b.*)?"
)
_COMMENT = pattern(rf"COMMENT ON (TABLE|COLUMN) ({NAME}) IS ('.*')")
_UNSUPPORTED = pattern(
    r"CREATE\b(?:[^(]*?\s)??((?:MATERIALIZED )?VIEW|VIRTUAL TABLE|POLICY)\s+"
    rf"(?:IF NOT EXISTS )?({NAME}).*"
)
_IGNORED = pattern(
    r"(SET|SELECT|USE|BEGIN|START|COMMIT|END|ROLLBACK|PRAGMA|LOCK|UNLOCK|GRANT|REVOKE|DROP|ALTER|"
    r"COMMENT|UPDATE|DELETE|TRUNCATE|ANALYZE|VACUUM|REFRESH|FLUSH|RESET|COPY|SECURITY LABEL|"
    r"CREATE (?:(?:FULLTEXT|SPATIAL) )?(INDEX|SEQUENCE|SCHEMA|EXTENSION|DATABASE|ROLE|USER|TYPE|"
    r"COLLATION|STATISTICS|PUBLICATION|SERVER|TEXT SEARCH|CAST|OPERATOR|LANGUAGE))\b.*"
)
_CHECK_OR_TEXT = pattern(r"'[^']*'|\b(CHECK)\s*\(")
_LIKE = pattern(rf"LIKE ({NAME}).*")
_PARENT = pattern(rf"\b(PARTITION OF|INHERITS)\b\s*\(?\s*({NAME})")


def read_statements(name: str, dialect: Dialect, statements: Iterable[Statement]) -> Schema:
    reader = _Reader(Schema(name, dialect))
    for statement in statements:
        reader.read(statement)
    add_features(reader.schema, reader.routines)
    return reader.schema


class _Reader:
    def __init__(self, schema: Schema) -> None:
        self.schema, self._dialect = schema, schema.dialect
        self.routines: list[Routine] = []
        self._handlers: dict[re.Pattern[str], Callable[..., None]] = {
            _TABLE: self._create,
            _ALTER: self._alter,
            _DROP: self._drop,
            _UNIQUE: self._unique,
            _ENUM: self._enum,
            _DOMAIN: self._domain,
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
        self.schema.unreadable.append(Unreadable(self._statement.line, start, why))

    def _table(self, name: str) -> Table:
        if table := self.schema.table(full_name(name, self._dialect)):
            return table
        raise ValueError(f"The table {last_part(name)[:60]!r} is not defined earlier.")

    def _create(self, temporary: str | None, name: str, rest: str) -> None:
        namespace, table_name = qualified(name, self._dialect)
        if temporary or table_name.startswith("sqlite_"):
            return
        table = Table(table_name, namespace)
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
        self._note_checks(name, inside)

    def _alter(self, name: str, actions: str) -> None:
        self._note_checks(name, actions)
        for action in split_list(actions):
            self._attempt(alter, self.schema, lambda: self._table(name), action)

    def _drop(self, names: str) -> None:
        for name in filter(re.compile(NAME).fullmatch, split_list(names)):
            self.schema.tables.pop(full_name(name, self._dialect), None)

    def _unique(self, name: str, rest: str) -> None:
        inside, after = bracketed(rest)
        table = self.schema.table(full_name(name, self._dialect))  # None for an index on a view.
        if table and (columns := names_in(inside, self._dialect)) and "WHERE" not in after.upper():
            table.unique.append(columns)

    def _enum(self, name: str, values: str) -> None:
        _, type_name = qualified(name, self._dialect)
        self.schema.types[last_part(name).lower()] = choice(values, type_name)

    def _domain(self, name: str, base: str) -> None:
        self.schema.types[last_part(name).lower()] = type_of(base, self.schema.types)

    def _comment(self, kind: str, name: str, text: str) -> None:
        parts = re.findall(IDENTIFIER, name)
        is_column = kind.upper() == "COLUMN" and len(parts) > 1
        table_name = ".".join(parts[:-1] if is_column else parts)
        table = self.schema.table(full_name(table_name, self._dialect))
        if owner := table.column(unquoted(parts[-1])) if table and is_column else table:
            owner.comment = unquoted(text)

    def _routine(self, kind: str, name: str, rest: str) -> None:
        self.routines.append(Routine(" ".join(kind.lower().split()), name, rest, self._statement))

    def _note_checks(self, table: str, definitions: str) -> None:
        if any(match[1] for match in _CHECK_OR_TEXT.finditer(definitions)):
            self._leave_out("check constraint of", table)

    def _leave_out(self, kind: str, name: str) -> None:
        note = f"The {' '.join(kind.lower().split())} {full_name(name, self._dialect)} is left out."
        if note not in self.schema.notes:
            self.schema.notes.append(note)
