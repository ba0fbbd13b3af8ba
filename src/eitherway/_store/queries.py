"""What the commands read from the store, and the little that they write."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, func, insert, select

from eitherway._base.labels import FAULTS, REASONS, Mode
from eitherway._store.record import to_json
from eitherway._store.tables import drops, modes, overrides, records


@dataclass(frozen=True)
class Selection:
    decision: str | None = None
    source: str | None = None
    reason: str | None = None
    since: float | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        wanted = {"decision": self.decision, "source": self.source, "reason": self.reason}
        conditions = [records.c[key] == value for key, value in wanted.items() if value]
        if self.since is not None:
            conditions.append(records.c.created_at >= self.since)
        return conditions


def read_records(
    connection: Connection, selection: Selection, *, newest: int | None = None
) -> Iterator[dict[str, Any]]:
    """Records as JSON, streamed: all of them from the oldest, or some from the newest."""
    override = (
        select(overrides.c.value)
        .where(overrides.c.record_id == records.c.id, overrides.c.decision == records.c.decision)
        .order_by(overrides.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    query = (
        select(records, override.label("override"))
        .where(*selection.conditions())
        .order_by(records.c.id if newest is None else records.c.id.desc())  # Ids sort by time.
        .limit(newest)
    )
    for row in connection.execution_options(yield_per=1000).execute(query).mappings():
        record = to_json(dict(row))
        served = record["llm_value" if record["source"] == "llm" else "rule_value"]
        chosen = row["override"] and {"value": json.loads(row["override"])}
        yield {**record, "value": served, "override": chosen}


@dataclass
class Summary:
    decision: str
    calls: int = 0
    sources: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, int] = field(default_factory=dict)
    fell_back: int = 0
    compared: int = 0
    agreed: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    calls_with_unknown_tokens: int = 0
    median_seconds: float = 0.0
    p95_seconds: float = 0.0
    answers: list[dict[str, Any]] = field(default_factory=list)
    """Calls by source and reason."""


def summarise(connection: Connection, selection: Selection) -> list[Summary]:
    c = records.c
    totals = {
        "calls": func.count(),
        "compared": func.count(c.agrees),
        "agreed": func.count(case((c.agrees, 1))),
        "model_calls": func.sum(c.calls),
        "input_tokens": func.sum(c.input_tokens),
        "output_tokens": func.sum(c.output_tokens),
        "calls_with_unknown_tokens": func.count(c.calls) - func.count(c.input_tokens),
    }
    groups = connection.execute(
        select(c.decision, c.source, c.reason, *(t.label(name) for name, t in totals.items()))
        .where(*selection.conditions())
        .group_by(c.decision, c.source, c.reason)
    )
    summaries: dict[str, Summary] = {}
    for group in sorted(groups, key=lambda g: (g.decision, REASONS.index(g.reason))):
        summary = summaries.setdefault(group.decision, Summary(group.decision))
        for name in totals:
            setattr(summary, name, getattr(summary, name) + int(getattr(group, name) or 0))
        for tally, label in ((summary.sources, group.source), (summary.reasons, group.reason)):
            tally[label] = tally.get(label, 0) + group.calls
        summary.fell_back += group.calls * (group.reason in FAULTS)
        summary.answers.append(
            {"source": group.source, "reason": group.reason, "calls": group.calls}
        )
    for summary in summaries.values():
        times = (
            select(c.elapsed)
            .where(c.decision == summary.decision, *selection.conditions())
            .order_by(c.elapsed)
            .limit(1)
        )
        summary.median_seconds, summary.p95_seconds = (
            connection.scalar(times.offset(int(summary.calls * share))) or 0.0
            for share in (0.5, 0.95)
        )
    return list(summaries.values())


def decision_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(records.c.decision).distinct()))


def dropped_records(connection: Connection) -> int:
    return int(connection.scalar(select(func.sum(drops.c.records))) or 0)


def stored_modes(connection: Connection) -> dict[str, Mode]:
    return {row.decision: row.mode for row in connection.execute(select(modes))}


def store_mode(connection: Connection, decision: str, mode: Mode | None) -> None:
    """None hands the choice back to the decorator."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    connection.execute(delete(modes).where(modes.c.decision == decision))
    if mode:
        connection.execute(insert(modes).values(decision=decision, mode=mode))
    connection.commit()


def try_writing(connection: Connection) -> None:
    """Commit a change that leaves nothing behind, to learn whether the store takes writes."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    connection.execute(insert(drops).values(id="doctor", created_at=0, records=0))
    connection.execute(delete(drops).where(drops.c.id == "doctor"))
    connection.commit()
