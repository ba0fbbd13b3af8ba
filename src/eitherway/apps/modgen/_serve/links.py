"""A relation as a form shows it: one row to pick, or many through a join table."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from eitherway.apps.modgen._module import Relation
from eitherway.apps.modgen._serve.rows import Row, Rows


@dataclass(frozen=True)
class ToOne:
    relation: Relation
    target: Rows

    def of(self, db: sa.Connection, row: Row) -> Row | None:
        wanted = dict(
            zip(self.relation.target_fields, map(row.get, self.relation.fields), strict=True)
        )
        return (
            next(iter(self.target.where(db, wanted)), None) if None not in wanted.values() else None
        )

    def pointing_at(self, other: Row) -> Row:
        return dict(
            zip(self.relation.fields, map(other.get, self.relation.target_fields), strict=True)
        )

    def chosen(self, db: sa.Connection, key: str) -> Row:
        """Raises `ValueError`."""
        if other := self.target.with_key(db, key):
            return self.pointing_at(other)
        raise ValueError("That row is gone. Choose another.")


@dataclass(frozen=True)
class ToMany:
    link: Rows
    near: ToOne
    far: ToOne

    def of(self, db: sa.Connection, row: Row) -> list[Row]:
        links = self.link.where(db, self.near.pointing_at(row))
        return [other for link in links if (other := self.far.of(db, link))]

    def set(self, db: sa.Connection, row: Row, keys: list[str]) -> None:
        """Links that stay are not rewritten, so their ids and dates do too."""
        wanted = dict.fromkeys(keys)
        for link in self.link.where(db, self.near.pointing_at(row)):
            other = self.far.of(db, link)
            if other and wanted.pop(self.far.target.key_of(other), False) is False:
                self.link.delete(db, link)
        for key in wanted:
            self.link.insert(db, self.near.pointing_at(row) | self.far.chosen(db, key))


def to_many(name: str, tables: Mapping[str, Rows]) -> dict[str, ToMany]:
    """An entity's relations through the join tables that have no screen of their own."""
    found = {}
    for link in (rows for rows in tables.values() if is_hidden(rows)):
        ends = [ToOne(relation, tables[relation.target]) for relation in link.entity.relations]
        for near, far in (ends, ends[::-1]):
            if near.relation.target == name:
                found[f"{link.entity.name}__{far.relation.name}"] = ToMany(link, near, far)
    return found


def is_hidden(rows: Rows) -> bool:
    entity = rows.entity
    is_pair = entity.is_link and len(entity.relations) == 2
    return is_pair and not any(field.is_required for field in entity.plain_fields)
