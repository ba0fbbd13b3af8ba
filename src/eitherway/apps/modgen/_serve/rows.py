"""One entity's rows. Its columns have no types here, so that any table's data reads as it is."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from eitherway.apps.modgen._module import Entity
from eitherway.apps.modgen._serve import values
from eitherway.apps.modgen._serve.tables import namespace_of
from eitherway.plugin import Problem

Row = dict[str, Any]
"""By field name."""

_KEY_MARK = "row"  # The admin library's script would parse a key that is JSON.
# What names a row in a table that was there before, and has no key.
_ROW_ADDRESS = {"sqlite": "rowid", "postgresql": "ctid"}


class Rows:
    def __init__(self, entity: Entity, engine: sa.Engine) -> None:
        self.entity, namespace = entity, namespace_of(entity, engine)
        there = {
            c["name"].casefold() for c in sa.inspect(engine).get_columns(entity.table, namespace)
        }
        names = {field.name: field.column for field in entity.fields}
        for name, column in names.items():
            if column.casefold() in there:
                continue
            if not (
                entity.key_is_added
                and (name,) == entity.key
                and engine.dialect.name in _ROW_ADDRESS
            ):
                raise Problem(
                    f"The table {entity.table} has no column {column}. "
                    + (
                        "Add it, as its key."
                        if (name,) == entity.key
                        else "Build the module again."
                    )
                )
            names[name] = _ROW_ADDRESS[engine.dialect.name]
        self._columns: dict[str, sa.ColumnClause[Any]] = {n: sa.column(c) for n, c in names.items()}
        self._table = sa.table(entity.table, *self._columns.values(), schema=namespace)
        self._labelled = [column.label(name) for name, column in self._columns.items()]

    def key_of(self, row: Row) -> str:
        """Text that stands for a row in a URL, whatever its key is made of."""
        parts = [row[name] for name in self.entity.key]
        return _KEY_MARK + json.dumps(
            [{"hex": p.hex()} if isinstance(p, bytes) else p for p in parts], default=str
        )

    def with_key(self, db: sa.Connection, key: str) -> Row | None:
        try:
            parts = [
                bytes.fromhex(p["hex"]) if isinstance(p, dict) else p
                for p in json.loads(key.removeprefix(_KEY_MARK))
            ]
            wanted = dict(zip(self.entity.key, parts, strict=True))
        except (ValueError, TypeError, KeyError):
            return None
        return next(iter(self.where(db, wanted)), None)

    def where(self, db: sa.Connection, wanted: Mapping[str, Any]) -> list[Row]:
        return [
            dict(row)
            for row in db.execute(sa.select(*self._labelled).where(*self._are(wanted))).mappings()
        ]

    def page(
        self,
        db: sa.Connection,
        text: str | None,
        sorts: Sequence[tuple[str, str]],
        skip: int,
        limit: int,
    ) -> list[Row]:
        known = [(self._columns[name], way) for name, way in sorts if name in self._columns]
        order = [c.desc() if way == "desc" else c for c, way in known]
        query = sa.select(*self._labelled).where(*self._mention(text)).offset(skip)
        query = query.order_by(*order, *(self._columns[name] for name in self.entity.key))
        return [
            dict(row) for row in db.execute(query.limit(limit if limit > 0 else None)).mappings()
        ]

    def count(self, db: sa.Connection, text: str | None) -> int:
        query = sa.select(sa.func.count()).select_from(self._table).where(*self._mention(text))
        return int(db.scalar(query) or 0)

    def insert(self, db: sa.Connection, given: Row) -> Row:
        row = {name: value for name, value in given.items() if value is not None}
        for field in (field for field in self.entity.fields if field.name not in row):
            if field.filled == "next":
                row[field.name] = (
                    db.scalar(sa.select(sa.func.max(self._columns[field.name]))) or 0
                ) + 1
            elif (value := values.filled_in(field)) is not None:
                row[field.name] = value
        statement = self._table.insert().values(self._bound(row))
        if db.dialect.insert_returning:
            return dict(db.execute(statement.returning(*self._labelled)).mappings().one())
        number = db.execute(statement).lastrowid
        return self.where(db, {name: row.get(name, number) for name in self.entity.key})[0]

    def update(self, db: sa.Connection, row: Row, changes: Row) -> Row:
        if not changes:
            return row
        changes = changes | {f.name: values.filled_in(f) for f in self.entity.fields if f.touched}
        statement = (
            self._table.update().where(*self._are(self._key(row))).values(self._bound(changes))
        )
        if db.dialect.update_returning:
            return dict(db.execute(statement.returning(*self._labelled)).mappings().one())
        db.execute(statement)
        return self.where(db, self._key(row | changes))[0]

    def delete(self, db: sa.Connection, row: Row) -> None:
        db.execute(self._table.delete().where(*self._are(self._key(row))))

    def _key(self, row: Row) -> Row:
        return {name: row[name] for name in self.entity.key}

    def _are(self, wanted: Mapping[str, Any]) -> list[sa.ColumnElement[bool]]:
        return [column == value for column, value in self._bound(wanted).items()]

    def _bound(self, row: Mapping[str, Any]) -> dict[Any, Any]:
        """With no type, which leaves it to the database to convert the text."""
        return {
            self._columns[n]: sa.bindparam(None, v, sa.types.NullType()) for n, v in row.items()
        }

    def _mention(self, text: str | None) -> list[sa.ColumnElement[bool]]:
        fields = [field for field in self.entity.fields if field.type.kind != "binary"]
        texts = (sa.cast(self._columns[field.name], sa.String) for field in fields)
        return (
            [sa.or_(sa.false(), *(one.icontains(text, autoescape=True) for one in texts))]
            if text
            else []
        )
