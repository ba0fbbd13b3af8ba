"""Relations as the screens show them: one row to pick, or many through a join table."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from eitherway.apps.modgen._module import Relation
from eitherway.apps.modgen._serve.rows import Condition, Row, Rows


@dataclass(frozen=True)
class ToOne:
    relation: Relation
    target: Rows

    def get(self, db: sa.Connection, row: Row) -> Row | None:
        values = map(row.get, self.relation.fields)
        key = dict(zip(self.relation.target_fields, values, strict=True))
        return None if None in key.values() else next(iter(self.target.where(db, key)), None)

    def foreign_key(self, other: Row) -> Row:
        values = map(other.get, self.relation.target_fields)
        return dict(zip(self.relation.fields, values, strict=True))

    def select(self, db: sa.Connection, key: str) -> Row:
        """Returns the foreign key for the row that the user picked. Raises `ValueError`."""
        if not (other := self.target.with_key(db, key)):
            raise ValueError("That row has been deleted. Choose another.")
        if None in (found := self.foreign_key(other)).values():
            raise ValueError("That row lacks the value by which it would be referred to.")
        return found


@dataclass(frozen=True)
class ToMany:
    link: Rows
    near: ToOne
    far: ToOne

    @property
    def label(self) -> str:
        """A link between two rows of one table is named for its role."""
        is_own = self.far.target is self.near.target
        return self.far.relation.label if is_own else self.far.target.entity.label

    def linked_to(self, row: Row) -> Condition:
        """Which of the far side's rows are linked to `row`."""
        links = self.link.select(
            self.far.relation.fields, self.link.equals(self.near.foreign_key(row))
        )
        return self.far.target.among(self.far.relation.target_fields, links)

    def add(self, db: sa.Connection, row: Row, key: str) -> None:
        if not self.link.where(db, link := self.near.foreign_key(row) | self.far.select(db, key)):
            self.link.insert(db, link)

    def remove(self, db: sa.Connection, row: Row, key: str) -> None:
        if other := self.far.target.with_key(db, key):
            self.link.delete_where(db, self.near.foreign_key(row) | self.far.foreign_key(other))


@dataclass(frozen=True)
class Children:
    """The rows of another entity that refer to a row, as an invoice's lines do."""

    rows: Rows
    parent: ToOne

    @property
    def label(self) -> str:
        relation, entity = self.parent.relation, self.rows.entity
        is_alone = sum(one.target == relation.target for one in entity.relations) == 1
        is_plain = is_alone and entity.name != relation.target
        return entity.label if is_plain else f"{entity.label} ({relation.label})"


def children_of(name: str, tables: Mapping[str, Rows]) -> dict[str, Children]:
    return {
        f"{rows.entity.name}__{relation.name}": Children(rows, ToOne(relation, tables[name]))
        for rows in tables.values()
        for relation in rows.entity.relations
        if relation.target == name and not is_hidden(rows)
    }


def to_many(name: str, tables: Mapping[str, Rows]) -> dict[str, ToMany]:
    """Returns an entity's relations through the join tables that have no screen of their own."""
    found = {}
    for link in (rows for rows in tables.values() if is_hidden(rows)):
        ends = [ToOne(relation, tables[relation.target]) for relation in link.entity.relations]
        for near, far in (ends, ends[::-1]):
            if near.relation.target == name:
                found[f"{link.entity.name}__{far.relation.name}"] = ToMany(link, near, far)
    return found


def is_hidden(rows: Rows) -> bool:
    """Whether this is a plain two-way join table, edited from its two entities."""
    entity = rows.entity
    is_pair = entity.is_link and len(entity.relations) == 2
    return is_pair and not any(field.is_required for field in entity.plain_fields)
