"""Whether the model is asked, and why. Pure: it reads no state and draws no random number."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from eitherway._base.vocabulary import Mode, Reason, Trust
from eitherway._statistics.standing import Standing, name_of


class Policy(NamedTuple):
    """What `choose_route` needs to know of the plan."""

    mode: Mode
    has_model: bool
    is_paused: bool
    audit: float
    """The share of a rule's skipped calls that the model checks."""
    learner_audit: float
    """The same for the learner's answers."""


@dataclass(frozen=True, slots=True)
class Route:
    ask: Literal["never", "now", "in_background"]
    reason: Reason
    """The outcome's reason, unless the model fails."""
    chance: float
    """The probability that a call like this one goes to the model."""


_route = cache(Route)  # There are few routes, and finding one is quicker than building it.


def choose_route(
    policy: Policy,
    trust: Trust,
    has_answer: bool,
    standing: Standing | None,
    has_guess: bool,
    draw: float,
) -> Route:
    """Choose who answers a call, and whether the model checks that answer afterwards.

    Args:
        has_answer: False if the rule abstained, which leaves nothing to audit.
        standing: The rule's track record. Without one, a rule skips the model when it is sure.
        has_guess: Whether the learner is sure of an answer.
        draw: A random number from 0 to 1, which picks the calls to audit.
    """
    mode, has_model, is_paused = policy.mode, policy.has_model, policy.is_paused
    if trust == "final":
        return _route("never", "final", 0.0)
    if mode == "rule" or (mode == "shadow" and (is_paused or not has_model)):
        return _route("never", "mode", 0.0)
    if mode == "shadow":
        return _route("in_background", "mode", 1.0)
    skips = standing.skips if standing else trust == "sure"
    if mode == "auto" and skips:
        chance = policy.audit if has_model and has_answer and not is_paused else 0.0
        reason: Reason = "sure" if trust == "sure" else "earned"
        return _route("in_background" if draw < chance else "never", reason, chance)
    if is_paused:  # Before the learner, since no audit could check its answer.
        return _route("never", "paused", 0.0)
    if mode == "auto" and has_guess:
        chance = policy.learner_audit if has_model else 0.0
        return _route("in_background" if draw < chance else "never", "learned", chance)
    if not has_model:
        return _route("never", "no_model", 0.0)
    return _route("now", name_of(trust, skips) if mode == "auto" else "mode", 1.0)
