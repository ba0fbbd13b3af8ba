"""Finds records."""

import contextlib
import math
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from operator import itemgetter
from typing import Any, Literal

from eitherway._base.jsonable import encode
from eitherway._base.settings import Location
from eitherway._base.vocabulary import FAULTS, SKIPS
from eitherway._store import deployments, search
from eitherway._store import tags as tagging
from eitherway._store.checks import CHECK_FAILED
from eitherway._store.db.connection import Connection
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.feedback import SERVED, latest
from eitherway._store.record import COLUMNS, first_id, from_text, timestamp, to_json

Logged = dict[str, Any]
"""A record as `export` writes it."""

Kind = Literal[
    "rule_alone", "fell_back", "model_answered", "model_failed", "has_detail", "audit_failed",
    "shadow_failed", "unmetered", "compared", "differed", "overridden", "labelled", "unlabelled",
    "served_wrong", "rule_wrong", "model_wrong", "inside_rollout", "outside_rollout",
    "by_learner", "by_cache", "by_model", "paused",
]  # fmt: skip

_PAGE_SIZE = 1000
_SEARCHED_FIRST = 20_000
_LABEL, _OVERRIDE = latest("label", "value"), latest("override", "value")
_WHOLE_RECORD = ", ".join(
    [*COLUMNS, _OVERRIDE, latest("verdict", "verdict"), _LABEL, latest("label", "created_at")]
)

_IN_LABELS = "id IN (SELECT record_id FROM eitherway_labels)"
_KINDS: dict[Kind, str] = {
    "rule_alone": f"source = 'rule' AND reason NOT IN {FAULTS} "
    "AND reason NOT IN ('learned', 'corrected', 'paused')",
    "by_learner": "reason IN ('learned', 'corrected')",
    "by_cache": "reason = 'cached'",
    "paused": "reason = 'paused'",
    "by_model": "source = 'llm' AND reason <> 'cached'",
    "fell_back": f"reason IN {FAULTS}",
    "model_answered": "llm_result = 'answered'",
    "model_failed": f"llm_result IN {FAULTS}",
    "has_detail": "detail IS NOT NULL",  # Nearly every failure, and it has an index.
    "audit_failed": f"{CHECK_FAILED} AND reason IN {SKIPS}",
    "shadow_failed": f"{CHECK_FAILED} AND reason NOT IN {SKIPS}",
    "unmetered": "calls IS NOT NULL AND input_tokens IS NULL",
    "compared": "agrees IS NOT NULL",
    "differed": "NOT agrees",
    "overridden": f"id IN (SELECT record_id FROM eitherway_overrides) AND {_OVERRIDE} <> {SERVED}",
    "labelled": f"{_IN_LABELS} AND {_LABEL} IS NOT NULL",
    "unlabelled": f"{_LABEL} IS NULL",
    "served_wrong": f"{_IN_LABELS} AND {_LABEL} <> {SERVED}",
    "rule_wrong": f"{_IN_LABELS} AND {_LABEL} <> rule_value",
    "model_wrong": f"{_IN_LABELS} AND llm_result IN ('answered', 'cached') "
    f"AND {_LABEL} <> coalesce(llm_value, 'null')",
    "inside_rollout": "mode_set_by = 'inside_rollout'",
    "outside_rollout": "mode_set_by = 'outside_rollout'",
}
# SQL compares text, and the same answer can be different text. So the codec confirms these kinds.
_MUST_DIFFER: dict[Kind, Callable[[Logged], tuple[Any, Any]]] = {
    "overridden": lambda record: (record["override"]["value"], record["value"]),
    "served_wrong": itemgetter("label", "value"),
    "rule_wrong": itemgetter("label", "rule_value"),
    "model_wrong": itemgetter("label", "llm_value"),
}


@dataclass(frozen=True, kw_only=True)
class Selection:
    id: str | None = None
    search: str = ""
    """Words, or a tag's value, as typed into a search box."""
    decision: str | None = None
    rule: str | None = None
    source: str | None = None
    reason: str | None = None
    model: str | None = None
    tags: Mapping[str, str] | None = None
    has_tags: bool = False
    label: str | None = None
    answer: str | None = None
    """The served answer. This, `label` and the tags' values are as a person would type them."""
    kinds: tuple[Kind, ...] = ()
    verdict: str | None = None
    """A verdict, or `open` for none yet."""
    even_if_judged: str | None = None
    """The id of a record that counts as `open`."""
    since: float | None = None
    until: float | None = None
    after_id: str | None = None
    before_id: str | None = None

    def conditions(self, sql: Sql) -> Iterator[tuple[Any, ...]]:
        """Yield each condition's SQL, followed by its parameters."""
        for column in ("id", "decision", "rule", "source"):
            if value := getattr(self, column):
                yield f"{column} = ?", value
        if self.reason:  # A shadow call's or an audit's failure is not its call's reason.
            yield "(reason = ? OR llm_result = ?)", self.reason, self.reason
        if self.model and "model_answered" in self.kinds:
            yield "model = ?", self.model
        elif self.model:  # The last model asked, or a model that failed before it.
            named = f"{encode(self.model).decode()}:"
            yield (
                "(model = ? OR replace(usage_by_model, ?, '') <> usage_by_model)",
                self.model,
                named,
            )
        if self.tags:
            yield tagging.condition(self.tags)
        yield from search.conditions(sql, self.search)
        if self.has_tags:
            yield ("tags IS NOT NULL",)
        if self.label:
            stored = self._as_stored(sql, self.label, "value FROM eitherway_labels")
            among = f"eitherway_labels WHERE value IN {placeholders(len(stored))}"
            yield f"id IN (SELECT record_id FROM {among})", *stored
        if self.answer:
            stored = self._as_stored(sql, self.answer, f"{SERVED} FROM eitherway_records r")
            yield f"{SERVED} IN {placeholders(len(stored))}", *stored
        for kind in self.kinds:
            yield (_KINDS[kind],)
        if self.verdict == "open":
            is_open = "NOT EXISTS (SELECT 1 FROM eitherway_verdicts WHERE record_id = r.id)"
            yield f"({is_open} OR id = ?)", self.even_if_judged or ""
        elif self.verdict:
            judged = "id IN (SELECT record_id FROM eitherway_verdicts WHERE verdict = ?)"
            yield f"({judged} OR id = ?)", self.verdict, self.even_if_judged or ""
        if self.after_id:
            yield "id > ?", self.after_id
        if self.since is not None:
            yield "id >= ?", first_id(self.since)
        if self.before_id:
            yield "id < ?", self.before_id
        if self.until is not None:
            yield "id < ?", first_id(self.until)

    def _as_stored(self, sql: Sql, typed: str, column: str) -> list[str]:
        """Return the JSON texts that a typed answer may be stored as: 5 may be "5", 5 or 5.0."""
        found, meanings = {encode(typed).decode(), typed}, [typed]
        with contextlib.suppress(ValueError, RecursionError, OverflowError):
            meanings.append(value := from_text(typed))
            found.add(encode(value).decode())
            if type(value) in (int, float):
                found |= {tagging.canonical(value), encode(float(value)).decode()}
        codec = deployments.codec(sql, self.decision) if self.decision else None
        # A Decimal, a time or a set has too many spellings to list, so look at those in the store.
        if codec and codec.closed_choices is None and codec.types & {"string", "array", "object"}:
            keys = {*map(codec.key, meanings)}
            stored = sql.read(f"SELECT DISTINCT {column} WHERE decision = ?", self.decision)
            found.update(text for (text,) in stored if codec.key(from_text(text)) in keys)
        return sorted(found)


def read_records(
    location: Location, selection: Selection, *, newest: int | None = None
) -> Generator[Logged]:
    """Stream records as JSON: all of them from the oldest, or some from the newest.

    They are read a page at a time, so a slow reader holds no lock. Ids sort by time.
    """
    left, order = (math.inf, "id") if newest is None else (newest, "id DESC")
    size = int(min(left, _PAGE_SIZE))
    with contextlib.closing(Connection(location, read_only=True)) as connection:
        codec_of = cache(lambda name: connection.run(partial(deployments.codec, decision=name)))
        # An id may instead be a tag's value, such as a trace's.
        wanted = search.as_id(selection.search)
        if wanted and connection.run(partial(_page, "id", Selection(id=wanted), "id", 1)):
            selection = replace(selection, id=wanted, search="")
        pairs = [_MUST_DIFFER[kind] for kind in selection.kinds if kind in _MUST_DIFFER]

        def is_wanted(record: Logged) -> bool:
            is_same = (codec_of(record["decision"]).is_same(*pair(record)) for pair in pairs)
            return not any(is_same)

        while left:
            rows = connection.run(partial(_page, _WHOLE_RECORD, selection, order, size))
            for row in rows:
                if left and _has_tags(row, selection.tags) and is_wanted(record := _as_json(row)):
                    left -= 1
                    yield record
            if len(rows) < size:
                return
            size, last = min(4 * size, _PAGE_SIZE), rows[-1][0]
            if newest is None:  # With two lower bounds, SQLite may start from the wrong one.
                selection = replace(selection, after_id=last, since=None)
            else:
                selection = replace(selection, before_id=last, until=None)


def tagged_ids(sql: Sql, wanted: Mapping[str, str], decision: str | None = None) -> Iterator[str]:
    """Yield the ids of the records that have all these tags, newest first."""
    selection = Selection(decision=decision, tags=wanted)
    size = 1  # A caller may want only the first hit, and seeking more could scan the whole log.
    while rows := _page("id, tags", selection, "id DESC", size, sql):
        yield from (one for one, tags in rows if tagging.matches(one, from_text(tags), wanted))
        selection, size = replace(selection, before_id=rows[-1][0]), _PAGE_SIZE


def tags_of_records(location: Location, decision: str) -> Generator[tuple[str, Any]]:
    """Stream the id and the tags of each of a decision's records that has any."""
    selection = Selection(decision=decision, has_tags=True)
    with contextlib.closing(Connection(location, read_only=True)) as connection:
        while rows := connection.run(partial(_page, "id, tags", selection, "id", 10 * _PAGE_SIZE)):
            yield from ((record_id, from_text(tags)) for record_id, tags in rows)
            selection = replace(selection, after_id=rows[-1][0])


def _page(columns: str, selection: Selection, order: str, size: int, sql: Sql) -> list[Any]:
    conditions = list(selection.conditions(sql))
    if selection.search and order == "id DESC":
        ids = _newest_matches(sql, conditions, selection.before_id, size)
        conditions = [(f"id IN {placeholders(len(ids))}" if ids else "FALSE", *ids)]
    return _select(sql, columns, conditions, f"{order} LIMIT {size}")


def _newest_matches(
    sql: Sql, conditions: list[tuple[Any, ...]], before_id: str | None, size: int
) -> list[str]:
    """Find ids among the latest records, where common words soon fill a page, and then in all."""
    latest = [("id < ?", before_id)] if before_id else []
    floor = _select(sql, "id", latest, f"id DESC LIMIT 1 OFFSET {_SEARCHED_FIRST}")
    recent = [("id >= ?", *row) for row in floor]
    found = _select(sql, "id", conditions + recent, f"id DESC LIMIT {size}")
    if floor and len(found) < size:
        # Sorting by an expression makes the database scan the table, which is far quicker than
        # walking the index of ids to each row.
        found = _select(sql, "id", conditions, f"id || '' DESC LIMIT {size}")
    return [record_id for (record_id,) in found]


def _select(sql: Sql, columns: str, conditions: list[tuple[Any, ...]], order: str) -> list[Any]:
    where = " AND ".join(condition for condition, *_ in conditions) or "TRUE"
    parameters = [value for _, *values in conditions for value in values]
    query = f"SELECT {columns} FROM eitherway_records r WHERE {where} ORDER BY {order}"
    return sql.read(query, *parameters)


def _has_tags(row: tuple[Any, ...], wanted: Mapping[str, str] | None) -> bool:
    return not wanted or tagging.matches(row[0], from_text(row[COLUMNS.index("tags")]), wanted)


def _as_json(row: tuple[Any, ...]) -> Logged:
    *values, override, verdict, label, labelled_at = row
    record = to_json(values)
    record["value"] = record["llm_value" if record["source"] == "llm" else "rule_value"]
    record["override"] = override and {"value": from_text(override)}
    record["verdict"] = verdict
    record["label"] = from_text(label)
    record["labelled_at"] = labelled_at and timestamp(labelled_at)
    return record
