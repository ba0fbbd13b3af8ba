"""Works out from the log what a threshold on a rule's score would have skipped and saved."""

import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from eitherway._base.vocabulary import SKIPS
from eitherway._reports.cost import Spending, cost_of
from eitherway._statistics.sampling import in_subsample
from eitherway._statistics.thresholds import Point, curve_of, lowest_safe
from eitherway._store.db.sql import Sql
from eitherway._store.prices import Price
from eitherway._store.record import first_id, from_text

MAX_CALLS = 500_000


class ScoredCall(NamedTuple):
    """A call whose rule gave a score, without its bulky content."""

    id: str
    basis: str | None
    mode: str
    reason: str
    rule: str
    score: float
    compare_chance: float
    model: str | None
    agrees: bool | None
    llm_elapsed: float | None
    calls: int | None
    input_tokens: int | None
    output_tokens: int | None
    models: str | None = None
    usage_by_model: str | None = None

    @property
    def asked(self) -> str | None:
        """The model, or the list of them, that the rule was compared with."""
        return self.models or self.model


@dataclass(frozen=True)
class Level:
    threshold: float
    skipped: int  # Scored calls at or above the threshold.
    compared: int  # The skipped calls that are in the sample.
    differed: int
    dollars_saved: float | None
    seconds_saved: float
    """Both savings are relative to asking the model on every skipped call."""


@dataclass(frozen=True)
class Calibration:
    max_disagreement: float
    model: str | None
    calls: int  # Scored calls made by the newest code.
    skipped_now: int
    sample: int
    outdated: int
    """Comparisons left out because they used earlier code or another model."""
    biased: int
    """Comparisons left out because other calls had no chance of being compared."""
    thinned: int
    """Comparisons left out by subsampling, which gives every call the same chance."""
    chosen: Level | None
    curve: list[Level]


def calibrate(
    logged: Sequence[ScoredCall], limit: float, prices: Mapping[str, Price]
) -> Calibration:
    """Find the lowest safe threshold. `logged` must be oldest first, and not empty."""
    calls = [call for call in logged if call.basis == logged[-1].basis]
    model = next((call.asked for call in reversed(calls) if call.agrees is not None), None)

    def compared(subset: Sequence[ScoredCall]) -> list[ScoredCall]:
        return [call for call in subset if call.agrees is not None and call.asked == model]

    # In auto mode every unsure call is compared but few skips are, so even out the chances.
    in_auto = _since_audits_began([call for call in calls if call.mode == "auto"])
    min_chance = min((call.compare_chance for call in in_auto if call.compare_chance), default=1)
    unbiased = compared(in_auto)
    kept = [call for call in unbiased if in_subsample(call.id, call.compare_chance, min_chance)]
    in_other_modes = compared([call for call in calls if call.mode != "auto"])
    curve = curve_of((call.score, bool(call.agrees)) for call in kept + in_other_modes)

    current = compared(calls)
    scores = sorted(call.score for call in calls)
    dollars = _mean_cost(current, prices)
    seconds = fmean(call.llm_elapsed or 0.0 for call in current) if current else 0.0

    def level(point: Point) -> Level:
        skipped = len(scores) - bisect_left(scores, point.threshold)
        saved = None if dollars is None else skipped * dollars
        return Level(point.threshold, skipped, *point[1:], saved, skipped * seconds)

    chosen = lowest_safe(curve, limit)
    return Calibration(
        max_disagreement=limit,
        model=model,
        calls=len(calls),
        skipped_now=sum(call.reason in SKIPS for call in calls),
        sample=len(kept) + len(in_other_modes),
        outdated=sum(call.agrees is not None for call in logged) - len(current),
        biased=len(current) - len(in_other_modes) - len(unbiased),
        thinned=len(unbiased) - len(kept),
        chosen=level(chosen) if chosen else None,
        curve=[*map(level, curve)],
    )


def _since_audits_began(calls: Sequence[ScoredCall]) -> Sequence[ScoredCall]:
    """Drop the calls from before skips were audited, when the comparisons were a biased sample."""
    skips = [(index, call) for index, call in enumerate(calls) if call.reason in SKIPS]
    unaudited = max((index for index, call in skips if not call.compare_chance), default=None)
    if unaudited is None:
        return calls
    return calls[next((index for index, _ in skips if index > unaudited), len(calls)) :]


def _mean_cost(calls: Sequence[ScoredCall], prices: Mapping[str, Price]) -> float | None:
    metered = [call for call in calls if call.calls and call.input_tokens is not None]
    usage: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for call in metered:
        totals = {
            "requests": call.calls,
            "input_tokens": call.input_tokens,
            "output_tokens": call.output_tokens,
        }
        for model, counts in (from_text(call.usage_by_model) or {call.model or "": totals}).items():
            usage[model].update(counts)
    costs = [cost_of(Spending(**used), model, time.time(), prices) for model, used in usage.items()]
    return sum(filter(None, costs)) / len(metered) if metered and None not in costs else None


def scored_calls(sql: Sql, decision: str, since: float) -> list[ScoredCall]:
    """Return the newest `MAX_CALLS`, oldest first. Final and learned answers are left out."""
    found = sql.read(
        f"SELECT {', '.join(ScoredCall._fields)} FROM eitherway_records "
        "WHERE decision = ? AND id >= ? AND score IS NOT NULL AND trust <> 'final' "
        "AND reason <> 'learned' AND ruling IS NULL "
        f"AND (rule_value IS NOT NULL OR agrees IS NOT NULL) ORDER BY id DESC LIMIT {MAX_CALLS}",
        decision,
        first_id(since),
    )
    return [*map(ScoredCall._make, reversed(found))]
