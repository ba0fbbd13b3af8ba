"""Switches that change every plan for a while: those of `eitherway.testing`, and dry runs.

They are process-wide, not context variables, since the code under test may run on any thread.
"""

import contextlib
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from eitherway._base.vocabulary import Fault
from eitherway._base.waiting import Waiter
from eitherway._core.ask.answerers import accept_value
from eitherway._core.outcome import Outcome
from eitherway._core.plan import Plan
from eitherway._core.policy import Route, choose_route
from eitherway._core.run import Run
from eitherway._models.exchange import Failure, Stopped

DryRunKind = Literal["trial", "estimate", "replay"]


class Switch(Protocol):
    def adapt(self, plan: Plan[Run]) -> Plan[Run]: ...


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

    def adapt(self, plan: Plan[Run]) -> Plan[Run]:
        """The planner itself puts a fake in, since evidence is kept under the model's name."""
        return plan


@dataclass(frozen=True, eq=False)
class Capture:
    decision: str | None
    outcomes: list[Outcome[Any]] = field(default_factory=list)

    def adapt(self, plan: Plan[Run]) -> Plan[Run]:
        if self.decision not in (None, plan.definition.name):
            return plan
        return replace(plan, sinks=(*plan.sinks, lambda _, outcome: self.outcomes.append(outcome)))


class ForbidModels:
    """Makes a call that would reach a real model raise."""

    def adapt(self, plan: Plan[Run]) -> Plan[Run]:
        def refusing(*call: Any) -> Route:
            if (route := choose_route(*call)).ask != "never":
                raise AssertionError(
                    f"{plan.definition.name!r} would call a real model, which this test forbids. "
                    "Wrap the call in eitherway.testing.force_answer(...) or force_failure(...)."
                )
            return route

        if fake_model(switches, plan.definition.name):
            return plan
        policy = plan.policy._replace(audit=0.0, learner_audit=0.0)
        return replace(plan, policy=policy, choose_route=refusing, parallel=False)


switches: tuple[Switch, ...] = ()
"""The switches that are on, outermost first."""
_lock = threading.Lock()


def fake_model(among: tuple[Switch, ...], decision: str) -> FakeModel | None:
    models = (switch for switch in reversed(among) if isinstance(switch, FakeModel))
    return next((model for model in models if model.decision in (None, decision)), None)


@contextlib.contextmanager
def switched_on(switch: Switch) -> Iterator[None]:
    global switches
    with _lock:
        switches = (*switches, switch)
    try:
        yield
    finally:
        with _lock:
            switches = tuple(other for other in switches if other is not switch)


@dataclass(frozen=True, eq=False)
class _DryRun:
    kind: DryRunKind

    def adapt(self, plan: Plan[Run]) -> Plan[Run]:
        mode, has_model = plan.policy.mode, plan.policy.has_model
        policy = plan.policy._replace(
            mode="rule" if mode == "shadow" else mode,  # Only what is served is judged.
            has_model=has_model and self.kind != "replay",
            audit=0.0,
            learner_audit=0.0,
        )
        plan = replace(plan, policy=policy, log=None, sinks=(), cache=None, is_evidence=False)
        # A learner that has been taught a case's label would only be judged on its memory.
        is_fair = plan.definition.options.learn == "model"
        plan = replace(plan, is_patient=True, learner_of=plan.learner_of if is_fair else None)
        if self.kind == "trial":
            return plan
        learner_of = plan.learner_of if self.kind == "estimate" else None
        return replace(plan, answerer=_as_if_paused, parallel=False, learner_of=learner_of)


async def _as_if_paused(run: Run, waiter: Waiter) -> None:
    raise Stopped


def dry_run(kind: DryRunKind) -> AbstractContextManager[None]:
    """Until the block ends, no decision logs, caches, audits or adds evidence.

    It covers every decision, since the one that is tried may call others. A `trial` asks the model,
    within its budget. An `estimate` reports such calls as `paused`, and a `replay` has no model.
    """
    return switched_on(_DryRun(kind))
