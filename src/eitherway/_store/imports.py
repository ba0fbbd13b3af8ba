"""Past answers that `eitherway import` has stored. They teach a learner, and are not calls."""

import math
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from eitherway._store import learners, tags
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.record import from_text

BATCH = 500
ID_PREFIX = "0" * 16
"""Where a record's id has its time. So imports sort before every call."""

_UPDATED = ("answer", "label", "tags")
_KEEP_OR_UPDATE = "(id) DO UPDATE SET " + ", ".join(
    f"{name} = coalesce(excluded.{name}, eitherway_imports.{name})" for name in _UPDATED
)


class Import(NamedTuple):
    """The values are JSON text, as `redact` left them."""

    id: str
    decision: str
    partition_key: str
    file: str
    created_at: float
    basis: str
    input: str
    rule_value: str | None
    answer: str | None
    label: str | None
    tags: str | None


_SELECT = f"SELECT {', '.join(Import._fields)} FROM eitherway_imports"


def add(sql: Sql, batch: Sequence[Import]) -> int:
    """Store one decision's rows, and count the new ones. An old one may gain a label or tags."""
    query = f"{_SELECT} WHERE id IN {placeholders(len(batch))}"
    stored = {row[0]: Import(*row) for row in sql.read(query, *(one.id for one in batch))}

    def is_news(one: Import) -> bool:
        old = stored.get(one.id)
        return not old or any(getattr(one, n) not in (None, getattr(old, n)) for n in _UPDATED)

    if news := sorted(filter(is_news, batch)):
        with sql.transaction(durable=True):
            sql.insert("eitherway_imports", Import._fields, news, _KEEP_OR_UPDATE)
            _note_change(sql, news[0].decision)
    return len(batch) - len(stored)


def read(
    sql: Sql, decision: str, partition: str | None, after: str, *, labelled: bool
) -> list[Import]:
    """Return a page in the order of ids, which is random. None stands for every partition."""
    key = () if partition is None else (partition,)
    return [
        Import(*row)
        for row in sql.read(
            f"{_SELECT} WHERE decision = ?{' AND partition_key = ?' * len(key)} AND id > ? "
            f"AND {'label' if labelled else 'answer'} IS NOT NULL ORDER BY id LIMIT {BATCH}",
            decision,
            *key,
            after,
        )
    ]


def version(sql: Sql, decision: str) -> str:
    """Empty if the decision has never had any."""
    found = sql.read("SELECT version FROM eitherway_imported WHERE decision = ?", decision)
    return found[0][0] if found else ""


def count(sql: Sql, decision: str) -> int:
    return int(
        sql.read("SELECT count(*) FROM eitherway_imports WHERE decision = ?", decision)[0][0]
    )


def files(sql: Sql, decision: str) -> list[str]:
    query = "SELECT DISTINCT file FROM eitherway_imports WHERE decision = ? ORDER BY 1"
    return [file for (file,) in sql.read(query, decision)]


def ids_from(sql: Sql, decision: str, file: str | None) -> list[str]:
    query = "SELECT id FROM eitherway_imports WHERE decision = ? AND file = coalesce(?, file)"
    return [one for (one,) in sql.read(query, decision, file)]


def ids_before(sql: Sql, cutoff: float, *, keeps_labelled: bool) -> list[str]:
    """An import's age counts from when it was imported."""
    is_taught = (
        "label IS NOT NULL "
        "AND decision IN (SELECT decision FROM eitherway_deployments WHERE teacher = 'both')"
    )
    unless = f" AND NOT ({is_taught})" * keeps_labelled
    query = f"SELECT id FROM eitherway_imports WHERE created_at < ?{unless} LIMIT {BATCH}"
    return [one for (one,) in sql.read(query, cutoff)]


def count_before(sql: Sql, cutoff: float) -> int:
    return int(
        sql.read("SELECT count(*) FROM eitherway_imports WHERE created_at < ?", cutoff)[0][0]
    )


def tagged_ids(sql: Sql, wanted: Mapping[str, str]) -> Iterator[str]:
    condition, *parameters = tags.condition(wanted)
    rows = sql.read(f"SELECT id, tags FROM eitherway_imports WHERE {condition}", *parameters)
    return (one for one, stored in rows if tags.matches(one, from_text(stored), wanted))


def remove(sql: Sql, ids: Sequence[str]) -> None:
    """Remove up to `BATCH` imports, and every fit that may hold one."""
    if not ids:
        return
    among = f"FROM eitherway_imports WHERE id IN {placeholders(len(ids))}"
    with sql.transaction():
        held_in = sql.read(f"SELECT DISTINCT decision, partition_key {among}", *ids)
        sql.run(f"DELETE {among}", *ids)
        learners.delete_fits(sql, dict.fromkeys(held_in, math.inf), ())
        for decision in sorted({decision for decision, _ in held_in}):
            _note_change(sql, decision)


def _note_change(sql: Sql, decision: str) -> None:
    sql.upsert("eitherway_imported", ("decision", "version"), [(decision, uuid.uuid4().hex)])
