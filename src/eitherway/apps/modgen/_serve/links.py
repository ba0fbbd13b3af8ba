"""Relations as a form shows them: one row to pick, or many through a join table."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from eitherway.apps.modgen._module import Relation
from eitherway.apps.modgen._serve.rows import Row, Rows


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
        if other := self.target.with_key(db, key):
            return self.foreign_key(other)
        raise ValueError("That row has been deleted. Choose another.")


@dataclass(frozen=True)
class ToMany:
    link: Rows
    near: ToOne
    far: ToOne

    def get(self, db: sa.Connection, row: Row) -> list[Row]:
        links = self.link.where(db, self.near.foreign_key(row))
        return [other for link in links if (other := self.far.get(db, link))]

    def set(self, db: sa.Connection, row: Row, keys: list[str]) -> None:
        """Links `row` to exactly these keys. Existing links keep their ids and dates."""
        wanted = dict.fromkeys(keys)
        for link in self.link.where(db, self.near.foreign_key(row)):
            other = self.far.get(db, link)
            if other and wanted.pop(self.far.target.key_of(other), False) is False:
                self.link.delete(db, link)
        for key in wanted:
            self.link.insert(db, self.near.foreign_key(row) | self.far.select(db, key))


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
    """Whether this is a plain two-way join table, edited in the forms of its two entities."""
    entity = rows.entity
    is_pair = entity.is_link and len(entity.relations) == 2
    return is_pair and not any(field.is_required for field in entity.plain_fields)
