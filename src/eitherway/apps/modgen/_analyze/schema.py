"""A data model as its source declares it. Every name comes from the source, and is untrusted."""

from dataclasses import dataclass, field
from typing import Literal

from sqlglot import exp

from eitherway.apps.modgen._module import Default, Filled, Type

SqlDialect = Literal["postgres", "mysql", "sqlite", "sqlserver"]
Dialect = Literal[SqlDialect, "spec", "dbml"]
Role = Literal["entity", "join", "partition", "bookkeeping"]


@dataclass
class Column:
    name: str
    type: Type
    nullable: bool = True
    default: Default = None
    default_sql: str | None = None
    """A default that is an expression, which only the source's own database can work out."""
    filled: Filled | None = None
    touched: bool = False
    comment: str = ""


@dataclass
class Reference:
    columns: list[str]
    target: str
    """A table's name, with its schema if that was written."""
    target_columns: list[str]
    """Empty for the target's primary key."""
    on_delete: str | None = None
    by_name: bool = False


@dataclass
class Index:
    name: str
    columns: list[str]
    is_plain: bool = True
    """Whether it is an ordinary index of those columns, over all rows."""


@dataclass
class Check:
    name: str
    condition: exp.Expr | None
    """None if it could not be parsed."""
    source: str


Constraint = list[str] | Reference | Index | Check
"""A list is the columns of a key or a unique constraint."""


@dataclass
class Table:
    name: str
    namespace: str | None = None
    columns: list[Column] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    unique: list[list[str]] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    indexes: list[Index] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    named: dict[str, Constraint] = field(default_factory=dict)
    """Its constraints and indexes, by the lower-case name that a migration would drop."""
    role: Role = "entity"
    comment: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.namespace}.{self.name}" if self.namespace else self.name

    def column(self, name: str) -> Column | None:
        matches = [column for column in self.columns if column.name.casefold() == name.casefold()]
        exact = [column for column in matches if column.name == name]
        return next(iter(exact or matches), None)

    def drop(self, dropped: Constraint | None) -> None:
        self.key = [] if self.key is dropped else self.key
        self.unique = [one for one in self.unique if one is not dropped]
        self.references = [one for one in self.references if one is not dropped]
        self.indexes = [one for one in self.indexes if one is not dropped]
        self.checks = [one for one in self.checks if one is not dropped]


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    line: int | None
    source: str
    file: str | None = None


@dataclass(frozen=True)
class Unreadable:
    line: int | None
    statement: str
    why: str
    file: str | None = None
    """Which migration, if the source is a folder."""


@dataclass
class Schema:
    name: str
    dialect: Dialect
    tables: dict[str, Table] = field(default_factory=dict)
    """By full name."""
    types: dict[str, Type] = field(default_factory=dict)
    """The enums and domains declared so far, by lower-case name."""
    features: list[Feature] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was understood, but is changed or left out in the module."""
    description: str = ""

    @property
    def entities(self) -> list[Table]:
        return [table for table in self.tables.values() if table.role == "entity"]

    def table(self, name: str, near: Table | None = None) -> Table | None:
        """Finds a table in `near`'s namespace, or by a unique match of its name in any case."""
        qualified = f"{near.namespace}.{name}" if near else name
        if found := self.tables.get(qualified) or self.tables.get(name):
            return found
        wanted, tables = name.casefold(), self.tables.values()
        matches = [t for t in tables if wanted in (t.full_name.casefold(), t.name.casefold())]
        return matches[0] if len(matches) == 1 else None

    def references_to(self, table: Table) -> list[tuple[Table, Reference]]:
        return [
            (other, reference)
            for other in self.tables.values()
            for reference in other.references
            if self.table(reference.target, other) is table
        ]


def place(file: str | None, line: int | None) -> str:
    """Such as `V2__plants.sql, line 3`. Empty for a live database."""
    return ", ".join(filter(None, [file, f"line {line}" if line else None]))
