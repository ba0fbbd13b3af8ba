"""The switches behind `eitherway.testing`.

They are process-wide, not context variables, since the code under test may run on any thread.
"""

from dataclasses import dataclass, field
from typing import Any

from eitherway._base.labels import Fault
from eitherway._core.outcome import Outcome
from eitherway._models.model import ModelLike, model_name

_MODEL_LABEL = "testing"


@dataclass(frozen=True, eq=False)
class StandIn:
    """Answers in the model's place, for one decision or for all."""

    decision: str | None
    answer: Any = None
    failure: Fault | None = None
    absent: bool = False


@dataclass(frozen=True, eq=False)
class Capture:
    decision: str | None
    outcomes: list[Outcome[Any]] = field(default_factory=list)


active: list[StandIn] = []
bans: list[object] = []
captures: list[Capture] = []


def stand_in_for(decision: str) -> StandIn | None:
    return next((s for s in reversed(active) if s.decision in (None, decision)), None)


def report(decision: str, outcome: Outcome[Any]) -> None:
    for capture in captures.copy():
        if capture.decision in (None, decision):
            capture.outcomes.append(outcome)


def label_of(model: ModelLike | StandIn | None) -> str | None:
    """A model's name in the log."""
    if isinstance(model, StandIn):
        return None if model.absent else _MODEL_LABEL
    return model_name(model) if model else None


def is_allowed(model: object) -> bool:
    return not bans or isinstance(model, StandIn)


def check_allowed(decision: str, model: object) -> None:
    if not is_allowed(model):
        raise AssertionError(
            f"{decision!r} would call a real model, which this test forbids. Wrap the call in "
            "eitherway.testing.force_answer(...) or force_failure(...)."
        )
