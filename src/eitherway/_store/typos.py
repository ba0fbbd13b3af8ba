"""Checks typed names and tags against the log, since a misspelt pause would stop nothing."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from eitherway._store import counts, queries, tags
from eitherway._store.db.sql import Sql
from eitherway._store.record import from_text

# Pruning leaves these, so they still name a decision whose records are all gone.
_LASTING_TABLES = ("eitherway_deployments", "eitherway_standings")
_CALLS_FOR_SUGGESTIONS = 20_000


class UnknownTags(NamedTuple):
    message: str
    """What is missing, and what may have been meant."""
    nearest: Mapping[str, str] | None


def known_decisions(sql: Sql) -> list[str]:
    """Return every decision that has run with this store."""
    names = set(counts.decisions(sql))
    for table in filter(sql.has_table, _LASTING_TABLES):
        names.update(name for (name,) in sql.read(f"SELECT DISTINCT decision FROM {table}"))
    return sorted(names)


def check_tags(sql: Sql, decision: str, wanted: Mapping[str, str]) -> UnknownTags | None:
    """Describe the unknown tags, or return None if any logged call of the decision has them all."""
    if not wanted or any(queries.tagged_ids(sql, wanted, decision)):
        return None
    return describe_unknown(sql, decision, wanted)


def check_tag_key(sql: Sql, decision: str, key: str) -> str | None:
    """Return a message for the user, or None if a logged call of the decision has this tag."""
    condition, *parameters = tags.key_condition(key)
    query = f"SELECT 1 FROM eitherway_records WHERE decision = ? AND {condition}"
    if sql.read(f"{query} ORDER BY id DESC LIMIT 1", decision, *parameters):
        return None
    recent = _recent_tags(sql, decision)
    near = _nearest(key, recent)
    hint = f"Did you mean {near!r}?" if near else _keys_in_use(recent)
    return f"No logged call of {decision!r} has the tag {key!r}. {hint}"


def describe_unknown(sql: Sql, decision: str | None, wanted: Mapping[str, str]) -> UnknownTags:
    """Suggest tags from the latest calls, in place of tags that no call has."""
    recent, nearest = _recent_tags(sql, decision), {}
    for key, value in wanted.items():
        near_key = _nearest(key, recent) or key
        nearest[near_key] = _nearest(value, recent.get(near_key, ())) or value
    calls = f"No logged call of {decision!r}" if decision else "No logged call"
    missing = f"{calls} has {tags.shown(wanted)}."
    if nearest != wanted:
        return UnknownTags(f"{missing} Did you mean {tags.shown(nearest)}?", nearest)
    if wanted.keys() <= recent.keys():
        return UnknownTags(missing, None)
    return UnknownTags(f"{missing} {_keys_in_use(recent)}", None)


def _recent_tags(sql: Sql, decision: str | None) -> dict[str, set[str]]:
    """Return the values of each tag in the latest calls."""
    rows = sql.read(
        f"SELECT tags FROM eitherway_records {'WHERE decision = ?' if decision else ''} "
        f"ORDER BY id DESC LIMIT {_CALLS_FOR_SUGGESTIONS}",
        *filter(None, [decision]),
    )
    values = defaultdict(set)
    for (stored,) in set(rows):
        if isinstance(found := from_text(stored), dict):
            for key, value in found.items():
                values[key].add(tags.as_typed(value))
    return dict(values)


def _nearest(typed: str, known: Collection[str]) -> str | None:
    if typed in known:
        return typed
    if typed.isdigit():  # A similar number is somebody else's id.
        return None
    by_folded = {one.casefold(): one for one in sorted(known)}
    near = get_close_matches(typed.casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[near[0]] if near else None


def _keys_in_use(recent: Collection[str]) -> str:
    if recent:
        return f"The latest calls have: {', '.join(sorted(recent)[:20])}."
    return "The latest calls have no tags: using(tags=) sets them, and redact may remove them."
