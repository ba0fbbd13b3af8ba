"""The cache's replies in the store. Each belongs to the record of the call that paid for it."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eitherway._base.jsonable import decode, encode, sanitize
from eitherway._store.db.sql import Sql, placeholders

MAX_STORED = 100_000
_BATCH = 500
_MAX_SKEW_SECONDS = 60


class CachedReply(NamedTuple):
    key: str
    created_at: float
    expires_at: float
    model: str
    text: str
    confidence: float | None


def add(sql: Sql, replies: Iterable[tuple[str, CachedReply]]) -> None:
    """Store replies, each given with its record's id."""
    rows = {  # The text goes in as JSON, which keeps a NUL or broken Unicode.
        r.key: (*r._replace(model=sanitize(r.model), text=encode(r.text).decode()), record_id)
        for record_id, r in replies
    }
    # In one order everywhere, so that two writers cannot deadlock.
    sql.upsert("eitherway_replies", (*CachedReply._fields, "record_id"), sorted(rows.values()))


def find(sql: Sql, keys: Sequence[str]) -> list[CachedReply]:
    query = f"SELECT {', '.join(CachedReply._fields)} FROM eitherway_replies WHERE key IN "
    batches = (keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH))
    rows = (row for some in batches for row in sql.read(query + placeholders(len(some)), *some))
    # A reply from a host whose clock is ahead would stay fresh for too long.
    latest = time.time() + _MAX_SKEW_SECONDS
    found = (reply for reply in map(CachedReply._make, rows) if reply.created_at <= latest)
    return [reply._replace(text=decode(reply.text)) for reply in found]


def trim(sql: Sql, now: float) -> bool:
    """Remove a batch of the expired or surplus replies, and return whether more may be left."""
    query = "SELECT expires_at FROM eitherway_replies ORDER BY 1 DESC LIMIT 1 OFFSET ?"
    cutoff = max([now, *(surplus for (surplus,) in sql.read(query, MAX_STORED))])
    due = f"SELECT key FROM eitherway_replies WHERE expires_at <= ? LIMIT {_BATCH}"
    return sql.run(f"DELETE FROM eitherway_replies WHERE key IN ({due})", cutoff) == _BATCH


def generation(sql: Sql) -> int:
    if not sql.has_table("eitherway_cache_generation"):
        return 0
    return int(sql.read("SELECT generation FROM eitherway_cache_generation")[0][0])


def clear_memories(sql: Sql) -> None:
    """Have every running process empty its cache in memory."""
    sql.run("UPDATE eitherway_cache_generation SET generation = generation + 1")
