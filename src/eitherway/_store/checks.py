"""Finds the shadow calls and audits that failed, and so checked nothing."""

from collections import defaultdict
from typing import NamedTuple

from eitherway._base.vocabulary import SKIPS
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.record import first_id

MIN_FAILED_AUDITS = 5
_LATEST_OF_A_RULE, _LATEST_OF_ALL_RULES = 20, 5000

# Where a caller waited for the model, its failure is the call's reason too.
CHECK_FAILED = "detail IS NOT NULL AND llm_result <> reason AND agrees IS NULL"
_FAILED = f"FROM eitherway_records WHERE decision = ? AND id >= ? AND {CHECK_FAILED}"
# An answer with no comparison means that `compare` raised.
_CAUSE = "CASE llm_result WHEN 'answered' THEN 'error' ELSE llm_result END"


class Unchecked(NamedTuple):
    """A rule that skips the model while most of its latest audits fail."""

    decision: str
    rule: str
    failed: int
    audits: int
    cause: str

    def __str__(self) -> str:
        return (
            f"Rule {self.rule!r} of {self.decision!r} skips the model unchecked: {self.failed} of "
            f"its last {self.audits} audits failed, most recently as {self.cause}."
        )


def count_failed(sql: Sql, decision: str, since: float) -> list[tuple[str, str, str, int]]:
    """Count failed checks by rule, the call's reason, and the cause of the failure."""
    query = f"SELECT rule, reason, {_CAUSE}, count(*) {_FAILED} GROUP BY 1, 2, 3"
    return sql.read(query, decision, first_id(since))


def unchecked_rules(sql: Sql, decision: str, since: float = 0) -> list[Unchecked]:
    """Find the rules whose latest audits mostly failed. A healthy past cannot hide an outage."""
    failures = defaultdict(list)
    for rule, record_id, cause in sql.read(
        f"SELECT rule, id, {_CAUSE} {_FAILED} AND reason IN {placeholders(len(SKIPS))} "
        f"ORDER BY id DESC LIMIT {_LATEST_OF_ALL_RULES}",
        decision,
        first_id(since),
        *SKIPS,
    ):
        failures[rule].append((record_id, cause))
    found = []
    for rule, newest_first in failures.items():
        if len(latest := newest_first[:_LATEST_OF_A_RULE]) >= MIN_FAILED_AUDITS:
            compared = sql.read(
                "SELECT id FROM eitherway_records WHERE decision = ? AND id > ? AND rule = ? "
                f"AND agrees IS NOT NULL LIMIT {len(latest)}",
                decision,
                latest[-1][0],
                rule,
            )
            if len(compared) < len(latest):
                audits = len(latest) + len(compared)
                found.append(Unchecked(decision, rule, len(latest), audits, latest[0][1]))
    return found
