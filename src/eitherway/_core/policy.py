"""Whether the model is asked, and why."""

from typing import Literal

from eitherway._base.labels import Mode, Reason, Trust
from eitherway._standing import name_of

Asking = Literal["never", "now", "in_background"]


def choose(mode: Mode, trust: Trust, has_model: bool, skips: bool) -> tuple[Asking, Reason]:
    """When to ask the model, and the reason to give unless it fails.

    Args:
        skips: Whether the rule's standing, or with none its being sure, lets it skip the model.
    """
    if trust == "final":
        return "never", "final"
    if mode == "rule":
        return "never", "mode"
    if mode == "shadow":
        return "in_background" if has_model else "never", "mode"
    if mode == "auto" and skips:
        return "never", name_of(trust, skips)
    if not has_model:
        return "never", "no_model"
    if mode == "auto":
        return "now", name_of(trust, skips)
    return "now", "mode"
