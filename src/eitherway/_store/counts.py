"""Running counts by hour and by day, kept in step with the records so that reports scan none.

A count has a measure and a label:

| Measure | Label |
| --- | --- |
| `SOURCE:REASON`, for calls; `audited`; `agreed` and `differed`, for comparisons | the rule |
| `consulted`, `answered`, `unmetered` (tokens unknown), `unbilled` | the call's last model |
| `requests`, and the `TOKEN_MEASURES` | each model |
| `elapsed` | a bucket, as `seconds_of` reads it |
| `score` | the score to two figures |
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from eitherway._base.vocabulary import FAULTS, SKIPS
from eitherway._store.db.sql import Sql
from eitherway._store.record import COLUMNS, RULE_COLUMNS, TOKEN_MEASURES, Row, first_id, from_text

HOUR, DAY = 3600, 86400

Count = tuple[int, str, str, str, int]
"""The start of a period, a decision, a measure, a label, and how many."""
_Amounts = Counter[tuple[str, object]]

_BUCKETS_A_DOUBLING = 8
_USAGE = ("consulted", "answered", "unmetered", "unbilled", "requests", *TOKEN_MEASURES)
_KEY = ("span", "start", "decision", "measure", "label")
_NEED_NO_REQUEST = ("cached", "paused", "over_budget")
_ADD = f"({', '.join(_KEY)}) DO UPDATE SET amount = eitherway_counts.amount + excluded.amount"

_OF_CALL = ("created_at", "decision", "source", "reason", "rule", "score", "elapsed")
_OF_MODEL = (
    "model", "models", "llm_result", "agrees",
    "calls", "input_tokens", "output_tokens", "usage_by_model",
)  # fmt: skip
_CALL, _MODEL = (itemgetter(*map(COLUMNS.index, names)) for names in (_OF_CALL, _OF_MODEL))

COUNTED = ", ".join(column if column in _OF_CALL + _OF_MODEL else "NULL" for column in COLUMNS)
"""Selects a row for `by_hour`, without its bulky content."""


def seconds_of(bucket: str) -> float:
    """Return the middle of an `elapsed` bucket, which is within 5% of every time in the bucket."""
    return float(2 ** (int(bucket) / _BUCKETS_A_DOUBLING))


def by_hour(rows: Iterable[Row]) -> list[Count]:
    """Count rows by hour. A row that completes an earlier record adds only its model part."""
    hours: defaultdict[tuple[int, str], _Amounts] = defaultdict(Counter)
    for row, is_completion, *_ in rows:
        created_at, decision, source, reason, rule, score, elapsed = _CALL(row)
        counts = hours[int(created_at // HOUR) * HOUR, decision]
        if not is_completion:
            counts[f"{source}:{reason}", rule] += 1
            counts["elapsed", round(math.log2(elapsed or 1e-9) * _BUCKETS_A_DOUBLING)] += 1
            if score is not None:
                counts["score", f"{score:.2g}"] += 1
        if len(row) > len(RULE_COLUMNS):
            _count_model_use(counts, row, rule, reason)
    return [
        (hour, decision, measure, str(label), amount)
        for (hour, decision), counts in hours.items()
        for (measure, label), amount in counts.items()
    ]


def _count_model_use(counts: _Amounts, row: Sequence[Any], rule: str, reason: str) -> None:
    model, models, result, agrees, requests, input_tokens, output_tokens, by_model = _MODEL(row)
    model = model or ""
    if agrees is not None:
        counts["agreed" if agrees else "differed", rule] += 1
    if requests is None or (result in _NEED_NO_REQUEST and not requests):
        return
    counts["audited", rule] += reason in SKIPS
    counts["consulted", model] += 1
    if models is not None:  # Older records were never counted so, and must not be subtracted.
        counts["answered", model] += result == "answered"
        # Nothing was sent, as behind an open breaker, or the server gave only errors.
        is_free = input_tokens == output_tokens == 0 and bool(model)
        counts["unbilled", model] += result in FAULTS and is_free
    counts["unmetered", model] += input_tokens is None
    totals = {"requests": requests, "input_tokens": input_tokens, "output_tokens": output_tokens}
    for name, usage in (from_text(by_model) if by_model else {model: totals}).items():
        for measure, amount in usage.items():
            counts[measure, name] += amount or 0


def add(sql: Sql, counts: Iterable[Count], sign: int = 1) -> None:
    changes: Counter[tuple[int, int, str, str, str]] = Counter()
    for hour, decision, measure, label, amount in counts:
        for span in (HOUR, DAY):
            changes[span, hour - hour % span, decision, measure, label] += sign * amount
    # In one order everywhere, so that two writers cannot deadlock.
    rows = [(*key, amount) for key, amount in sorted(changes.items()) if amount]
    sql.insert("eitherway_counts", (*_KEY, "amount"), rows, _ADD)
    if sign < 0:  # A count of zero would keep a removed rule or decision in the lists.
        for span, start in sorted({key[:2] for key in changes}):
            sql.run(
                "DELETE FROM eitherway_counts WHERE span = ? AND start = ? AND amount = 0",
                span,
                start,
            )


def read(sql: Sql, decision: str | None, since: float) -> list[Count]:
    """Return the counts of all records from `since`.

    To keep the rows few, counts are summed over time and have a start of 0. A model's use keeps
    its dates, since prices change. Scores come only for a single decision.
    """
    first_hour, first_day = (math.ceil(since / length) * length for length in (HOUR, DAY))
    only = "decision = ?" if decision else "measure <> ?"
    source = f"FROM eitherway_counts WHERE span = ? AND start >= ? AND start < ? AND {only}"
    dated = f"measure IN {_USAGE}"
    counts: list[Count] = []
    # Whole days come from the daily counts, and the hours before them from the hourly counts.
    for length, first, end in ((DAY, first_day, 2**62), (HOUR, first_hour, first_day)):
        parameters = (length, first, end, decision or "score")
        counts += sql.read(
            f"SELECT start, decision, measure, label, amount {source} AND {dated} UNION ALL "
            f"SELECT 0, decision, measure, label, CAST(sum(amount) AS BIGINT) {source} "
            f"AND NOT {dated} GROUP BY decision, measure, label",
            *parameters,
            *parameters,
        )
    if since < first_hour:  # Part of an hour has to be counted from its records.
        query = f"SELECT {COUNTED} FROM eitherway_records WHERE id >= ? AND id < ?"
        rows = sql.read(query, first_id(since), first_id(first_hour))
        counts += (count for count in by_hour(map(Row, rows)) if decision in (None, count[1]))
    return counts


def decisions(sql: Sql) -> list[str]:
    found = sql.read("SELECT DISTINCT decision FROM eitherway_counts WHERE span = ?", DAY)
    return sorted(name for (name,) in found)


def names(sql: Sql, decision: str | None) -> tuple[list[str], list[str]]:
    """Return the rules and the models in the log, of one decision or of all."""
    found = sql.read(
        "SELECT DISTINCT measure LIKE '%:%', label FROM eitherway_counts WHERE span = ? "
        "AND (measure LIKE '%:%' OR measure IN ('consulted', 'requests')) AND label <> ''"
        + (" AND decision = ?" if decision else ""),
        DAY,
        *filter(None, [decision]),
    )
    rules = sorted(name for is_rule, name in found if is_rule)
    return rules, sorted(name for is_rule, name in found if not is_rule)


def dropped(sql: Sql) -> int:
    """Count the records that writers could not store."""
    return int(sql.read("SELECT sum(dropped) FROM eitherway_writers")[0][0] or 0)


def divergences(sql: Sql, since: int) -> list[tuple[str, str, int]]:
    """Count disagreements by decision and rule. `since` must be a whole hour."""
    return sql.read(
        "SELECT decision, label, CAST(sum(amount) AS BIGINT) FROM eitherway_counts "
        "WHERE span = ? AND start >= ? AND measure = 'differed' GROUP BY decision, label",
        HOUR if since % DAY else DAY,
        since,
    )
