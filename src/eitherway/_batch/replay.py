"""Runs logged inputs through an edited rule, and compares its answers with the known ones."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from eitherway._base.jsonable import snapshot
from eitherway._base.vocabulary import LEARNER_RULES
from eitherway._base.wording import Warn
from eitherway._batch.cases import Case, Tally, logged_arguments
from eitherway._batch.judge import UNJUDGED, Change, Judge, Judgement
from eitherway._batch.target import call
from eitherway._core.decision import BaseDecision, definition_of
from eitherway._core.ruling import Ruling, unsure
from eitherway._store import feedback
from eitherway._store.queries import Logged
from eitherway._store.record import stored_name

GROUPS = dict.fromkeys(feedback.KINDS, "people") | {"model": "model", "served": "old"}
"""The row of the agreement table that each judge counts in."""


class Answer(NamedTuple):
    value: Any  # A JSON value.
    rule: str
    trust: str

    @property
    def is_sure(self) -> bool:
        return self.trust in ("sure", "final")

    @property
    def abstains(self) -> bool:
        """An unsure None leaves the call to the model. A sure None is served."""
        return self.value is None and not self.is_sure

    @property
    def harm(self) -> int:
        """How bad this answer is if wrong: worst where it skips the model."""
        return 0 if self.abstains else 2 if self.is_sure else 1


@dataclass
class Agreement:
    """How often the old and the new rule agree with one kind of judge."""

    records: int = 0
    before: int = 0
    after: int = 0
    gained: int = 0
    lost: int = 0

    def add(self, judgement: Judgement) -> None:
        self.records += 1
        self.before += judgement.was_right
        self.after += judgement.is_right
        self.gained += judgement.is_right > judgement.was_right
        self.lost += judgement.is_right < judgement.was_right


@dataclass
class RuleFigures:
    before: int = 0  # Records that the rule answered, before and after the edit.
    after: int = 0
    compared: int = 0  # New answers that were compared with the model's.
    differed: int = 0


@dataclass
class Replay(Tally):
    changed: int = 0
    sure_before: int = 0
    sure_after: int = 0
    groups: defaultdict[str, Agreement] = field(default_factory=lambda: defaultdict(Agreement))
    best: Agreement = field(default_factory=Agreement)
    """Against each record's best known answer: a person's, else the model's, else the old one."""
    best_when_sure: Agreement = field(default_factory=Agreement)
    """Like `best`, but only for the answers that would now skip the model."""
    rules: defaultdict[tuple[str, str], RuleFigures] = field(
        default_factory=lambda: defaultdict(RuleFigures)
    )
    changes: list[Change] = field(default_factory=list)

    @property
    def score(self) -> float | None:
        """The lower of `best` and `best_when_sure`, so that sure but wrong answers stand out."""
        judged = (tally for tally in (self.best, self.best_when_sure) if tally.records)
        return min((tally.after / tally.records for tally in judged), default=None)

    def add(self, judge: Judge, record: Logged, old: Answer, new: Answer) -> None:
        had_answer, judgements = old.value is not None, []
        if had_answer or not new.abstains:  # A rule that still has no answer is not judged.
            every = judge.judgements(record, old.value, new.value, had_answer)
            # `compare=None` says that the rule's answers cannot be held against the model's.
            judgements = [one for one in every if judge.has_compare or one.by != "model"]
        best = next(iter(judgements), UNJUDGED)
        # The cache or the learner answered in the old rule's place, so its answer proves nothing.
        was_passed_over = (
            record.get("llm_result") == "cached" or record.get("rule") in LEARNER_RULES
        )
        if best.by == "served" and judge.has_compare and was_passed_over:
            best = UNJUDGED
        self.sure_before += old.is_sure
        self.sure_after += new.is_sure
        self.rules[old.rule, old.trust].before += 1
        (figures := self.rules[new.rule, new.trust]).after += 1
        for judgement in judgements:
            self.groups[GROUPS[judgement.by]].add(judgement)
            if judgement.by == "model" and not new.abstains:
                figures.compared += 1
                figures.differed += not judgement.is_right
        if best is not UNJUDGED:
            self.best.add(best)
            if new.is_sure:
                self.best_when_sure.add(best)
        is_same = judge.is_same(new.value, old.value)
        self.changed += not is_same
        if not is_same or old.trust != new.trust:
            effect = best.effect(old.harm, new.harm)
            self.changes.append(Change(record.get("id"), record["input"], old, new, effect, best))


def replay_cases(decision: BaseDecision[..., Any], cases: Iterable[Case], warn: Warn) -> Replay:
    """Call this inside `dry_run("replay")`, since the rule may call other decisions."""
    definition, arguments = definition_of(decision), logged_arguments(decision)
    found, judge = Replay(warn), Judge(definition)
    for case in cases:
        if not (old := _old_answer(case.record)):
            continue
        with found.counting(case):
            ruling = call(partial(arguments.call_rule, *case.bind(arguments)))
            ruling = ruling if isinstance(ruling, Ruling) else unsure(ruling)
            name = stored_name(ruling.rule or definition.rule_name)
            new = Answer(snapshot(ruling.value), name, ruling._trust)
            found.add(judge, case.record, old, new)
    found.best.records += found.failed  # They count as wrong, so they cannot raise the score.
    return found


def _old_answer(record: Logged) -> Answer | None:
    if record.get("reason") != "learned" and not record.get("ruling"):
        return Answer(record.get("rule_value"), str(record.get("rule")), str(record.get("trust")))
    # `rule_value` is the learner's here. Records from 0.2.0 lack the rule's own ruling.
    if isinstance(ruling := record.get("ruling"), dict):
        return Answer(ruling.get("value"), str(ruling.get("rule")), "unsure")
    return None
