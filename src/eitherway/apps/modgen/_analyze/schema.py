"""A data model as its source declares it. Every name here is the source's own, and untrusted."""

from dataclasses import dataclass, field
from typing import Literal

from eitherway.apps.modgen._module import Default, Filled, Type

Dialect = Literal["postgres", "mysql", "sqlite"]
Role = Literal["entity", "join", "partition", "bookkeeping"]


@dataclass
class Column:
    name: str
    type: Type
    nullable: bool = True
    default: Default = None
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
class Table:
    name: str
    namespace: str | None = None
    columns: list[Column] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    unique: list[list[str]] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    role: Role = "entity"
    comment: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.namespace}.{self.name}" if self.namespace else self.name

    def column(self, name: str) -> Column | None:
        alike = [column for column in self.columns if column.name.casefold() == name.casefold()]
        return next(
            (column for column in alike if column.name == name), alike[0] if alike else None
        )


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    line: int | None
    source: str


@dataclass(frozen=True)
class Unreadable:
    line: int | None
    statement: str
    why: str


@dataclass
class Schema:
    name: str
    dialect: Dialect | Literal["spec"]
    tables: dict[str, Table] = field(default_factory=dict)
    """By full name."""
    features: list[Feature] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was read, and is not carried over as it is."""
    description: str = ""

    @property
    def entities(self) -> list[Table]:
        return [table for table in self.tables.values() if table.role == "entity"]

    def table(self, name: str, near: Table | None = None) -> Table | None:
        """As SQL finds it: in any case, and by its bare name if no other has that."""
        if found := self.tables.get(
            f"{near.namespace}.{name}" if near else name
        ) or self.tables.get(name):
            return found
        wanted = name.casefold()
        alike = [
            t for t in self.tables.values() if wanted in (t.full_name.casefold(), t.name.casefold())
        ]
        return alike[0] if len(alike) == 1 else None
