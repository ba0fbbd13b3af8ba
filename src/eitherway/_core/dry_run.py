"""Runs decisions without leaving a trace, for `trial` and `replay`."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Literal

from eitherway._base.waiting import Waiter
from eitherway._core import fakes
from eitherway._core.plan import Plan
from eitherway._core.run import Run
from eitherway._models.exchange import Stopped

Kind = Literal["trial", "estimate", "replay"]


@dataclass(frozen=True, eq=False)
class _DryRun:
    kind: Kind

    def adapt(self, plan: Plan[Run]) -> Plan[Run]:
        mode, has_model = plan.policy.mode, plan.policy.has_model
        policy = plan.policy._replace(
            mode="rule" if mode == "shadow" else mode,  # Only what is served is judged.
            has_model=has_model and self.kind != "replay",
            audit=0.0,
            learner_audit=0.0,
        )
        plan = replace(plan, policy=policy, log=None, sinks=(), cache=None, is_evidence=False)
        if self.kind == "trial":
            return plan
        learner = plan.learner if self.kind == "estimate" else None
        return replace(plan, answerer=_as_if_paused, parallel=False, learner=learner)


async def _as_if_paused(run: Run, waiter: Waiter) -> None:
    raise Stopped


def dry_run(kind: Kind) -> AbstractContextManager[None]:
    """Until the block ends, no decision logs, caches, audits or adds evidence.

    It covers every decision, since the one that is tried may call others. A `trial` asks the model,
    within its budget. An `estimate` reports such calls as `paused`, and a `replay` has no model.
    """
    return fakes.switched_on(_DryRun(kind))
