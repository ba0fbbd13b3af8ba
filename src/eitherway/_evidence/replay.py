"""Holds an edited rule's answers against the old ones, the model's and people's."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Logged = dict[str, Any]
Agrees = Callable[[Any, Any], bool]
"""Of a rule's answer and another, both as JSON."""
_Judge = tuple[str, Any, Callable[[Any], bool]]
"""Who, their answer, and whether a rule's answer satisfies them."""


class Answer(NamedTuple):
    value: Any
    """As JSON. None is no answer."""
    rule: str
    trust: str

    @property
    def is_sure(self) -> bool:
        return self.trust in ("sure", "final")


@dataclass
class Agreement:
    """With the answers of one judge."""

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
    before: int = 0
    after: int = 0
    """The records that it answered."""
    compared: int = 0
    differed: int = 0
    """Of its new answers, against the model's."""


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
    agrees: Agrees | None
    """None for a decision that compares nothing."""
    is_same: Agrees
    records: int = 0
    failed: int = 0
    changed: int = 0
    sure_before: int = 0
    sure_after: int = 0
    judges: defaultdict[str, Agreement] = field(default_factory=lambda: defaultdict(Agreement))
    best: Agreement = field(default_factory=Agreement)
    """With each record's best known answer: a person's, else the model's, else the old one."""
    best_when_sure: Agreement = field(default_factory=Agreement)
    """The same, of the answers that would now be served with no model."""
    rules: defaultdict[tuple[str, str], RuleFigures] = field(
        default_factory=lambda: defaultdict(RuleFigures)
    )
    changes: list[Change] = field(default_factory=list)

    @property
    def score(self) -> float | None:
        """The lower of the two, so that being sure of wrong answers cannot pass unnoticed."""
        judged = (one for one in (self.best, self.best_when_sure) if one.records)
        return min((one.after / one.records for one in judged), default=None)

    def add_failure(self) -> None:
        """A record that could not be replayed must not raise the score by dropping out of it."""
        self.records += 1
        self.failed += 1
        self.best.records += 1

    def add(self, record: Logged, new: Answer) -> None:
        """Nothing is counted if `agrees` raises."""
        old = Answer(record["rule_value"], str(record.get("rule")), str(record.get("trust")))
        is_same = self.is_same(new.value, old.value)
        opinions = {
            judge: (expected, is_right(old.value), is_right(new.value))
            for judge, expected, is_right in self._judges(record, new)
        }
        self.records += 1
        self.changed += not is_same
        self.sure_before += old.is_sure
        self.sure_after += new.is_sure
        self.rules[old.rule, old.trust].before += 1
        (figures := self.rules[new.rule, new.trust]).after += 1
        for judge, (_, before, after) in opinions.items():
            self.judges[judge].add(before, after)
            if judge == "model" and new.value is not None:
                figures.compared += 1
                figures.differed += not after

        best = next(iter(opinions), None)
        expected, before, after = opinions[best] if best else (None, False, False)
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

    def _judges(self, record: Logged, new: Answer) -> list[_Judge]:
        """Each who has an answer for this record, the most trusted first."""
        agrees = self.agrees or self.is_same
        old, theirs, verdict = record["rule_value"], record.get("llm_value"), record.get("verdict")

        def like(judge: str, expected: Any) -> _Judge:
            return judge, expected, lambda value: agrees(value, expected)

        judges: list[_Judge] = []
        if old is None and new.value is None:  # It leaves this one to the model, as it did.
            return judges
        if override := record.get("override"):
            judges.append(like("people", override["value"]))
        elif verdict in ("rule", "model"):
            judges.append(like("people", old if verdict == "rule" else theirs))
        elif verdict == "neither":  # Any third answer may be right, and none is known to be.
            if not any(agrees(new.value, wrong) for wrong in (old, theirs)):
                return []
            judges.append(("people", None, lambda _: False))
        if theirs is not None and self.agrees:
            judges.append(like("model", theirs))
        return judges if old is None else [*judges, like("old", old)]


def _merit(answer: Answer, is_right: bool) -> int:
    """No answer beats a wrong one, and a wrong one is worst where it keeps the model out."""
    if is_right or answer.value is None:
        return int(is_right)
    return -2 if answer.is_sure else -1
