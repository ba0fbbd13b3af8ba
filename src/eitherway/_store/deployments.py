"""Each decision as its latest call had it, for the commands and pages that cannot load its code."""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from eitherway._base.answer_codec import JSON_TYPES, AnswerCodec, codec_of
from eitherway._store.db.sql import Sql


class Fingerprint(NamedTuple):
    """The two halves of a `basis`: what the model is asked, and the rule with its `compare`."""

    prompt: str
    rule: str

    @classmethod
    def of(cls, basis: str | None) -> "Fingerprint":
        prompt, _, rule = (basis or "").partition("-")
        return cls(prompt, rule)


class Deployment(NamedTuple):
    decision: str
    basis: str
    model: str
    """From the decorator or the settings, whatever `using` gave."""
    max_disagreement: float
    """0 if it has none."""
    compares_exactly: bool
    """Whether `compare` is plain equality."""
    answer_schema: str
    """The JSON schema of the rule's type. Empty if that has none."""
    teacher: str | None = None
    """Its `learn=`, which is empty if it has none. None if only 0.2.0 has called it."""
    changed_at: float = 0.0


_COLUMNS = Deployment._fields
_COMPARED = _COLUMNS[1:-1]
_IF_CHANGED = (
    f"(decision) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _COLUMNS[1:])} "
    "WHERE excluded.changed_at >= eitherway_deployments.changed_at AND "
    f"({' OR '.join(f'excluded.{name} <> eitherway_deployments.{name}' for name in _COMPARED)} "
    "OR eitherway_deployments.teacher IS NULL)"
)


def update(sql: Sql, calls: Iterable[tuple[float, Deployment]]) -> None:
    """Keep the deployment of each decision's latest call. Each call comes with its time."""
    latest: dict[str, tuple[float, Deployment]] = {}
    for call in calls:
        if call[0] >= latest.get(name := call[1].decision, call)[0]:
            latest[name] = call
    # In one order everywhere, so that two writers cannot deadlock.
    rows = sorted(deployment._replace(changed_at=at) for at, deployment in latest.values())
    # A change dated by a clock that was ahead would outrank every real one.
    next_minute = (int(time.time()) // 60 + 2) * 60  # Rounded, so that the statement is cached.
    from_the_future = f"eitherway_deployments.changed_at > {next_minute}"
    sql.insert("eitherway_deployments", _COLUMNS, rows, f"{_IF_CHANGED} OR {from_the_future}")


def read(sql: Sql, decision: str) -> Deployment | None:
    """Return None if the decision was only called by a release that kept no deployments."""
    query = f"SELECT {', '.join(_COLUMNS)} FROM eitherway_deployments WHERE decision = ?"
    return next(map(Deployment._make, sql.read(query, decision)), None)


def codec(sql: Sql, decision: str) -> AnswerCodec:
    """Return the codec for the stored schema, or else for the JSON type of the latest answer."""
    if (deployed := read(sql, decision)) and deployed.answer_schema:
        return codec_of(deployed.answer_schema)
    found = sql.read(
        "SELECT coalesce(llm_value, rule_value) FROM eitherway_records WHERE decision = ? "
        "AND coalesce(llm_value, rule_value) IS NOT NULL ORDER BY id DESC LIMIT 1",
        decision,
    )
    if not found:
        return AnswerCodec({})
    answer = json.loads(found[0][0], parse_int=float)  # `int` refuses thousands of digits.
    return AnswerCodec({"type": JSON_TYPES[type(answer)]})
