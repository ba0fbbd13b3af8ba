"""Corrects for some logged calls having been likelier than others to be compared or labelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eitherway._statistics.intervals import wilson_interval

_RANDOM_DIGITS = 8


def in_subsample(record_id: str, chance: float, min_chance: float) -> bool:
    """Subsample so that every call has the same overall chance, `min_chance`, of being included.

    The random last digits of the id decide, so the same log always gives the same sample.
    """
    return float.fromhex(f"0.{record_id[-_RANDOM_DIGITS:]}") * chance < min_chance


class Pick(NamedTuple):
    """A call that was picked for review, and got a label."""

    chance: float
    is_random: bool
    repeats: int


def review_weights(picks: Sequence[Pick]) -> list[float]:
    """Weigh labels, given in the order of their picks, so that they stand for all calls.

    This is Des Raj's estimator. Each random pick gives an unbiased total: the calls labelled before
    it, as they are, plus itself for all the rest. The weights average those totals. They add up to
    the size of a plain random sample that would be as precise, so they can join other labels.
    """
    later, weights = sum(pick.is_random for pick in picks), []
    for chance, is_random, repeats in picks:
        later -= is_random
        weights.append(repeats * (is_random / chance + later))
    scale = sum(weights) / (sum(weight**2 for weight in weights) or 1)
    return [weight * scale for weight in weights]


@dataclass
class WeightedShare:
    right: float = 0.0
    total: float = 0.0
    squares: float = 0.0

    def add(self, is_right: bool, weight: float, calls: int = 1) -> None:
        self.right += is_right * weight * calls
        self.total += weight * calls
        self.squares += weight**2 * calls

    @property
    def share(self) -> float | None:
        return self.right / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """At 95%, for Kish's effective sample size."""
        if not self.total:
            return None
        size = self.total**2 / self.squares
        return wilson_interval(self.right / self.total * size, size)
