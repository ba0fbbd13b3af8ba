"""Compares what a decision serves now with what it served before, call by call."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eitherway._base.vocabulary import FAULTS
from eitherway._batch.replay import Agrees
from eitherway._statistics.intervals import percentile, sign_test
from eitherway._store.known import Known, best_known
from eitherway._store.queries import Logged

MAX_WORST = 20
_MOST_TRUSTED_FIRST = ("label", "override", "verdict", "model")
_UNJUDGED = ("nothing", False, False)


class Served(NamedTuple):
    value: Any  # A JSON value.
    source: str
    reason: str
    seconds: float | None
    cost: float | None


class Regression(NamedTuple):
    id: str | None
    input: Any
    before: Served
    after: Served
    known: Known


@dataclass
class Side:
    """The calls as they were logged, or as they went in the trial."""

    right: int = 0
    fell_back: int = 0
    unpriced: int = 0
    _cost: float = 0.0
    _times: Counter[float] = field(default_factory=Counter)

    def add(self, served: Served, is_right: bool, fell_back: bool) -> None:
        self.right += is_right
        self.fell_back += fell_back
        self.unpriced += served.cost is None
        self._cost += served.cost or 0.0
        if served.seconds is not None:
            self._times[float(f"{served.seconds:.3g}")] += 1

    @property
    def cost(self) -> float | None:
        """Of the calls whose cost is known. None if those are all free, and there are others."""
        return self._cost if self._cost or not self.unpriced else None

    def latency_at(self, share: float) -> float | None:
        return percentile(self._times, share)


@dataclass
class Trial:
    agrees: Agrees
    none_is_answer: Callable[[Logged], bool]
    cases: int = 0
    failed: int = 0
    changed: int = 0
    better: int = 0
    worse: int = 0
    judged_by: Counter[str] = field(default_factory=Counter)
    """`served` where nothing is known but the old answer, and `nothing` if even that is wrong."""
    before: Side = field(default_factory=Side)
    after: Side = field(default_factory=Side)
    worst: list[Regression] = field(default_factory=list)
    answered_by_model: int = 0
    unanswered: Counter[str] = field(default_factory=Counter)
    """The cases that wanted the model's answer and got none, by reason."""

    @property
    def judged(self) -> int:
        return self.judged_by.total() - self.judged_by["nothing"]

    @property
    def score(self) -> float | None:
        """The share that give the best known answer. A case that could not be run is wrong."""
        cases = self.judged + self.failed
        return self.after.right / cases if cases else None

    @property
    def p_value(self) -> float:
        return sign_test(self.better, self.worse)

    def add_failure(self) -> None:
        self.cases += 1
        self.failed += 1

    def add(self, record: Logged, before: Served, after: Served) -> None:
        """Nothing is counted if `agrees` raises."""
        none_is_answer = self.none_is_answer(record)
        known, is_same = best_known(record, none_is_answer), self.agrees(after.value, before.value)
        # With the model's old answer removed by `redact`, no change can be seen.
        is_removed = before.value is None and before.source == "llm" and not none_is_answer
        had_answer = before.value is not None or (before.source == "llm" and none_is_answer)
        if known:
            by, was_right, is_right = self._judge(known, before.value, after.value)
        else:
            by, was_right, is_right = ("served", True, is_same) if had_answer else _UNJUDGED
        self.cases += 1
        self.changed += not (is_same or is_removed)
        self.judged_by[by] += 1
        self.before.add(before, was_right, before.reason in FAULTS)
        self.after.add(after, is_right, after.reason in FAULTS)
        self.answered_by_model += after.source == "llm"
        if after.reason in (*FAULTS, "no_model"):
            self.unanswered[after.reason] += 1
        if known and was_right != is_right and not is_removed:
            self.better += is_right
            self.worse += was_right
            if was_right:
                self._keep_if_worst(
                    Regression(record.get("id"), record["input"], before, after, known)
                )

    def _judge(self, known: Known, old: Any, new: Any) -> tuple[str, bool, bool]:
        """Who judges, and whether the old and the new answer are right."""
        if known.ruled_out:  # A third answer cannot be judged.
            is_wrong = any(self.agrees(new, wrong) for wrong in known.ruled_out)
            return (known.by, False, False) if is_wrong else _UNJUDGED
        return known.by, self.agrees(old, known.value), self.agrees(new, known.value)

    def _keep_if_worst(self, case: Regression) -> None:
        """The worst contradict the most trusted judge, and are no mere fallback."""
        self.worst.append(case)
        self.worst.sort(
            key=lambda c: (_MOST_TRUSTED_FIRST.index(c.known.by), c.after.reason in FAULTS)
        )
        del self.worst[MAX_WORST:]
