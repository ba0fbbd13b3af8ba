"""Reads the calls whose rule gave a score, without their bulky content."""

from typing import NamedTuple

from eitherway._store.db.sql import Sql
from eitherway._store.record import first_id

MAX_CALLS = 500_000


class ScoredCall(NamedTuple):
    id: str
    basis: str | None
    mode: str
    reason: str
    rule: str
    score: float
    compare_chance: float
    model: str | None
    agrees: bool | None
    llm_elapsed: float | None
    calls: int | None
    input_tokens: int | None
    output_tokens: int | None
    models: str | None = None
    usage_by_model: str | None = None

    @property
    def asked(self) -> str | None:
        """The model, or the list of them, that the rule was compared with."""
        return self.models or self.model


def scored_calls(sql: Sql, decision: str, since: float) -> list[ScoredCall]:
    """Return the newest `MAX_CALLS`, oldest first. Final and learned answers are left out."""
    found = sql.read(
        f"SELECT {', '.join(ScoredCall._fields)} FROM eitherway_records "
        "WHERE decision = ? AND id >= ? AND score IS NOT NULL AND trust <> 'final' "
        "AND reason <> 'learned' "
        f"AND (rule_value IS NOT NULL OR agrees IS NOT NULL) ORDER BY id DESC LIMIT {MAX_CALLS}",
        decision,
        first_id(since),
    )
    return [*map(ScoredCall._make, reversed(found))]
