"""Compares an edited rule's answers with its old answers, the model's and people's."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from eitherway._store.known import best_known, models_answer
from eitherway._store.queries import Logged

Agrees = Callable[[Any, Any], bool]
"""Whether a rule's answer agrees with another answer. Both are JSON values."""
_Judge = tuple[str, Any, Callable[[Any], bool]]
"""The judge's name, their answer, and a test of whether a rule's answer matches it."""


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


@dataclass
class Agreement:
    """How often the old and the new rule agree with one judge: people, model or old rule."""

    records: int = 0
    before: int = 0
    after: int = 0
    fixed: int = 0
    broken: int = 0

    def add(self, before: bool, after: bool) -> None:
        self.records += 1
        self.before += before
        self.after += after
        self.fixed += after and not before
        self.broken += before and not after


@dataclass
class RuleFigures:
    before: int = 0  # Records that the rule answered, before and after the edit.
    after: int = 0
    compared: int = 0  # New answers that were compared with the model's.
    differed: int = 0


@dataclass(frozen=True)
class Change:
    id: str | None
    input: Any
    before: Answer
    after: Answer
    effect: Literal["broken", "fixed", "changed"]
    judge: str | None
    expected: Any


@dataclass
class Replay:
    agrees: Agrees | None  # None for a decision with `compare=None`.
    is_same: Agrees
    none_is_answer: Callable[[Logged], bool]
    records: int = 0
    failed: int = 0
    changed: int = 0
    sure_before: int = 0
    sure_after: int = 0
    judges: defaultdict[str, Agreement] = field(default_factory=lambda: defaultdict(Agreement))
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

    def add_failure(self) -> None:
        """Count a record that could not be replayed as wrong, so that it cannot raise the score."""
        self.records += 1
        self.failed += 1
        self.best.records += 1

    def add(self, record: Logged, new: Answer) -> None:
        """Count one replayed record. Nothing is counted if `agrees` raises."""
        old = Answer(record["rule_value"], str(record.get("rule")), str(record.get("trust")))
        is_same = self.is_same(new.value, old.value)
        results = {
            judge: (expected, is_right(old.value), is_right(new.value))
            for judge, expected, is_right in self._judges(record, old, new)
        }
        self.records += 1
        self.changed += not is_same
        self.sure_before += old.is_sure
        self.sure_after += new.is_sure
        self.rules[old.rule, old.trust].before += 1
        (figures := self.rules[new.rule, new.trust]).after += 1
        for judge, (_, before, after) in results.items():
            self.judges[judge].add(before, after)
            if judge == "model" and not new.abstains:
                figures.compared += 1
                figures.differed += not after

        best = next(iter(results), None)
        # Or each repeat of a call that the model corrected would count for the old rule.
        if best == "old" and self.agrees and record.get("llm_result") == "cached":
            best = None
        expected, before, after = results[best] if best else (None, False, False)
        if best:
            self.best.add(before, after)
            if new.is_sure:
                self.best_when_sure.add(before, after)
        if not is_same or old.trust != new.trust:
            gain = _merit(new, after) - _merit(old, before) if best in ("people", "model") else 0
            effect: Any = "fixed" if gain > 0 else "broken" if gain else "changed"
            self.changes.append(
                Change(record.get("id"), record["input"], old, new, effect, best, expected)
            )

    def _judges(self, record: Logged, old: Answer, new: Answer) -> list[_Judge]:
        """List the judges that have an answer for this record, the most trusted first."""
        agrees = self.agrees or self.is_same
        none_is_answer = self.none_is_answer(record)
        known = best_known(record, none_is_answer)

        def judge_by(judge: str, expected: Any) -> _Judge:
            return judge, expected, lambda value: agrees(value, expected)

        judges: list[_Judge] = []
        if old.value is None and new.abstains:  # The rule still has no answer.
            return judges
        if known and known.ruled_out:  # A third answer cannot be judged, but these two are wrong.
            if not any(agrees(new.value, wrong) for wrong in known.ruled_out):
                return []
            judges.append(("people", None, lambda _: False))
        elif known and known.by != "model":
            judges.append(judge_by("people", known.value))
        if (model := models_answer(record, none_is_answer)) and self.agrees:
            judges.append(judge_by("model", model.value))
        return judges if old.value is None else [*judges, judge_by("old", old.value)]


def _merit(answer: Answer, is_right: bool) -> int:
    """Rank an answer: right, then absent, then wrong, then wrong and skipping the model."""
    if is_right or answer.abstains:
        return int(is_right)
    return -2 if answer.is_sure else -1
