"""The switches behind `eitherway.testing`. The planner reads them; the flow never sees them.

They are process-wide, not context variables, since the code under test may run on any thread.
"""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from eitherway._base.vocabulary import Fault
from eitherway._base.waiting import Waiter
from eitherway._core.ask.answerers import accept_value
from eitherway._core.outcome import Outcome
from eitherway._core.plan import Policy, Sink
from eitherway._core.policy import Route
from eitherway._core.run import Run
from eitherway._models.exchange import Failure


@dataclass(frozen=True, eq=False)
class FakeModel:
    """Answers in the model's place, for one decision or (with None) for all."""

    decision: str | None
    value: Any = None
    failure: Fault | Literal["no_model"] | None = None

    @property
    def name(self) -> str | None:
        return None if self.failure == "no_model" else "testing"

    async def answer(self, run: Run, waiter: Waiter) -> Any:
        if self.failure:
            raise Failure(self.failure, "Forced by eitherway.testing.", quotes=False)
        return accept_value(run, self.value)


@dataclass(frozen=True, eq=False)
class Capture:
    decision: str | None
    outcomes: list[Outcome[Any]] = field(default_factory=list)

    def __call__(self, run: Run, outcome: Outcome[Any]) -> None:
        self.outcomes.append(outcome)


class ForbidModels:
    """Makes a call that would reach a real model raise."""


Switch = FakeModel | Capture | ForbidModels


class Switches(tuple[Switch, ...]):
    """The switches that are on, outermost first."""

    @property
    def forbid_models(self) -> bool:
        return any(isinstance(switch, ForbidModels) for switch in self)

    def model_for(self, decision: str) -> FakeModel | None:
        models = (switch for switch in reversed(self) if isinstance(switch, FakeModel))
        return next((model for model in models if model.decision in (None, decision)), None)

    def sinks_for(self, decision: str) -> list[Sink]:
        return [s for s in self if isinstance(s, Capture) and s.decision in (None, decision)]


switches = Switches()
_lock = threading.Lock()


@contextlib.contextmanager
def switched_on(switch: Switch) -> Iterator[None]:
    global switches
    with _lock:
        switches = Switches((*switches, switch))
    try:
        yield
    finally:
        with _lock:
            switches = Switches(other for other in switches if other is not switch)


def forbidding_models(policy: Policy, decision: str) -> Policy:
    def checked(*call: Any) -> Route:
        if (route := policy(*call)).ask != "never":
            raise AssertionError(
                f"{decision!r} would call a real model, which this test forbids. Wrap the call in "
                "eitherway.testing.force_answer(...) or force_failure(...)."
            )
        return route

    return checked
