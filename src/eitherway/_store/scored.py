"""The calls whose rule gave a score, without their bulky content."""

from typing import NamedTuple

from eitherway._store.connection import Sql
from eitherway._store.record import first_id

MOST = 500_000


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


def scored_calls(sql: Sql, decision: str, since: float) -> list[ScoredCall]:
    """The newest `MOST`, oldest first. A final ruling and no answer are never compared."""
    found = sql.read(
        f"SELECT {', '.join(ScoredCall._fields)} FROM eitherway_records "
        "WHERE decision = ? AND id >= ? AND score IS NOT NULL AND trust <> 'final' "
        f"AND (rule_value IS NOT NULL OR agrees IS NOT NULL) ORDER BY id DESC LIMIT {MOST}",
        *(decision, first_id(since)),
    )
    return [*map(ScoredCall._make, reversed(found))]
