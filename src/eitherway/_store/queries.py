"""Finds records."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, TextClause, select

from eitherway._store.record import first_id, from_text, to_json
from eitherway._store.tables import DIVERGED, HAS_DETAIL, overrides, records, verdicts

_VERDICT = select(verdicts.c.verdict).where(verdicts.c.record_id == records.c.id).scalar_subquery()
_OVERRIDE = (
    select(overrides.c.value)
    .where(overrides.c.record_id == records.c.id, overrides.c.decision == records.c.decision)
    .order_by(overrides.c.id.desc())
    .limit(1)
    .scalar_subquery()
)


@dataclass(frozen=True, kw_only=True)
class Selection:
    id: str | None = None
    decision: str | None = None
    rule: str | None = None
    source: str | None = None
    reason: str | None = None
    since: float | None = None
    before_id: str | None = None
    model_answered: bool = False
    model_failed: bool = False
    diverged: bool = False
    verdict: str | None = None
    """A verdict, or `open` for none yet."""

    def conditions(self) -> Iterator[ColumnElement[bool] | TextClause]:
        for key in ("id", "decision", "rule", "source", "reason"):
            if value := getattr(self, key):
                yield records.c[key] == value
        if self.since is not None:
            yield records.c.id >= first_id(self.since)
        if self.before_id:
            yield records.c.id < self.before_id
        if self.model_answered:
            yield records.c.llm_result == "answered"
        if self.model_failed:
            yield HAS_DETAIL
        if self.diverged:
            yield DIVERGED
        if self.verdict == "open":
            yield ~select(verdicts).where(verdicts.c.record_id == records.c.id).exists()
        elif self.verdict:
            judged = select(verdicts.c.record_id).where(verdicts.c.verdict == self.verdict)
            yield records.c.id.in_(judged)


def read_records(
    connection: Connection, selection: Selection, *, newest: int | None = None
) -> Generator[dict[str, Any]]:
    """Records as JSON, streamed: all of them from the oldest, or some from the newest."""
    query = (
        select(records, _OVERRIDE.label("override"), _VERDICT.label("verdict"))
        .where(*selection.conditions())
        .order_by(records.c.id if newest is None else records.c.id.desc())  # Ids sort by time.
        .limit(newest)
    )
    streamed = {"yield_per": 1000} if newest is None else {}
    with connection.execute(query, execution_options=streamed) as rows:
        for row in rows.mappings():
            record = to_json(dict(row))
            record["value"] = record["llm_value" if record["source"] == "llm" else "rule_value"]
            record["override"] = row["override"] and {"value": from_text(row["override"])}
            record["verdict"] = row["verdict"]
            yield record
