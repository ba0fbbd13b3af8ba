"""Reads and writes an entity's rows. Columns are untyped, so any existing data can be read."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from eitherway.apps.modgen._module import Entity
from eitherway.apps.modgen._serve import values
from eitherway.apps.modgen._serve.tables import namespace_of
from eitherway.plugin import Problem

Row = dict[str, Any]
"""Values by field name."""

_KEY_PREFIX = "row"  # starlette-admin's script would parse a key that is plain JSON.
# The built-in column that identifies a row in an existing table with no key.
_ROW_ID_COLUMN = {"sqlite": "rowid", "postgresql": "ctid"}


class Rows:
    def __init__(self, entity: Entity, engine: sa.Engine) -> None:
        self.entity, namespace = entity, namespace_of(entity, engine)
        columns = sa.inspect(engine).get_columns(entity.table, namespace)
        existing = {column["name"].casefold() for column in columns}
        names = {field.name: field.column for field in entity.fields}
        for name, column in names.items():
            if column.casefold() in existing:
                continue
            is_key = (name,) == entity.key
            if not (is_key and entity.key_is_added and engine.dialect.name in _ROW_ID_COLUMN):
                fix = "Add it, as its key." if is_key else "Build the module again."
                raise Problem(f"The table {entity.table} has no column {column}. {fix}")
            names[name] = _ROW_ID_COLUMN[engine.dialect.name]
        self._columns: dict[str, sa.ColumnClause[Any]] = {n: sa.column(c) for n, c in names.items()}
        self._table = sa.table(entity.table, *self._columns.values(), schema=namespace)
        self._labelled = [column.label(name) for name, column in self._columns.items()]

    def key_of(self, row: Row) -> str:
        """Encodes a row's key as text for a URL."""
        parts = [row[name] for name in self.entity.key]
        encoded = [{"hex": part.hex()} if isinstance(part, bytes) else part for part in parts]
        return _KEY_PREFIX + json.dumps(encoded, default=str)

    def with_key(self, db: sa.Connection, key: str) -> Row | None:
        try:
            encoded = json.loads(key.removeprefix(_KEY_PREFIX))
            parts = [bytes.fromhex(p["hex"]) if isinstance(p, dict) else p for p in encoded]
            wanted = dict(zip(self.entity.key, parts, strict=True))
        except (ValueError, TypeError, KeyError):
            return None
        return next(iter(self.where(db, wanted)), None)

    def where(self, db: sa.Connection, wanted: Mapping[str, Any]) -> list[Row]:
        query = sa.select(*self._labelled).where(*self._equals(wanted))
        return [dict(row) for row in db.execute(query).mappings()]

    def page(
        self,
        db: sa.Connection,
        text: str | None,
        sorts: Sequence[tuple[str, str]],
        skip: int,
        limit: int,
    ) -> list[Row]:
        known = [
            (self._columns[name], direction) for name, direction in sorts if name in self._columns
        ]
        order = [c.desc() if direction == "desc" else c for c, direction in known]
        query = sa.select(*self._labelled).where(*self._contains(text)).offset(skip)
        query = query.order_by(*order, *(self._columns[name] for name in self.entity.key))
        query = query.limit(limit if limit > 0 else None)
        return [dict(row) for row in db.execute(query).mappings()]

    def count(self, db: sa.Connection, text: str | None) -> int:
        query = sa.select(sa.func.count()).select_from(self._table).where(*self._contains(text))
        return int(db.scalar(query) or 0)

    def insert(self, db: sa.Connection, submitted: Row) -> Row:
        row = {name: value for name, value in submitted.items() if value is not None}
        for field in (field for field in self.entity.fields if field.name not in row):
            if field.filled == "next":
                highest = db.scalar(sa.select(sa.func.max(self._columns[field.name])))
                row[field.name] = (highest or 0) + 1
            elif (value := values.default_for(field)) is not None:
                row[field.name] = value
        statement = self._table.insert().values(self._bind(row))
        if db.dialect.insert_returning:
            return dict(db.execute(statement.returning(*self._labelled)).mappings().one())
        last_id = db.execute(statement).lastrowid
        return self.where(db, {name: row.get(name, last_id) for name in self.entity.key})[0]

    def update(self, db: sa.Connection, row: Row, changes: Row) -> Row:
        if not changes:
            return row
        changes = changes | {f.name: values.default_for(f) for f in self.entity.fields if f.touched}
        is_this_row = self._equals(self._key(row))
        statement = self._table.update().where(*is_this_row).values(self._bind(changes))
        if db.dialect.update_returning:
            return dict(db.execute(statement.returning(*self._labelled)).mappings().one())
        db.execute(statement)
        return self.where(db, self._key(row | changes))[0]

    def delete(self, db: sa.Connection, row: Row) -> None:
        db.execute(self._table.delete().where(*self._equals(self._key(row))))

    def _key(self, row: Row) -> Row:
        return {name: row[name] for name in self.entity.key}

    def _equals(self, wanted: Mapping[str, Any]) -> list[sa.ColumnElement[bool]]:
        return [column == value for column, value in self._bind(wanted).items()]

    def _bind(self, row: Mapping[str, Any]) -> dict[Any, Any]:
        """Binds the values without types, so that the database converts the text."""
        return {
            self._columns[n]: sa.bindparam(None, v, sa.types.NullType()) for n, v in row.items()
        }

    def _contains(self, text: str | None) -> list[sa.ColumnElement[bool]]:
        if not text:
            return []
        fields = [field for field in self.entity.fields if field.type.kind != "binary"]
        texts = (sa.cast(self._columns[field.name], sa.String) for field in fields)
        return [sa.or_(sa.false(), *(column.icontains(text, autoescape=True) for column in texts))]
