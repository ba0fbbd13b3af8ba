"""Warns where labels contradict a rule's standing, which rests on the model's answers alone."""

from collections.abc import Iterable

from eitherway._base.wording import counted, percent, share
from eitherway._reports.accuracy import Accuracy, Report
from eitherway._reports.standings import RuleStanding
from eitherway._statistics.intervals import wilson_interval
from eitherway._store import deployments
from eitherway._store.db.sql import Sql


def contradictions(
    sql: Sql, decision: str, standings: Iterable[RuleStanding], report: Report
) -> list[str]:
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
