"""Finds how sure a guess must be to keep within the limits, from held-out probabilities.

Where the learner is sure, only audits are seen, and they are too few to count errors by. So errors
are summed from the calibrated probabilities, and scaled up by how far those have proved too low.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eitherway._learning.answers import Answers
from eitherway._learning.fields import FEW_CHOICES, Field, Limits
from eitherway._learning.likeness.ngrams import Array
from eitherway._statistics.thresholds import min_sample_size
from eitherway._store.learners import AnswerState

# Easy calls could pay for guesses that are mostly wrong. Those are better asked, and learned from.
_MAX_RISK_IN_LIMITS = 5
_PRIOR_ERRORS, _POOLED_IN_LIMITS = 2.0, 2
_MARGIN, _MARGIN_AMONG_MANY = 0.75, 5  # In standard deviations.
# A rarer answer is protected as if it were this common, or one stray reply would stop all skipping.
_RARE_SHARE, _RARE_AMONG_CHOICES = 0.005, 0.1
_RECENT, _MAX_KAPPA = 500, 0.3


class Evidence(NamedTuple):
    """A row for each example that is evidence, as guessed by a classifier fitted to the others."""

    chances: Array
    scores: Array
    chosen: Array
    """The guess's place in each field."""
    truths: Array
    calls: Array
    """How many each stands for. An audit stands for all those that were skipped with it."""

    @property
    def differs(self) -> Array:
        return np.asarray((self.chosen != self.truths).any(axis=1))


@dataclass(frozen=True)
class Thresholds:
    max_risk: float
    """The largest chance that the whole guess is wrong."""
    ceilings: Array
    """For each choice, the largest chance at which it counts as ruled out."""
    is_wary: bool
    """Whether an answer has yet to be seen, so that only near copies of examples may be skipped."""

    def allow(self, chances: Array, scores: Array, chosen: Array, margin: float = 1.0) -> Array:
        is_open = chances > margin * self.ceilings
        np.put_along_axis(is_open, chosen, False, axis=1)
        return np.asarray((1 - scores <= margin * self.max_risk) & ~is_open.any(axis=1))


def find(
    evidence: Evidence, answers: Answers, examples: Array, limits: Limits
) -> tuple[Thresholds | None, list[AnswerState]]:
    """Return the loosest thresholds within the limits, if any, and how each answer stands.

    Args:
        examples: How many each choice has.
    """
    chances, scores, chosen, truths, calls = evidence
    max_risk = _max_risk(evidence, np.ones(len(scores), bool), limits.max_disagreement)
    is_sure, total = 1 - scores <= max_risk, max(1.0, float(calls.sum()))
    ceilings, states, is_wary = np.ones(chances.shape[1], np.float32), [], False
    for index, (field, span) in enumerate(answers.each()):
        rare = total * min(_RARE_SHARE, _RARE_AMONG_CHOICES / len(field.choices))
        for place, choice in enumerate(field.choices, span.start):
            limit, is_named = limits.missed(field, choice), limits.is_named(field, choice)
            is_it, count = truths[:, index] == place, int(examples[place])
            seen = float(calls[is_it].sum())
            size = max((seen + calls @ chances[:, place]) / 2, 1e-9 if is_named else rare)
            at_stake = is_sure & (chosen[:, index] != place)
            rows = chances[at_stake, place], is_it[at_stake], calls[at_stake]
            ceilings[place], missed = _ceiling(*rows, _budget(field, limit, size))
            may_be_common = seen + 2 * math.sqrt(count) + 3 >= rare
            is_guarded = len(field.choices) <= FEW_CHOICES and may_be_common and limit < 1
            needed = math.ceil(1 / limit) - 1 if is_named or (is_guarded and count) else 0
            is_wary |= is_guarded and not count
            held_back = calls[at_stake & (chances[:, place] > ceilings[place])].sum() / total
            figures = map(float, (missed / size, held_back))
            states.append(AnswerState(field.name_of(choice), count, needed, limit, *figures))
    if any(state.examples < state.needed for state in states):
        return None, states
    # The ceilings may have removed the very calls that paid for the riskier ones.
    allowed = Thresholds(max_risk, ceilings, is_wary).allow(chances, scores, chosen)
    max_risk = _max_risk(evidence, allowed, limits.max_disagreement)
    return Thresholds(max_risk, ceilings, is_wary) if max_risk >= 0 else None, states


def is_autocorrelated(answers: Sequence[str | None]) -> bool:
    """Whether like answers have lately come in runs, as in a stream that is sorted by topic.

    Then the past calls say nothing of the next ones. The test is Cohen's kappa between each answer
    and the one before it, which is near 0 for any mix of answers in a random order.
    """
    if len(answers := answers[-_RECENT:]) < 2:
        return False
    repeats = sum(first == second for first, second in pairwise(answers)) / (len(answers) - 1)
    by_chance = sum((count / len(answers)) ** 2 for count in Counter(answers).values())
    return repeats - by_chance > _MAX_KAPPA * (1 - by_chance)


def _max_risk(evidence: Evidence, among: Array, limit: float) -> float:
    """Negative if no risk can be shown to keep within the limit."""
    risks, calls = 1 - evidence.scores[among], evidence.calls[among]
    order, errors = _errors(risks, evidence.differs[among], calls, _POOLED_IN_LIMITS * limit)
    (allowed,) = np.nonzero(
        (errors <= limit * np.cumsum(calls[order]))
        & (risks[order] <= _MAX_RISK_IN_LIMITS * limit)
        & (np.arange(1, len(order) + 1) >= min_sample_size(limit))
    )
    return float(risks[order[allowed[-1]]]) if len(allowed) else -1.0


def _budget(field: Field, limit: float, size: float) -> float:
    """How many of an answer's `size` calls the learner may expect to miss."""
    if limit >= 1:
        return math.inf
    # Of many answers, some small one would pass its limit by chance, or by errors that audits
    # are too few to show. So each has a margin.
    margin = _MARGIN_AMONG_MANY if len(field.choices) > FEW_CHOICES else 0
    return limit * size / (1 + margin / math.sqrt(limit * size + 1))


def _ceiling(chances: Array, is_it: Array, calls: Array, budget: float) -> tuple[float, float]:
    """The largest chance of a choice at which its misses are within a budget, and those misses."""
    order, misses = _errors(chances, is_it, calls)
    if not len(within := np.flatnonzero(misses <= budget)):
        return float(not len(order)), 0.0
    last = within[-1]
    return 1.0 if last == len(order) - 1 else float(chances[order[last]]), float(misses[last])


def _errors(
    risks: Array, happened: Array, calls: Array, pooled: float = 0.0
) -> tuple[Array, Array]:
    """The rows from the safest up, and a cautious estimate of the errors as far as each one.

    The ratio of real errors to predicted ones has a gamma posterior. Its mean plus a margin is
    used. Rows up to the risk `pooled` share one ratio, or a few unlucky audits among
    the safest would make every threshold look as bad as the next.
    """
    order = np.argsort(risks, kind="stable")
    seen, predicted = np.cumsum(happened[order]), np.cumsum(risks[order])
    shape = _PRIOR_ERRORS + seen
    ratio = (shape + _MARGIN * np.sqrt(shape)) / (_PRIOR_ERRORS + predicted)
    if count := int(np.searchsorted(risks[order], pooled)):
        ratio[:count] = ratio[count - 1]
    errors = ratio * np.cumsum((calls * risks)[order])
    # A threshold cannot part equal risks, so each has the errors of them all.
    return order, errors[np.searchsorted(risks[order], risks[order], "right") - 1]
