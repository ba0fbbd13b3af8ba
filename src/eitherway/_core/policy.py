"""Whether the model is asked, and why."""

from typing import Literal

from eitherway._base.labels import Mode, Reason, Trust

Asking = Literal["never", "now", "in_background"]


def choose(mode: Mode, trust: Trust, has_model: bool) -> tuple[Asking, Reason]:
    """When to ask the model, and the reason to give unless it fails."""
    if trust == "final":
        return "never", "final"
    if mode == "rule":
        return "never", "mode"
    if mode == "shadow":
        return "in_background" if has_model else "never", "mode"
    if mode == "auto" and trust == "sure":
        return "never", "sure"
    if not has_model:
        return "never", "no_model"
    return "now", "unsure" if mode == "auto" else "mode"
