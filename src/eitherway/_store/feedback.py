"""What people have said about calls: labels, overrides in an app, and verdicts in the console."""

import time
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, Literal, NamedTuple

from eitherway._store import deployments
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.record import first_id, from_text, in_partition

Kind = Literal["label", "override", "verdict"]
Verdict = Literal["rule", "model", "neither"]

KINDS: tuple[Kind, ...] = ("label", "override", "verdict")
"""In order of precedence."""
LABELS_A_BATCH = 2000

SERVED = "coalesce(CASE r.source WHEN 'llm' THEN r.llm_value ELSE r.rule_value END, 'null')"
"""SQL for the answer that was served by the record `r`."""
_IS_LAST_OVERRIDE = (
    "NOT EXISTS (SELECT 1 FROM eitherway_overrides "
    "WHERE record_id = f.record_id AND decision = f.decision AND id > f.id)"
)


class Feedback(NamedTuple):
    """What a person said the right answer to a call was."""

    kind: Kind
    value: Any
    """The right answer. A verdict gives None if `redact` removed the answer that it chose."""
    ruled_out: tuple[Any, ...] = ()
    """After the verdict `neither`: both answers, which are wrong. `value` is then unknown."""
    chance: float = 1.0
    """0 for a call that was chosen for review on its merits, which is no fair sample."""
    was_offered: bool = False
    created_at: float = 0.0


class LabelledCalls(NamedTuple):
    """Calls that were alike in all that accuracy depends on. The answers are stored JSON."""

    rule: str
    trust: str
    basis: str | None
    source: str
    rule_value: str | None
    llm_result: str | None
    llm_value: str | None
    label: str
    offer: str | None
    """The record's id, if it was offered for review."""
    calls: int


def latest(kind: Kind, column: str) -> str:
    """Return SQL for a column of the latest feedback of one kind on the record `r`."""
    # A new label or verdict replaces the old row, but every override is kept.
    last = " ORDER BY id DESC LIMIT 1" if kind == "override" else ""
    of_record = "record_id = r.id AND decision = r.decision"
    return f"(SELECT {column} FROM eitherway_{kind}s WHERE {of_record}{last})"


def _with_records(kind: Kind) -> str:
    """Return SQL that pairs each row `f` of feedback with its record `r`."""
    # SQLite takes CROSS JOIN as: start from the first table, which is far smaller.
    return (
        f"eitherway_{kind}s f CROSS JOIN eitherway_records r "
        "WHERE r.id = f.record_id AND r.decision = f.decision"
    )


def _of_offer(column: str) -> str:
    return f"(SELECT {column} FROM eitherway_offers WHERE record_id = r.id)"


def _strongest(
    given: Mapping[Kind, Any], kinds: Collection[Kind], rule: Any, model: Any
) -> Feedback | None:
    """Pick the feedback that takes precedence, given what each kind says about one call."""
    kind = next((kind for kind in KINDS if kind in given and kind in kinds), None)
    if kind is None:
        return None
    if kind != "verdict":
        return Feedback(kind, given[kind])
    if given[kind] == "neither":
        return Feedback(kind, None, ruled_out=(rule, model))
    return Feedback(kind, rule if given[kind] == "rule" else model)


def of_record(record: Mapping[str, Any], kinds: Collection[Kind] = KINDS) -> Feedback | None:
    """Return an exported record's label, else its override, else its verdict."""
    given: dict[Kind, Any] = {}
    # A stored label can be None, where that is an answer. One typed into an export has no time.
    if record.get("labelled_at") or record.get("label") is not None:
        given["label"] = record.get("label")
    if override := record.get("override"):
        given["override"] = override["value"]
    if record.get("verdict") in ("rule", "model", "neither"):
        given["verdict"] = record["verdict"]
    return _strongest(given, kinds, record.get("rule_value"), record.get("llm_value"))


def read(
    sql: Sql,
    decision: str,
    *,
    kinds: Collection[Kind] = KINDS,
    since: float = 0,
    before_id: str | None = None,
    limit: int = 1000,
    partition: str | None = None,
    latest_wins: bool = False,
) -> list[tuple[str, Feedback]]:
    """Return a page of logged calls' ids, newest first, with their strongest feedback of `kinds`.

    `since` is a time of the call, not of the feedback. Only the last page is short of `limit`.
    With `latest_wins`, the strongest is the last to be given, whatever its kind.
    """
    in_scope, *key = in_partition(partition)
    bounds = (decision, *key, first_id(since), *filter(None, [before_id]))
    given: dict[str, dict[Kind, Any]] = {}
    answers, circumstances = {}, dict[tuple[str, Kind], dict[str, Any]]()
    # The newest calls overall are among the newest of each kind.
    for kind in kinds:
        is_verdict = kind == "verdict"
        said = "f.verdict, r.rule_value, r.llm_value" if is_verdict else "f.value"
        for record_id, created_at, is_random, text, *sides in sql.read(
            f"SELECT r.id, f.created_at, {_of_offer('is_random')}, {said} "
            f"FROM {_with_records(kind)} AND f.decision = ? "
            f"AND {in_scope} AND f.record_id >= ?{' AND f.record_id < ?' if before_id else ''}"
            f"{f' AND {_IS_LAST_OVERRIDE}' if kind == 'override' else ''} "
            f"ORDER BY f.record_id DESC LIMIT {limit:d}",
            *bounds,
        ):
            given.setdefault(record_id, {})[kind] = text if is_verdict else from_text(text)
            circumstances[record_id, kind] = {
                "chance": float(is_random != 0),
                "was_offered": is_random is not None,
                "created_at": created_at,
            }
            if is_verdict:
                answers[record_id] = [*map(from_text, sides)]
    page = []
    for record_id in sorted(given, reverse=True)[:limit]:
        told = {kind: circumstances[record_id, kind] for kind in given[record_id]}
        among = [max(told, key=lambda kind: told[kind]["created_at"])] if latest_wins else kinds
        if found := _strongest(given[record_id], among, *answers.get(record_id, (None, None))):
            page.append((record_id, found._replace(**told[found.kind])))
    return page


def summary(sql: Sql, decision: str) -> list[tuple[Any, ...]]:
    """Return something that changes whenever feedback on a logged call is given or removed."""
    query = "SELECT count(*), max(f.created_at), sum(f.created_at) FROM {} AND f.decision = ?"
    return [sql.read(query.format(_with_records(kind)), decision)[0] for kind in KINDS]


def count(sql: Sql, decision: str, partition: str, called_since: float, given_since: float) -> int:
    in_scope, *key = in_partition(partition)
    query = f"SELECT count(*) FROM {{}} AND f.decision = ? AND {in_scope} AND f.record_id >= ?"
    parameters = decision, *key, first_id(called_since), given_since
    return sum(
        sql.read(f"{query.format(_with_records(kind))} AND f.created_at >= ?", *parameters)[0][0]
        for kind in KINDS
    )


def add_labels(sql: Sql, decision: str, labels: Mapping[str, str]) -> None:
    """Store labels as JSON, by record id, in place of any that those records had."""
    now = time.time()
    # Sorted, so that two writers cannot deadlock.
    rows = [(decision, record_id, now, value) for record_id, value in sorted(labels.items())]
    with sql.transaction(durable=True):
        sql.insert(
            "eitherway_labels",
            ("decision", "record_id", "created_at", "value"),
            rows,
            "(decision, record_id) "
            "DO UPDATE SET created_at = excluded.created_at, value = excluded.value",
        )


def labels_of(sql: Sql, decision: str) -> set[str]:
    """Return the ids of the logged calls that have a label."""
    query = f"SELECT r.id FROM {_with_records('label')} AND f.decision = ?"
    return {record_id for (record_id,) in sql.read(query, decision)}


def remove_label(sql: Sql, decision: str, record_id: str) -> None:
    with sql.transaction(durable=True):
        query = "DELETE FROM eitherway_labels WHERE decision = ? AND record_id = ?"
        sql.run(query, decision, record_id)


def logged_ids(sql: Sql, decision: str, ids: Sequence[str]) -> set[str]:
    """Return which of up to `LABELS_A_BATCH` ids belong to the decision's records."""
    query = f"SELECT id, decision FROM eitherway_records WHERE id IN {placeholders(len(ids))}"
    return {record_id for record_id, name in sql.read(query, *ids) if name == decision}


def labelled_calls(sql: Sql, decision: str, since: float) -> list[LabelledCalls]:
    """Group the labelled calls in SQL, which is far quicker than paging through `read`."""
    found = sql.read(
        "SELECT r.rule, r.trust, r.basis, r.source, r.rule_value, r.llm_result, r.llm_value, "
        f"f.value, {_of_offer('record_id')}, count(*) FROM {_with_records('label')} "
        "AND f.decision = ? AND f.record_id >= ? GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9",
        decision,
        first_id(since),
    )
    return [*map(LabelledCalls._make, found)]


def add_override(sql: Sql, record_id: str, decision: str, value: str) -> None:
    with sql.transaction(durable=True):
        sql.run(
            "INSERT INTO eitherway_overrides (record_id, decision, created_at, value) "
            "VALUES (?, ?, ?, ?)",
            record_id,
            decision,
            time.time(),
            value,
        )


def count_overrides(
    sql: Sql, decision: str | None, since: float, mode_set_by: str | None = None
) -> list[tuple[str, str, int]]:
    """Count, by decision and rule, the calls whose last override is not the served answer."""
    groups = sql.read(
        f"SELECT r.decision, r.rule, f.value, {SERVED}, count(*) FROM {_with_records('override')} "
        f"AND {_IS_LAST_OVERRIDE} AND f.record_id >= ?{' AND f.decision = ?' if decision else ''}"
        f"{' AND r.mode_set_by = ?' if mode_set_by else ''} GROUP BY 1, 2, 3, 4",
        first_id(since),
        *filter(None, (decision, mode_set_by)),
    )
    codec_of = cache(partial(deployments.codec, sql))
    return [
        (name, rule, calls)
        for name, rule, chosen, served, calls in groups
        if not codec_of(name).is_same(from_text(chosen), from_text(served))
    ]


def set_verdict(sql: Sql, record_id: str, verdict: Verdict | None) -> bool:
    """Store a verdict, or withdraw it with None. Return False if there is no such divergence."""
    found = sql.read(
        "SELECT decision, rule FROM eitherway_records WHERE id = ? AND NOT agrees", record_id
    )
    if found and verdict:
        columns = ("record_id", "decision", "rule", "verdict", "created_at")
        sql.upsert("eitherway_verdicts", columns, [(record_id, *found[0], verdict, time.time())])
    elif found:
        sql.run("DELETE FROM eitherway_verdicts WHERE record_id = ?", record_id)
    return bool(found)


def count_verdicts(sql: Sql, since: float) -> list[tuple[str, str, Verdict, int]]:
    """Count verdicts by decision, rule and verdict."""
    return sql.read(
        "SELECT decision, rule, verdict, count(*) FROM eitherway_verdicts WHERE record_id >= ? "
        "GROUP BY decision, rule, verdict",
        first_id(since),
    )
