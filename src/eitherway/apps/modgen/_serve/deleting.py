"""Works out what a delete would do to other rows, from the database's own foreign keys."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from eitherway.apps.modgen._names import label
from eitherway.apps.modgen._serve.links import is_hidden
from eitherway.apps.modgen._serve.rows import Row, Rows, untyped
from eitherway.apps.modgen._serve.tables import namespace_of

_ROWS_A_QUERY, _MAX_ROWS, _MAX_BLOCKERS = 2000, 10_000, 10

Stored = dict[str, Any]
"""Values by lower-case column name."""


class _Table(NamedTuple):
    namespace: str | None
    name: str


class _ForeignKey(NamedTuple):
    table: _Table
    columns: tuple[str, ...]
    target: _Table
    target_columns: tuple[str, ...]
    on_delete: str | None


@dataclass
class Effects:
    """Counts of other rows, by their table's label."""

    deleted: Counter[str] = field(default_factory=Counter)
    cleared: Counter[str] = field(default_factory=Counter)
    """Those that stay, and lose their reference."""
    blocking: Counter[str] = field(default_factory=Counter)
    blockers: dict[str, list[tuple[str, Row]]] = field(default_factory=dict)
    """The first few of those, each with its entity's name."""
    is_partial: bool = False
    """Whether some counts were cut short, so that they are only the least."""


def effects_of(
    db: sa.Connection, tables: Mapping[str, Rows], rows: Rows, doomed: Sequence[Row]
) -> Effects:
    keys, start = _foreign_keys(db, tables), _table_of(rows, db)
    # The module itself removes a row's links.
    links = {_table_of(one, db) for one in tables.values() if is_hidden(one)}
    first = [
        stored
        for row in doomed
        for stored in _read(db, start, [{rows.column_of(n): row[n] for n in rows.entity.key}])
    ]
    gone, effects = {(start, repr(row)) for row in first}, Effects()
    staying: dict[tuple[_Table, str], bool] = {}
    read: dict[tuple[_Table, str], Stored] = {}
    screens = {_folded(_table_of(one, db)): one for one in tables.values() if not is_hidden(one)}
    waiting = [(start, first)]
    while waiting:
        table, parents = waiting.pop()
        for key in keys[_folded(table)]:
            wanted = [
                dict(zip(key.columns, (p[c.casefold()] for c in key.target_columns), strict=True))
                for p in parents
            ]
            matching = _read(db, key.table, [one for one in wanted if None not in one.values()])
            found = [*islice(matching, _MAX_ROWS)]
            effects.is_partial |= len(found) == _MAX_ROWS
            children = [child for child in found if (key.table, repr(child)) not in gone]
            marks = [(key.table, repr(child)) for child in children]
            if key.on_delete == "CASCADE" or (parents is first and key.table in links):
                gone.update(marks)
                effects.deleted[label(key.table.name)] += len(children)
                waiting += [(key.table, children)] if children else []
            else:
                read |= zip(marks, children, strict=True)
                blocks = key.on_delete not in ("SET NULL", "SET DEFAULT")
                staying |= {mark: blocks or staying.get(mark, False) for mark in marks}
    for mark, blocks in staying.items():
        if mark not in gone:
            (effects.blocking if blocks else effects.cleared)[label(mark[0].name)] += 1
            if blocks and (theirs := screens.get(_folded(mark[0]))):
                listed = effects.blockers.setdefault(label(mark[0].name), [])
                if len(listed) < _MAX_BLOCKERS and not theirs.entity.key_is_added:
                    row = {f.name: read[mark][f.column.casefold()] for f in theirs.entity.fields}
                    listed.append((theirs.entity.name, row))
    effects.deleted = +effects.deleted
    return effects


def _read(db: sa.Connection, table: _Table, wanted: list[dict[str, Any]]) -> Iterator[Stored]:
    source = sa.table(table.name, schema=table.namespace)
    for start in range(0, len(wanted), _ROWS_A_QUERY):
        batch = wanted[start : start + _ROWS_A_QUERY]
        keys = [sa.tuple_(*map(untyped, one.values())) for one in batch]
        matches = sa.tuple_(*map(sa.column, batch[0])).in_(keys)
        query: sa.Select[Any] = sa.select(sa.text("*")).select_from(source).where(matches)
        query = query.limit(_MAX_ROWS)
        for row in db.execute(query).mappings():
            yield {name.casefold(): value for name, value in row.items()}


def _foreign_keys(db: sa.Connection, tables: Mapping[str, Rows]) -> dict[_Table, list[_ForeignKey]]:
    """By their target. A relation that only the module knows of blocks a delete."""
    declared = list(_of_sqlite(db) if db.dialect.name == "sqlite" else _of_server(db))
    known = {(_folded(key.table), *map(str.casefold, key.columns)) for key in declared}
    for rows in tables.values():
        for relation in rows.entity.relations:
            table, target = _table_of(rows, db), tables[relation.target]
            columns = tuple(map(rows.column_of, relation.fields))
            if (_folded(table), *map(str.casefold, columns)) not in known:
                theirs = tuple(map(target.column_of, relation.target_fields))
                declared.append(_ForeignKey(table, columns, _table_of(target, db), theirs, None))
    by_target = defaultdict(list)
    for key in declared:
        by_target[_folded(key.target)].append(key)
    return by_target


def _of_server(db: sa.Connection) -> Iterator[_ForeignKey]:
    inspector, default = sa.inspect(db), db.dialect.default_schema_name
    others = inspector.get_schema_names() if db.dialect.name == "postgresql" else []
    for namespace in (None, *(name for name in others if name != default)):
        for (_, name), keys in inspector.get_multi_foreign_keys(namespace).items():
            for key in keys:
                theirs = None if key["referred_schema"] == default else key["referred_schema"]
                yield _ForeignKey(
                    _Table(namespace, name),
                    tuple(key["constrained_columns"]),
                    _Table(theirs, key["referred_table"]),
                    tuple(key["referred_columns"]),
                    key.get("options", {}).get("ondelete"),
                )


def _of_sqlite(db: sa.Connection) -> Iterator[_ForeignKey]:
    """SQLAlchemy misses an ON DELETE that is written beside a column."""
    parts = defaultdict(list)
    for name, number, target, on_delete, *pair in db.exec_driver_sql(
        """SELECT t.name, k.id, k."table", k.on_delete, k."from", coalesce(k."to",
            (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
        FROM sqlite_master t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'"""
    ):
        parts[name, number, target, on_delete].append(pair)
    for (name, _, target, on_delete), pairs in parts.items():
        columns, theirs = zip(*pairs, strict=True)
        yield _ForeignKey(_Table(None, name), columns, _Table(None, target), theirs, on_delete)


def _table_of(rows: Rows, db: sa.Connection) -> _Table:
    return _Table(namespace_of(rows.entity, db.engine), rows.entity.table)


def _folded(table: _Table) -> _Table:
    return table._replace(name=table.name.casefold())
