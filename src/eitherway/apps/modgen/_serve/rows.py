"""Reads and writes an entity's rows. Columns are untyped, so any existing data can be read."""

import json
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import sqlalchemy as sa

from eitherway.apps.modgen._module import Entity, Field
from eitherway.apps.modgen._serve import search, values
from eitherway.apps.modgen._serve.tables import namespace_of
from eitherway.plugin import Problem

Row = dict[str, Any]
"""Values by field name."""

Condition = sa.ColumnElement[bool]
Sorts = Sequence[tuple[str, str]]

_KEY_PREFIX = "row"  # starlette-admin's script would parse a key that is plain JSON.
# The built-in column that identifies a row in an existing table with no key.
_ROW_ID_COLUMN = {"sqlite": "rowid", "postgresql": "ctid"}
_NAME_SUFFIXES = ("name", "title", "label", "subject", "email")
_PERSON = ("(first|given|fore)_?name", "(last|family|sur)_?name")


class Rows:
    def __init__(self, entity: Entity, engine: sa.Engine) -> None:
        self.entity, namespace = entity, namespace_of(entity, engine)
        self._dialect = engine.dialect.name
        try:
            columns = sa.inspect(engine).get_columns(entity.table, namespace)
        except sa.exc.NoSuchTableError:
            raise Problem(
                f"There is no table {entity.table}. To create it, serve once without --read-only."
            ) from None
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
        self.title_fields = _title_fields(entity)
        self._labelled = [column.label(name) for name, column in self._columns.items()]

    @property
    def has_names(self) -> bool:
        """Otherwise a row goes by its entity and its key, as "Invoice 100" does."""
        return any(field.name.endswith(_NAME_SUFFIXES) for field in self.title_fields)

    def column_of(self, field: str) -> str:
        return self._columns[field].name

    def key_of(self, row: Row) -> str:
        """Encodes a row's key as text for a URL."""
        parts = [row[name] for name in self.entity.key]
        encoded = [{"hex": part.hex()} if isinstance(part, bytes) else part for part in parts]
        return _KEY_PREFIX + json.dumps(encoded, default=str)

    def title_of(self, row: Row, *, is_unique: bool = False) -> str:
        """With `is_unique`, it has the key too, which tells rows of one name apart."""
        entity, texts = self.entity, [str(row[f.name]) for f in self.title_fields if row[f.name]]
        others = (row[f.name] for f in entity.text_fields if not f.is_secret)
        parts = (str(values.to_form(row[name], entity.field(name))) for name in entity.key)
        is_hidden = entity.key_is_added or any(entity.field(name).is_secret for name in entity.key)
        key, title = "" if is_hidden else ", ".join(parts), " ".join(texts)[:80]
        if not (title and self.has_names):
            title = title or str(next(filter(None, others), ""))[:80]
            return ": ".join(
                filter(None, [f"{entity.label} {key}".strip(), title if title != key else ""])
            )
        return f"{title} ({key})" if is_unique and key not in ("", title) else title

    def with_key(self, db: sa.Connection, key: str, *, lock: bool = False) -> Row | None:
        try:
            encoded = json.loads(key.removeprefix(_KEY_PREFIX))
            parts = [bytes.fromhex(p["hex"]) if isinstance(p, dict) else p for p in encoded]
            wanted = dict(zip(self.entity.key, parts, strict=True))
        except (ValueError, TypeError, KeyError):
            return None
        if not all(isinstance(part, str | int | float | bytes | None) for part in parts):
            return None
        query = sa.select(*self._labelled).where(*self.equals(wanted)).limit(1)
        found = db.execute(query.with_for_update() if lock else query).mappings().first()
        return dict(found) if found else None

    def where(self, db: sa.Connection, wanted: Mapping[str, Any]) -> list[Row]:
        query = sa.select(*self._labelled).where(*self.equals(wanted))
        return [dict(row) for row in db.execute(query).mappings()]

    def stream(
        self, db: sa.Connection, conditions: Iterable[Condition], sorts: Sorts
    ) -> Iterator[Row]:
        query = self._sorted(conditions, sorts).execution_options(yield_per=1000)
        return map(dict, db.execute(query).mappings())

    def page(
        self,
        db: sa.Connection,
        conditions: Iterable[Condition],
        sorts: Sorts,
        skip: int,
        limit: int,
    ) -> list[Row]:
        query = self._sorted(conditions, sorts).offset(skip).limit(limit)
        return [dict(row) for row in db.execute(query).mappings()]

    def _sorted(self, conditions: Iterable[Condition], sorts: Sorts) -> sa.Select[Any]:
        known = [
            (self._columns[name], direction) for name, direction in sorts if name in self._columns
        ]
        order = [c.desc() if direction == "desc" else c for c, direction in known]
        query = sa.select(*self._labelled).where(*conditions)
        return query.order_by(*order, *(self._columns[name] for name in self.entity.key))

    def count(self, db: sa.Connection, conditions: Iterable[Condition]) -> int:
        query = sa.select(sa.func.count()).select_from(self._table).where(*conditions)
        return int(db.scalar(query) or 0)

    def insert(self, db: sa.Connection, submitted: Row) -> Row:
        """A field that is left out gets its default. None is stored as NULL."""
        row = dict(submitted)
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
        is_this_row = self.equals(self._key(row))
        statement = self._table.update().where(*is_this_row).values(self._bind(changes))
        if db.dialect.update_returning:
            return dict(db.execute(statement.returning(*self._labelled)).mappings().one())
        db.execute(statement)
        return self.where(db, self._key(row | changes))[0]

    def delete(self, db: sa.Connection, row: Row) -> None:
        self.delete_where(db, self._key(row))

    def delete_where(self, db: sa.Connection, wanted: Row) -> None:
        db.execute(self._table.delete().where(*self.equals(wanted)))

    def holds(self, word: str, fields: Iterable[Field] | None = None) -> Condition:
        searched = self.entity.fields if fields is None else fields
        shown = (field for field in searched if search.may_hold(field, word))
        found = (search.holds(self._columns[f.name], f, word, self._dialect) for f in shown)
        return sa.or_(sa.false(), *found)

    def between(self, name: str, first: date | None, last: date | None) -> list[Condition]:
        """Whole days. SQLite compares ISO 8601 as text, which comes to the same."""
        column, after = self._columns[name], last and last < date.max and last + timedelta(1)
        bounds = ((operator.ge, first), (operator.lt, after))
        return [is_so(column, untyped(str(day))) for is_so, day in bounds if day]

    def among(self, names: Sequence[str], chosen: sa.Select[Any]) -> Condition:
        return sa.tuple_(*(self._columns[name] for name in names)).in_(chosen)

    def select(self, names: Sequence[str], conditions: Iterable[Condition]) -> sa.Select[Any]:
        columns = (self._columns[name] for name in names)
        return sa.select(*columns).where(*conditions).correlate(None)

    def _key(self, row: Row) -> Row:
        return {name: row[name] for name in self.entity.key}

    def equals(self, wanted: Mapping[str, Any]) -> list[sa.ColumnElement[bool]]:
        return [column == value for column, value in self._bind(wanted).items()]

    def _bind(self, row: Mapping[str, Any]) -> dict[Any, Any]:
        """Binds the values without types, so that the database converts the text."""
        return {self._columns[name]: untyped(value) for name, value in row.items()}


def untyped(value: Any) -> sa.BindParameter[Any]:
    return sa.bindparam(None, value, sa.types.NullType())


def _title_fields(entity: Entity) -> list[Field]:
    """A first and a last name, or else the one text that best names a row."""
    plain = entity.plain_fields
    texts = [field for field in entity.text_fields if field in plain and not field.is_secret]
    person = [f for part in _PERSON for f in texts if re.fullmatch(part, f.name)]
    named = sorted(
        texts,
        key=lambda f: (f.name not in _NAME_SUFFIXES[:2], not f.name.endswith(_NAME_SUFFIXES)),
    )
    return person if len(person) == 2 else named[:1]
