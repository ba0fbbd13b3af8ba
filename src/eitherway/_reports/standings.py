"""Reports each rule's standing, its past changes, and the labels that contradict it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from eitherway._base.wording import counted, percent, share
from eitherway._reports.accuracy import Accuracy, Report
from eitherway._statistics.intervals import wilson_interval
from eitherway._statistics.standing import Standing, agreements_needed, name_of, progress
from eitherway._store import budgets, checks, deployments, hook_models, standings
from eitherway._store.db.sql import Sql
from eitherway._store.record import stored_name, timestamp
from eitherway._store.standings import Rule, Scope

_MAX_CHANGES = 50


@dataclass(frozen=True)
class RuleStanding:
    rule: str
    standing: str
    model: str
    max_disagreement: float
    skips: bool
    compared: int  # Since the last change of standing, as is `differed`.
    differed: int
    progress: float  # Towards the next change of standing, from 0 to 1.
    outlook: str
    trust: str
    basis: str


@dataclass(frozen=True)
class StandingChange:
    created_at: str
    rule: str
    standing: str
    model: str
    max_disagreement: float
    compared: int
    differed: int
    evidence: str
    outdated: bool  # Whether the code, the model or the limit has changed since.


def report(sql: Sql, decision: str) -> tuple[list[RuleStanding], list[StandingChange]]:
    """Return the standings under the newest code, and the latest changes, newest first."""
    scopes = _current_scopes(sql, decision)
    unchecked = {one.rule for one in checks.unchecked_rules(sql, decision)} if scopes else set()
    is_spent = bool(scopes) and budgets.is_spent(sql, decision)
    current = [
        _describe_standing(scope, rule, standing, is_spent or rule.name in unchecked)
        for scope in scopes
        for rule, standing in sorted(standings.read(sql, scope).items())
    ]
    changes = sql.read(
        "SELECT c.created_at, decision, basis, model, max_disagreement, rule, trust, c.skips, "
        "compared, differed FROM eitherway_standing_changes c JOIN eitherway_standings s "
        f"ON s.id = c.standing_id WHERE decision = ? ORDER BY c.id DESC LIMIT {_MAX_CHANGES}",
        decision,
    )
    return current, [_describe_change(row, scopes) for row in changes]


def _current_scopes(sql: Sql, decision: str) -> list[Scope]:
    """Return the scopes for the code and the limit that are deployed now."""
    scopes = standings.scopes(sql, decision)
    if not (now := deployments.read(sql, decision)):  # Only 0.1.0 has called it.
        query = "SELECT basis FROM eitherway_records WHERE decision = ? ORDER BY id DESC LIMIT 1"
        bases = [basis for (basis,) in sql.read(query, decision)]
        same = [scope for scope, _ in scopes if scope.basis in (bases or [scopes[0][0].basis])]
        return [scope for scope in same if scope.limit == same[0].limit]
    if (reported := hook_models.read(sql).get(decision)) and reported.change:
        now = now._replace(model=stored_name(reported.change), changed_at=math.inf)
    return [
        scope
        for scope, updated_at in scopes
        if (scope.basis, scope.limit) == (now.basis, now.max_disagreement)
        # A model that only `using` names is current if it has been used since the last change.
        and (scope.model == now.model or updated_at >= now.changed_at)
    ]


def _name(rule: Rule, skips: bool) -> str:
    """Name a standing. A trust that only a newer release knows is shown unchanged."""
    return name_of(rule.trust, skips) if rule.trust in ("sure", "unsure") else rule.trust


def _describe_standing(
    scope: Scope, rule: Rule, standing: Standing, unchecked: bool
) -> RuleStanding:
    compared, differed = standing.tally
    done = progress(standing, scope.limit)
    if standing.skips and unchecked:
        outlook = "unchecked: no audit gets an answer"
    elif standing.skips and not compared:
        outlook = "not audited yet"
    elif standing.skips:
        outlook = f"{done:.0%} of the way to demotion" if done else "no sign of drift"
    elif compared and wilson_interval(differed, compared)[0] > scope.limit:
        outlook = "differs too often"
    else:
        needed = agreements_needed(standing.tally, scope.limit)
        outlook = f"needs at least {counted(needed, 'more comparison')}"
    name = _name(rule, standing.skips)
    about = (rule.name, name, scope.model, scope.limit, standing.skips)
    return RuleStanding(*about, compared, differed, done, outlook, rule.trust, scope.basis)


def _describe_change(row: tuple[Any, ...], current: list[Scope]) -> StandingChange:
    created_at, *in_scope, name, trust, skips, compared, differed = row
    scope, rule = Scope(*in_scope), Rule(name, trust)
    evidence = (
        f"{differed:,} of {'' if skips else 'the last '}{counted(compared, 'comparison')} "
        f"differed, against a limit of {percent(scope.limit)}"
    )
    about = (rule.name, _name(rule, skips), scope.model, scope.limit)
    outdated = scope not in current
    return StandingChange(timestamp(created_at), *about, compared, differed, evidence, outdated)


def contradictions(
    sql: Sql, decision: str, standings: Iterable[RuleStanding], report: Report
) -> list[str]:
    """Warn where labels contradict a standing, which rests on the model's answers alone."""
    now = deployments.read(sql, decision)
    # Labels are compared exactly, which would fault a rule that `compare` finds close enough.
    can_be_wrong = not now or now.compares_exactly
    found = []
    for standing in standings:
        accuracy = report.rulings.get((standing.rule, standing.trust, standing.basis))
        if accuracy and (finding := _finding(standing, accuracy, can_be_wrong)):
            found.append(f"Rule {standing.rule!r} of {decision!r} {finding}")
    return list(dict.fromkeys(found))  # A rule has a standing for each model.


def _finding(standing: RuleStanding, accuracy: Accuracy, can_be_wrong: bool) -> str | None:
    if not (calls := accuracy.answered["rule"]):
        return None
    wrong, limit = calls - accuracy.right["rule"], standing.max_disagreement
    low, high = wilson_interval(wrong, calls)
    labelled, same = counted(calls, "labelled call"), accuracy.same_calls
    model = ""
    if same["calls"]:
        model = (
            f" On the {same['calls']:,} that both answered, the model is right on "
            f"{share(same['model_right'] / same['calls'])}."
        )
    if standing.skips and low > limit and can_be_wrong:
        return (
            f"is {standing.standing} and skips the model, but is wrong on {share(wrong / calls)} "
            f"of {labelled}, past its limit of {percent(limit)}.{model}"
        )
    if standing.standing == "demoted" and (high <= limit or same["better"] == "rule"):
        return (
            f"was demoted for differing from the model, but is right on {share(1 - wrong / calls)} "
            f"of {labelled}.{model} `ew.final` would keep the model out."
        )
    return None
