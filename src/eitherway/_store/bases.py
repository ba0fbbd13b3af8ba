"""Finds the spelling of a decision's basis under which the store already holds its evidence.

Releases up to 0.2.0 gave some code a different fingerprint on each Python. A process goes on with
the stored one, so nothing is rewritten, and it shares its evidence with older processes.
"""

from dataclasses import dataclass
from typing import NamedTuple

from eitherway._store.db.sql import Sql
from eitherway._store.deployments import Fingerprint
from eitherway._store.live.standings_cache import FirstLoad

_LATEST_RECORDS = 1000


class Spellings(NamedTuple):
    """Every fingerprint of each half of a basis. The first is used if the store has none."""

    decision: str
    questions: tuple[str, ...]
    rulings: tuple[str, ...]

    @property
    def default(self) -> str:
        return f"{self.questions[0]}-{self.rulings[0]}"

    @property
    def are_several(self) -> bool:
        return len(self.questions) > 1 or len(self.rulings) > 1


@dataclass(slots=True)
class StoredBasis:
    spellings: Spellings
    loaded: FirstLoad
    basis: str | None = None
    """None until the store has been read. Evidence kept before then could hide the real one."""

    def read(self, sql: Sql | None) -> None:
        """Pick the spelling that the store uses. `sql` is None if there is no store."""
        decision, questions, rulings = self.spellings
        stored = [*map(Fingerprint.of, _stored(sql, decision))] if sql else []
        # Each half by itself, so that editing the rule does not lose the question's learner.
        question = next((one for one, _ in stored if one in questions), questions[0])
        ruling = next((one for _, one in stored if one in rulings), rulings[0])
        self.basis = f"{question}-{ruling}"


def _stored(sql: Sql, decision: str) -> list[str]:
    """The decision's bases and learners' questions, those most likely to be in use first."""
    queries = []
    if sql.has_table("eitherway_standings"):
        queries.append(
            "SELECT basis FROM eitherway_standings WHERE decision = ? "
            "GROUP BY basis ORDER BY max(updated_at) DESC"
        )
        if sql.has_table("eitherway_learners"):
            queries.append(
                "SELECT question FROM eitherway_learners WHERE decision = ? "
                "ORDER BY coalesce(fitted_at, started_at) DESC"
            )
        # By number and not by time: a call that could not wait for this look-up logs the default.
        queries.append(
            "SELECT basis FROM (SELECT basis FROM eitherway_records WHERE decision = ? "
            f"ORDER BY id DESC LIMIT {_LATEST_RECORDS}) latest GROUP BY 1 ORDER BY count(*) DESC, 1"
        )
    return [basis for query in queries for (basis,) in sql.read(query, decision) if basis]
