"""Whether the model is asked, and why. Pure: it reads no state and draws no random number."""

from typing import Literal, NamedTuple

from eitherway._base.labels import Mode, Reason, Trust
from eitherway._standing import Standing, name_of


class Route(NamedTuple):
    ask: Literal["never", "now", "in_background"]
    reason: Reason
    """The outcome's reason, unless the model fails."""
    chance: float
    """The probability that a call like this one goes to the model."""


def choose_route(
    mode: Mode,
    has_model: bool,
    audit: float,
    trust: Trust,
    has_answer: bool,
    standing: Standing | None,
    draw: float,
) -> Route:
    """The first three arguments come from the plan, and the rest from the call.

    Args:
        audit: The share of skipped calls that the model checks.
        has_answer: False if the rule abstained, which leaves nothing to audit.
        standing: The rule's track record. Without one, a rule skips the model when it is sure.
        draw: A random number from 0 to 1, which picks the calls to audit.
    """
    if trust == "final":
        return Route("never", "final", 0.0)
    if mode == "rule" or (mode == "shadow" and not has_model):
        return Route("never", "mode", 0.0)
    if mode == "shadow":
        return Route("in_background", "mode", 1.0)
    skips = standing.skips if standing else trust == "sure"
    if mode == "auto" and skips:
        chance = audit if has_model and has_answer else 0.0
        return Route("in_background" if draw < chance else "never", name_of(trust, skips), chance)
    if not has_model:
        return Route("never", "no_model", 0.0)
    return Route("now", name_of(trust, skips) if mode == "auto" else "mode", 1.0)
