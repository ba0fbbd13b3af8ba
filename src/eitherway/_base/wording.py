"""Figures and reasons in words, the same on a terminal and on a page."""

import json
import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from eitherway._base.vocabulary import Reason

Warn = Callable[[str], object]
"""Shows the user a message about work that goes on."""

WHY: dict[Reason, str] = {
    "final": "the ruling was final",
    "mode": "the mode says so",
    "sure": "the rule was sure",
    "earned": "the rule's record lets it skip the model",
    "learned": "the rule was unsure, and the learner was sure",
    "no_model": "no model is configured",
    "paused": "someone paused its calls to the model",
    "unsure": "the rule was unsure",
    "demoted": "the rule has been disagreeing too often",
    "cached": "a reply of the model was reused",
    "corrected": "the model answered, and what people taught overruled it",
    "timeout": "fell back: the deadline came",
    "unavailable": "fell back: the model could not be reached",
    "rate_limited": "fell back: rate limited, with no time to wait",
    "misconfigured": "fell back: key, model name or request refused",
    "refused": "fell back: the model declined",
    "invalid": "fell back: no answer of the right type",
    "rejected": "fell back: accept refused it, or confidence was low",
    "error": "fell back: a hook raised",
    "over_budget": "fell back: the budget is spent",
}


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def escape_control(text: str) -> str:
    """Collapse text to one line, and spell out its control characters."""
    return printable(" ".join(text.split()))


def brief(value: Any, limit: int = 200) -> str:
    """Shorten a logged value to fit a table cell."""
    if isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    text = as_text(value)
    return escape_control(text[:limit]) + ("…" if len(text) > limit else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def failures(causes: Mapping[str, int], noun: str) -> str:
    """Count failures by cause: "7 audits failed (5 timeout, 2 invalid)"."""
    each = ", ".join(f"{n:,} {cause}" for cause, n in Counter(causes).most_common())
    return f"{counted(sum(causes.values()), noun)} failed ({each})"


def share(fraction: float) -> str:
    """Format a percentage that rounds to 0% or 100% only if it is exactly that."""
    if 0 < fraction < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= fraction < 1 else f"{fraction:.1%}".replace(".0%", "%")


def as_text(value: object) -> str:
    """Format a logged value: text as it is, and the rest as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def percent(share: float) -> str:
    """Format a percentage with no rounding, for a limit that the user set."""
    return f"{share * 100:g}%"


def duration(seconds: float) -> str:
    if seconds >= 600:
        return f"{seconds / 3600:,.1f} h" if seconds >= 7200 else f"{seconds / 60:.0f} min"
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.0f} ms" if seconds >= 0.01 else f"{seconds * 1000:.2f} ms"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.1:  # Cents would round a small cost to nothing.
        return f"${amount:.{1 - math.floor(math.log10(amount))}f}"
    return f"${amount:,.2f}"
