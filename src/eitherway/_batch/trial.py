"""Runs logged inputs through a whole decision, and compares what it serves now and before."""

from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eitherway._base.jsonable import snapshot
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import FAULTS
from eitherway._batch.cases import Case, Tally, logged_arguments
from eitherway._batch.judge import JUDGES, UNJUDGED, Change, Judge
from eitherway._batch.target import call
from eitherway._batch.trial_cost import CostEstimate, logged_cost
from eitherway._core.batch import map_in_order
from eitherway._core.decision import BaseDecision, for_batch, load_learner
from eitherway._store.prices import Price
from eitherway._store.queries import Logged

MAX_WORST = 20


class Served(NamedTuple):
    value: Any  # A JSON value.
    source: str
    reason: str
    seconds: float | None
    cost: float | None


@dataclass
class Side:
    """The calls as they were logged, or as they went in the trial."""

    right: int = 0
    fell_back: int = 0
    unpriced: int = 0
    _cost: float = 0.0
    times: Counter[float] = field(default_factory=Counter)

    def add(self, served: Served, is_right: bool) -> None:
        self.right += is_right
        self.fell_back += served.reason in FAULTS
        self.unpriced += served.cost is None
        self._cost += served.cost or 0.0
        if served.seconds is not None:  # Rounded, so that memory stays bounded.
            self.times[float(f"{served.seconds:.3g}")] += 1

    @property
    def cost(self) -> float | None:
        """The known costs' sum. None where that is 0 only because some costs are unknown."""
        return self._cost if self._cost or not self.unpriced else None


@dataclass(kw_only=True)
class Trial(Tally):
    judge: Judge
    prices: dict[str, Price]
    changed: int = 0
    better: int = 0
    worse: int = 0
    judged_by: Counter[str] = field(default_factory=Counter)
    before: Side = field(default_factory=Side)
    after: Side = field(default_factory=Side)
    worst: list[Change] = field(default_factory=list)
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

    def add(self, record: Logged, after: Served) -> None:
        """Count one case. Nothing is counted if `compare` raises."""
        judge, before = self.judge, _served_before(record, self.prices)
        is_same = judge.agrees(after.value, before.value)
        had_answer = before.value is not None or (
            before.source == "llm" and judge.none_is_answer(record)
        )
        # With the model's old answer removed by `redact`, no change can be seen.
        is_removed = before.source == "llm" and not had_answer
        best = next(judge.judgements(record, before.value, after.value, had_answer), UNJUDGED)
        effect = None if is_removed else best.effect()
        self.changed += not (is_same or is_removed)
        self.better += effect == "better"
        self.worse += effect == "worse"
        self.judged_by[best.by] += 1
        self.before.add(before, best.was_right)
        self.after.add(after, best.is_right)
        self.answered_by_model += after.source == "llm"
        if after.reason in (*FAULTS, "no_model"):
            self.unanswered[after.reason] += 1
        if effect == "worse":
            change = Change(record.get("id"), record["input"], before, after, "worse", best)
            self.worst.append(change)
            # The worst contradict the most trusted judge, and are no mere fallback.
            self.worst.sort(
                key=lambda c: ([*JUDGES].index(c.judgement.by), c.after.reason in FAULTS)
            )
            del self.worst[MAX_WORST:]


def try_cases(
    decision: BaseDecision[..., Any],
    cases: Iterable[Case],
    found: Trial | CostEstimate,
    concurrency: int,
    max_wait: float | None,
) -> Generator[Case]:
    """Call the decision on each case, add it to `found`, and yield it. Use inside a `dry_run`."""
    import aiohttp  # noqa: F401  Now, or it would count in the first calls' time.

    def serve(case: Case) -> tuple[Case, Served | Problem]:
        # With the record's tags, so that roll-outs and pauses apply as they would.
        tags = case.record["tags"] if isinstance(case.record.get("tags"), dict) else None
        try:
            args, kwargs = case.bind(arguments)
            got = call(lambda: patient.using(tags=tags)(*args, **kwargs))
        except Problem as problem:
            return case, problem
        return case, Served(snapshot(got.value), got.source, got.reason, got.elapsed, got.cost)

    arguments = logged_arguments(decision)
    load_learner(decision)
    tried = map_in_order(serve, cases, concurrency)
    with for_batch(decision, max_wait) as patient, closing(tried):
        for case, after in tried:
            with found.counting(case):
                if isinstance(after, Problem):
                    raise after
                if isinstance(found, Trial):
                    found.add(case.record, after)
                elif after.reason == "paused":  # An estimate pauses each call that asks the model.
                    found.add(case.record)
            yield case


def _served_before(record: Logged, prices: dict[str, Price]) -> Served:
    # An export may have been edited, so only `input` and `rule_value` are sure to be there.
    source, reason = str(record.get("source", "rule")), str(record.get("reason"))
    value = record.get("value", record.get("llm_value" if source == "llm" else "rule_value"))
    seconds = record["elapsed"] if type(record.get("elapsed")) in (int, float) else None
    return Served(value, source, reason, seconds, logged_cost(record, prices))
