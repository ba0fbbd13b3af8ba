"""Test decisions with no server. Each of these is a `with` block.

They act on the whole process, whatever thread the decision runs on, and undo themselves.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal

from eitherway._base import settings, vocabulary
from eitherway._core import fakes, runtime
from eitherway._core.decision import BaseDecision, definition_of
from eitherway._core.outcome import Outcome

__all__ = ["capture", "forbid_model_calls", "force_answer", "force_failure", "isolated"]


@contextlib.contextmanager
def force_answer(answer: object, decision: BaseDecision[..., Any] | None = None) -> Iterator[None]:
    """Have the model give this answer, for one decision or for all.

    The mode and the ruling still settle whether the model is asked. The answer is validated, and
    goes through `accept` and `compare`, as a real one would. `prompt` and `llm` do not run.
    """
    with fakes.switched_on(fakes.FakeModel(_name(decision), value=answer)):
        yield


@contextlib.contextmanager
def force_failure(
    reason: vocabulary.Fault | Literal["no_model"], decision: BaseDecision[..., Any] | None = None
) -> Iterator[None]:
    """Have the model fail for this reason, at once, for one decision or for all."""
    reasons = (*vocabulary.FAULTS, "no_model")
    if reason not in reasons:
        raise ValueError(f"{reason!r} is not a failure. {vocabulary.suggest(reason, reasons)}")
    with fakes.switched_on(fakes.FakeModel(_name(decision), failure=reason)):
        yield


@contextlib.contextmanager
def forbid_model_calls() -> Iterator[None]:
    """Raise `AssertionError` from any decision that would call a model or run its `llm` hook."""
    with fakes.switched_on(fakes.ForbidModels()):
        yield


@contextlib.contextmanager
def capture(decision: BaseDecision[..., Any] | None = None) -> Iterator[list[Outcome[Any]]]:
    """Collect the outcomes of one decision or of all, in the order that they end."""
    capturing = fakes.Capture(_name(decision))
    with fakes.switched_on(capturing):
        yield capturing.outcomes


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Start as a new process would, with the log off.

    No standing, open breaker, back-off or spent warning comes in from earlier tests, and none goes
    out. Whatever `configure` sets inside is undone.
    """
    with settings.overridden(store="off"), runtime.temporary():
        yield


def _name(decision: object) -> str | None:
    if decision is None:
        return None
    if not isinstance(decision, BaseDecision):
        raise TypeError(
            f"{decision!r} is not a decision. It goes last, as in force_answer('billing', route)."
        )
    return definition_of(decision).name
