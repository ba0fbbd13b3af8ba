"""Seeded simulations of earning and losing the right to skip, through the library's own steps."""

import math
import random
from functools import cache
from statistics import median

from eitherway._statistics.standing import Standing, Tally, agreements_needed, update_standing

LIMIT = 0.05


def agreements_in_a_row(rate: float, chance: random.Random) -> float:
    return math.log(1 - chance.random()) // math.log1p(-rate) if rate else math.inf


@cache
def passes_at(differed: int, limit: float) -> int:
    """The test depends on the counts alone, so a run need only be looked at before a difference."""
    return differed + agreements_needed(Tally(differed, differed), limit)


def until_earned(rate: float, most: int, chance: random.Random, limit: float = LIMIT) -> float:
    """The comparisons it takes a rule that differs at this rate, or infinity past `most`."""
    compared, differed = 0.0, 0
    while compared < most:
        compared += agreements_in_a_row(rate, chance)
        if passes_at(differed, limit) <= min(compared, most):
            return passes_at(differed, limit)
        compared, differed = compared + 1, differed + 1
    return math.inf


def until_demoted(rate: float, most: int, chance: random.Random) -> float:
    """Likewise, in audits."""
    standing, audits = Standing(skips=True), 0
    while audits < most:
        agreeing = int(agreements_in_a_row(rate, chance))
        for _ in range(agreeing):
            if not any(run.compared for run in standing.runs):  # Further ones would change nothing.
                break
            standing, _ = update_standing(standing, True, LIMIT)
        audits += agreeing + 1
        standing, evidence = update_standing(standing, False, LIMIT)
        if evidence and audits <= most:
            return audits
    return math.inf


def share_ever(lengths: list[float]) -> float:
    return sum(map(math.isfinite, lengths)) / len(lengths)


def main() -> None:
    chance = random.Random(0)
    print(f"never differs: earns after {until_earned(0, 1000, chance)}")
    at_limit = [until_earned(LIMIT, 20_000, chance) for _ in range(20_000)]
    print(f"at the limit: earns in {share_ever(at_limit):.2%} of 20,000 runs of 20,000")
    jumps = sorted(until_demoted(0.25, 1000, chance) for _ in range(20_000))
    print(f"a jump to 25%: caught within {jumps[18_999]} audits in 95% of 20,000 runs")
    good = [until_demoted(0.01, 5000, chance) for _ in range(10_000)]
    print(f"at 1%: demoted in {share_ever(good):.2%} of 10,000 runs of 5,000 audits")
    for rate in (0.01, 0.02, 0.03, 0.04):
        lengths = [until_earned(rate, 100_000, chance) for _ in range(1001)]
        print(f"at {rate:.0%}: earns after a median of {median(lengths):,} of 1,001 runs")
    for rate in (0.03, 0.04, 0.05, 0.06, 0.075, 0.1, 0.15, 0.25):
        lengths = sorted(until_demoted(rate, 50_000, chance) for _ in range(201))
        print(f"at {rate:.1%}: demoted after {lengths[100]:,}, or {lengths[190]:,} in 95% of 201")


if __name__ == "__main__":
    main()
