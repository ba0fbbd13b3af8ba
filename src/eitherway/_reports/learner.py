"""Reports what a decision's learner has done, for `stats` and the console."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from eitherway._base.vocabulary import Teacher
from eitherway._base.wording import counted, percent
from eitherway._learning import logged_answers
from eitherway._reports.accuracy import Report
from eitherway._reports.bill import Bill
from eitherway._reports.summary import Summary, Traffic
from eitherway._statistics.intervals import wilson_interval
from eitherway._store import budgets, controls, deployments, imports, learners
from eitherway._store.db.sql import Sql
from eitherway._store.learners import AnswerState, State
from eitherway._store.record import from_text, timestamp

_MAX_CHECKS, _MAX_CONFUSIONS = 5000, 10
_LATEST_CALLS = 50
_NOTABLE_SHARE = 0.02

UNGUESSED = {
    "file": "had a file",
    "opaque": "had an opaque object",
    "too_long": "too long to read",
    "no_partition": "had no partition",
    "hidden": "had a hidden argument",
    "unfamiliar": "unlike any seen",
    "busy": "came while it was busy",
}


@dataclass(frozen=True)
class LearnerReport:
    teacher: Teacher
    max_disagreement: float
    skips: bool
    outlook: str
    examples: int
    imported: int
    """The stored imports, of which a fit may use only some."""
    fitted_at: str | None
    drifted_at: str | None
    answers: list[dict[str, Any]]
    """Each `AnswerState`, the most pressing first. With partitions, those of the largest."""
    held_back_by: str | None
    partitions: int
    """0 without `partition=`."""
    partitions_skipping: int
    # The rest is for the period.
    unguessed: dict[str, int]
    """Calls that went to the model for a reason other than doubt, by that reason."""
    answered: int
    corrected: int
    """The model's answers that people's labels overruled."""
    skipped: int
    """The learner's answers that were not audited."""
    checked: int
    """The learner's answers that were audited, or with `labels` as the teacher, labelled."""
    differed: int
    interval: tuple[float, float] | None
    dollars_saved: float | None
    seconds_saved: float | None
    confusions: list[dict[str, Any]]


def report(
    sql: Sql, summary: Summary, since: float, bill: Bill, labels: Report
) -> LearnerReport | None:
    """Report on the learner. Return None if the decision has none for its deployed prompt."""
    if not (states := _current(sql, summary.name)):
        return None
    state, answers = states[0], sorted(learners.read_answers(sql, states[0]), key=_urgency)
    is_divided = len(states) > 1 or state.partition_key
    skipping = sum(one.fitted.threshold is not None for one in states)
    if not state.fitted.threshold:  # The estimates are of what it would miss.
        answers = [one._replace(missed=0.0, held_back=0.0) for one in answers]
        answers.sort(key=lambda one: (min(0, one.examples - one.needed), one.examples))
    traffic, fitted = summary.rules.get("learned") or Traffic("learned"), state.fitted
    answered = summary.reasons["learned"]
    checked, differed = traffic.compared, traffic.differed
    if state.teacher != "labels":  # A reply of the wrong type counts as a disagreement.
        unusable = sum(traffic.failed_audits[cause] for cause in logged_answers.UNUSABLE)
        checked, differed = checked + unusable, differed + unusable
    else:
        accuracy = labels.rules.get("learned")
        checked = accuracy.answered["served"] if accuracy else 0
        differed = checked - accuracy.right["served"] if accuracy else 0
    skipped, interval = answered - traffic.audited, checked and wilson_interval(differed, checked)
    outlook = _outlook(state, answers, interval or None, _is_unchecked(sql, summary, state))
    if is_divided:
        partitions = counted(len(states), "partition")
        outlook = f"It skips in {skipping:,} of {partitions}. In the largest: {outlook}"
    if why := _why_idle(sql, summary.name):
        outlook, skipping = f"It answers no calls, since {why}.", 0
    return LearnerReport(
        teacher=state.teacher,
        max_disagreement=state.max_disagreement,
        skips=skipping > 0,
        outlook=outlook,
        answers=[one._asdict() for one in answers],
        held_back_by=answers[0].answer if answers and _holds_back(answers[0]) else None,
        partitions=len(states) if is_divided else 0,
        partitions_skipping=skipping if is_divided else 0,
        unguessed=logged_answers.count_unguessed(sql, summary.name, since),
        examples=sum(one.fitted.examples for one in states),
        imported=imports.count(sql, summary.name),
        fitted_at=timestamp(fitted.fitted_at) if fitted.fitted_at else None,
        drifted_at=timestamp(state.drifted_at) if state.drifted_at else None,
        answered=answered,
        corrected=summary.reasons["corrected"],
        skipped=skipped,
        checked=checked,
        differed=differed,
        interval=interval or None,
        dollars_saved=_dollars_saved(summary, bill, skipped),
        seconds_saved=_seconds_saved(sql, summary.name, since, answered),
        confusions=_confusions(sql, summary.name, state.teacher, since) if differed else [],
    )


class Health(NamedTuple):
    skips: bool
    has_stopped: bool
    """Whether some partition's learner has a fault, or has drifted and not yet resumed."""


def health(sql: Sql, decision: str) -> Health | None:
    """The part of the report that is quick enough to read for every scrape."""
    if not (states := _current(sql, decision)):
        return None
    skipping = [state.fitted.threshold is not None for state in states]
    has_stopped = any(
        state.fitted.problem or (state.drifted_at and not skips)
        for state, skips in zip(states, skipping, strict=True)
    )
    is_idle = bool(_why_idle(sql, decision))
    return Health(any(skipping) and not is_idle, has_stopped and not is_idle)


def shortage(answers: Sequence[AnswerState]) -> str | None:
    """Say which answer has too few examples for any call to be skipped, if one has."""
    if not answers or (first := min(answers, key=_urgency)).examples >= first.needed:
        return None
    return (
        f"The answer {first.answer!r} holds it back: it has {counted(first.examples, 'example')}, "
        f"and needs {first.needed:,} to miss at most {percent(first.max_missed)}."
    )


def _urgency(one: AnswerState) -> tuple[int, float, float]:
    return min(0, one.examples - one.needed), -one.held_back, -one.missed / one.max_missed


def _holds_back(one: AnswerState) -> bool:
    return one.examples < one.needed or one.held_back >= _NOTABLE_SHARE


def _current(sql: Sql, decision: str) -> list[State]:
    """Return each partition's learner for the deployed prompt and model, the largest first."""
    if not (now := deployments.read(sql, decision)):
        return []
    question = deployments.Fingerprint.of(now.basis).prompt
    states = [state for state in learners.of_decision(sql, decision) if state.question == question]
    if now.teacher != "":  # Without `learn=`, any that it had will do to say so.
        code = now.max_disagreement, now.teacher
        states = [s for s in states if (s.max_disagreement, now.teacher and s.teacher) == code]
    # With no model set, as under forced answers, take the learner with the most evidence.
    states.sort(key=lambda s: s.model != now.model if now.model else -s.fitted.evidence)
    latest = {state.partition_key: state for state in reversed(states)}
    if states and states[0].partition_key:  # `partition=` may have been added since.
        latest.pop("", None)
    return sorted(latest.values(), key=lambda state: -state.fitted.examples)


def _why_idle(sql: Sql, decision: str) -> str | None:
    """Say what keeps a learner from answering, however sure it is."""
    if (deployed := deployments.read(sql, decision)) and deployed.teacher == "":
        return "the decision no longer has learn="
    stored = controls.read(sql).get(decision, controls.NONE)
    if stored.is_paused(None):
        return "the decision is paused"
    query = "SELECT mode, mode_set_by FROM eitherway_records WHERE decision = ? ORDER BY id DESC"
    latest = sql.read(f"{query} LIMIT {_LATEST_CALLS}", decision)
    # A call or two under `using` say nothing of the rest.
    modes = [mode for mode, set_by in latest if set_by != "using"][:1] or [m for m, _ in latest]
    if stored.mode and not stored.rollout and not any(by == "settings" for _, by in latest[:1]):
        modes = [stored.mode]
    if modes and "auto" not in modes and not stored.rollout:
        return f"the mode is {modes[0]}, and a learner answers only in auto"
    return None


def _is_unchecked(sql: Sql, summary: Summary, state: State) -> bool:
    return state.teacher != "labels" and (
        budgets.is_spent(sql, summary.name) or any(u.rule == "learned" for u in summary.unchecked)
    )


def _outlook(
    state: State,
    answers: Sequence[AnswerState],
    interval: tuple[float, float] | None,
    is_unchecked: bool,
) -> str:
    fitted, limit = state.fitted, percent(state.max_disagreement)
    if fitted.problem:
        return fitted.problem
    if fitted.threshold is not None and is_unchecked:
        return f"Its answers are unchecked: no audit gets an answer, so they may be past {limit}."
    if fitted.threshold is not None:
        is_past = interval and interval[0] > state.max_disagreement
        verdict = f"but checks put it past its limit of {limit}" if is_past else "within its limits"
        brake = f"; ruling out {answers[0].answer!r} holds it back most" if answers else ""
        return (
            f"It answers about {fitted.expected_share:.0%} of the calls that reach it, {verdict}"
            f"{brake if answers and _holds_back(answers[0]) else ''}."
        )
    if not fitted.fitted_at and state.teacher == "both":
        return "It serves only people's own answers so far, while it gathers the model's for a fit."
    if not fitted.fitted_at:
        wanted = "labels" if state.teacher == "labels" else "answers of the model"
        return f"It is gathering {wanted} for a fit. A script must end with ew.flush()."
    if state.drifted_at and not fitted.evidence:
        return f"Checks found it past {limit}, so it has stopped until it has fresh evidence."
    return shortage(answers) or (
        f"With {counted(fitted.evidence, 'call')} as evidence, it cannot show yet that any of its "
        f"guesses are within {limit}."
    )


def _dollars_saved(summary: Summary, bill: Bill, skipped: int) -> float | None:
    """Return the learner's share of all the cost avoided."""
    return None if bill.avoided is None else bill.avoided * skipped / max(1, summary.avoided_calls)


def _seconds_saved(sql: Sql, decision: str, since: float, answered: int) -> float | None:
    """Estimate the waiting saved, from the latest calls that the model answered."""
    if not answered:
        return 0.0
    asked, learned = (
        logged_answers.latest_times(sql, decision, r, since) for r in ("unsure", "learned")
    )
    return answered * (fmean(asked) - fmean(learned)) if asked and learned else None


def _confusions(sql: Sql, decision: str, teacher: Teacher, since: float) -> list[dict[str, Any]]:
    source = logged_answers.Source(decision, teacher, deployments.codec(sql, decision))
    checks = logged_answers.checks(sql, source, since, _MAX_CHECKS)
    wrong = (c for c in checks if c.value not in (None, c.rule_value) and not c.correction)
    pairs = Counter((check.rule_value, check.value) for check in wrong)
    return [
        {"guessed": from_text(guessed), "expected": from_text(expected), "calls": calls}
        for (guessed, expected), calls in pairs.most_common(_MAX_CONFUSIONS)
    ]
