"""Rules' standings in the store. Pruning leaves them: they hold counts, and nobody's input."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from eitherway._base.vocabulary import Trust
from eitherway._statistics.standing import Standing, Tally, first_standing, update_standing
from eitherway._store.db.sql import Sql

_SCOPE = "decision, basis, model, max_disagreement"
_IN_SCOPE = "decision = ? AND basis = ? AND model = ? AND max_disagreement = ?"
_NEW_COLUMNS = (*_SCOPE.split(", "), "rule", "trust", "skips", "tallies", "updated_at")


class Scope(NamedTuple):
    """The code, model and limit that evidence is valid for. A change restarts every standing."""

    decision: str
    basis: str
    model: str
    """Empty for an `llm` hook that has a client of its own."""
    limit: float


class Rule(NamedTuple):
    """Sure and unsure rulings of one name have separate standings: they are sampled apart."""

    name: str
    trust: Trust


class Comparison(NamedTuple):
    scope: Scope
    rule: Rule
    agrees: bool


def add(sql: Sql, comparisons: Iterable[Comparison]) -> None:
    """Apply comparisons to the stored standings. The caller must hold a transaction."""
    by_rule: defaultdict[tuple[Scope, Rule], list[bool]] = defaultdict(list)
    for scope, rule, agrees in comparisons:
        by_rule[scope, rule].append(agrees)
    # In one order everywhere, so that two writers cannot deadlock.
    for (scope, rule), agreements in sorted(by_rule.items()):
        row_id, standing = _locked(sql, scope, rule)
        for agrees in agreements:
            standing, evidence = update_standing(standing, agrees, scope.limit)
            if evidence:
                sql.run(
                    "INSERT INTO eitherway_standing_changes "
                    "(standing_id, created_at, skips, compared, differed) VALUES (?, ?, ?, ?, ?)",
                    row_id,
                    time.time(),
                    standing.skips,
                    *evidence,
                )
        sql.run(
            "UPDATE eitherway_standings SET skips = ?, tallies = ?, updated_at = ? WHERE id = ?",
            *_encoded(standing),
            time.time(),
            row_id,
        )


def read(sql: Sql, scope: Scope) -> dict[Rule, Standing]:
    return read_with_batch(sql, scope, writer="")[0]


def read_with_batch(sql: Sql, scope: Scope, writer: str) -> tuple[dict[Rule, Standing], int]:
    """Return the standings, and the last batch of this writer that they include.

    One statement reads both, so that no commit can come between the two.
    """
    rows = sql.read(
        "SELECT w.batch, rule, trust, skips, tallies "
        "FROM (SELECT coalesce(max(batch), -1) AS batch FROM eitherway_writers WHERE id = ?) w "
        f"LEFT JOIN eitherway_standings ON {_IN_SCOPE}",
        writer,
        *scope,
    )
    found = {Rule(*row[1:3]): _decoded(*row[3:]) for row in rows if row[1] is not None}
    return found, rows[0][0]


def scopes(sql: Sql, decision: str) -> list[tuple[Scope, float]]:
    """Return each scope with the time of its last evidence, the newest first."""
    found = sql.read(
        f"SELECT {_SCOPE}, max(updated_at) FROM eitherway_standings WHERE decision = ? "
        f"GROUP BY {_SCOPE} ORDER BY 5 DESC",
        decision,
    )
    return [(Scope(*scope), updated_at) for *scope, updated_at in found]


def _locked(sql: Sql, scope: Scope, rule: Rule) -> tuple[int, Standing]:
    query = (
        f"SELECT id, skips, tallies FROM eitherway_standings WHERE {_IN_SCOPE} "
        f"AND rule = ? AND trust = ?{sql.driver.for_update}"
    )
    if not (found := sql.read(query, *scope, *rule)):
        first = (*scope, *rule, *_encoded(first_standing(rule.trust)), time.time())
        # Another writer may insert the row first, so read back whichever row won.
        sql.insert("eitherway_standings", _NEW_COLUMNS, [first], "DO NOTHING")
        found = sql.read(query, *scope, *rule)
    ((row_id, skips, tallies),) = found
    return row_id, _decoded(skips, tallies)


def _encoded(standing: Standing) -> tuple[bool, str]:
    return standing.skips, json.dumps([standing.tally, *standing.runs])


def _decoded(skips: bool, tallies: str) -> Standing:
    tally, *runs = map(Tally._make, json.loads(tallies))
    return Standing(bool(skips), tally, tuple(runs))
