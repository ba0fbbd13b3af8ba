"""The words that outcomes and the log are made of. They are a public contract."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Literal, get_args

Mode = Literal["auto", "rule", "llm", "hybrid", "shadow"]
Source = Literal["rule", "llm"]
Trust = Literal["final", "sure", "unsure"]
Teacher = Literal["model", "labels", "both"]

Fault = Literal[
    "timeout",
    "unavailable",
    "rate_limited",
    "misconfigured",
    "refused",
    "invalid",
    "rejected",
    "error",
    "over_budget",
]
Reason = Literal[
    "final", "mode", "sure", "earned", "learned", "no_model", "paused", "unsure", "demoted",
    "cached", "corrected", Fault,
]  # fmt: skip
Unguessed = Literal["file", "opaque", "too_long", "no_partition", "hidden", "unfamiliar", "busy"]
"""Why a learner left a call to the model, other than doubt."""
ModeSetBy = Literal["settings", "using", "inside_rollout", "outside_rollout"]

MODES: tuple[Mode, ...] = get_args(Mode)
REASONS: tuple[Reason, ...] = get_args(Reason)
FAULTS: tuple[Fault, ...] = get_args(Fault)
SKIPS: tuple[Reason, ...] = ("sure", "earned", "learned")
"""The reasons of calls that were kept from the model, which are the ones that are audited."""

LEARNED = "learned"
"""The name under which a learner's answers are logged, as if it were a rule."""
CORRECTED = "corrected"
"""The same for an answer that comes from people's labels."""
LEARNER_RULES = (LEARNED, CORRECTED)


def suggest(given: object, choices: Collection[str]) -> str:
    """Return a hint for a misspelt name: the nearest choice, or else all the choices."""
    if near := get_close_matches(str(given).lower(), choices, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Use one of: {', '.join(choices)}."


def checked_mode(mode: object) -> Mode:
    if mode not in MODES:
        raise ValueError(f"{mode!r} is not a mode. {suggest(mode, MODES)}")
    return MODES[MODES.index(mode)]
