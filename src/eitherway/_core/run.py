"""One call's state, which gives its outcome and its record."""

import copy
from dataclasses import replace
from time import monotonic, time_ns
from typing import Any

from eitherway._base.frozen import frozen
from eitherway._base.jsonable import snapshot
from eitherway._base.labels import FAULTS
from eitherway._core import telemetry
from eitherway._core.model_result import ModelResult, Status
from eitherway._core.outcome import Outcome, new_id
from eitherway._core.plan import Plan
from eitherway._core.policy import Route
from eitherway._core.prompting import NO_MODEL
from eitherway._core.ruling import Ruling, unsure
from eitherway._models.client import PendingReply
from eitherway._models.exchange import CallContext, Request
from eitherway._standing import Standing
from eitherway._store.record import Record, stored_name
from eitherway._store.standings import Rule

# Waiting stops this much early, so that the fallback is in the caller's hands by the deadline.
_MARGIN_SECONDS, _MARGIN_SHARE = 0.02, 0.05


class Run:
    # Most calls never reach the model, so what only those need starts as a class default.
    standing: Standing | None = None
    early_request: tuple[Request, PendingReply] | None = None
    result: ModelResult | None = None
    _context: CallContext | None = None
    _arguments: dict[str, Any] | None = None

    def __init__(
        self,
        plan: Plan,
        tags: dict[str, Any] | None,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        started: float,
    ) -> None:
        self.plan = plan
        self.started = started
        self.input = plan.definition.parameters.visible(args, kwargs)
        """A snapshot of the arguments to send and log, taken before the rule can change them."""
        self._created_ns = time_ns()
        self._tags = tags
        self._args = args
        self._kwargs = kwargs

    def set_ruling(self, returned: object) -> None:
        plan = self.plan
        self.ruling = ruling = returned if isinstance(returned, Ruling) else unsure(returned)
        self.trust = ruling._trust
        self.has_answer = ruling.value is not None or not plan.definition.may_abstain
        self._rule_name = ruling.rule or plan.definition.rule_name
        # A snapshot, since `accept` or the caller may change the value before it is logged.
        self._rule_value = snapshot(ruling.value) if plan.log else None
        if plan.standings and self.has_answer:
            self.standing = plan.standings.get(self.rule)

    @property
    def rule(self) -> Rule:
        """The rule that answered, as its standing knows it."""
        return Rule(stored_name(self._rule_name), self.trust)

    @property
    def arguments(self) -> dict[str, Any]:
        """The live arguments by name, for the hooks."""
        if self._arguments is None:
            self._arguments = self.plan.definition.parameters.by_name(self._args, self._kwargs)
        return self._arguments

    @property
    def context(self) -> CallContext:
        if self._context is None:
            self._context = CallContext(self._until())
        return self._context

    def detach(self) -> None:
        """Copy what the caller may go on to change. Excluded arguments stay shared."""
        hidden = self.plan.definition.parameters.hidden
        self._arguments = {
            name: value if name in hidden else _copied(value)
            for name, value in self.arguments.items()
        }
        self._args, self._kwargs = (), {}
        self.ruling = replace(self.ruling, value=_copied(self.ruling.value))

    def restart_in_background(self) -> None:
        """Give background work a whole deadline of its own, from now."""
        self.started = monotonic()
        self._context = CallContext(self._until(), in_background=True)

    def cancel(self) -> ModelResult | None:
        """Cancel the request that was started before the rule, if there is one."""
        if self.early_request is None:
            return None
        self.early_request[1].cancel()
        return self.model_result("cancelled")

    def model_result(self, status: Status) -> ModelResult:
        attempts = self.context.attempts
        for attempt in attempts:
            attempt.result = attempt.result or ("timeout" if status == "timeout" else "cancelled")
        if reporter := telemetry.reporter():
            reporter.report_attempts(self.plan.definition.name, attempts)
        return ModelResult.of(self.plan.model_name, status, self.started, attempts)

    def finish(self, route: Route) -> Outcome[Any]:
        ruling, result = self.ruling, self.result
        fields = {
            "id": new_id(self._created_ns),
            "value": ruling.value,
            "source": "rule",
            "reason": route.reason,
            "rule": self._rule_name,
            "score": ruling.score,
            "rule_value": ruling.value,
            "elapsed": monotonic() - self.started,
        }
        if result:
            fields["usage"] = result.usage
            if result.status == "answered":
                value, divergence = result.value, result.divergence
                fields.update(source="llm", value=value, llm_value=value, divergence=divergence)
            elif result.status != "cancelled":
                fell_back = result.status in FAULTS
                fields.update(reason=result.status, detail=result.detail, fell_back=fell_back)
        elif route.reason == "no_model":
            fields["detail"] = NO_MODEL
        self._route = route
        self._outcome: Outcome[Any] = frozen(Outcome, fields)
        return self._outcome

    def record(self) -> Record:
        """The finished call, as the log keeps it."""
        definition, outcome = self.plan.definition, self._outcome
        return Record(
            outcome.id,
            self._created_ns / 1e9,
            definition.name,
            definition.options.version,
            self.plan.mode,
            outcome.source,
            outcome.reason,
            outcome.rule,
            self.trust,
            outcome.score,
            outcome.elapsed,
            self._route.chance,
            definition.basis,
            self.input,
            self._rule_value,
            self._tags,
            self.result.for_log() if self.result else None,
            self._route.ask == "in_background",
            definition.options.redact,
        )

    def _until(self) -> float:
        deadline = self.plan.deadline
        return self.started + deadline - min(_MARGIN_SECONDS, deadline * _MARGIN_SHARE)


def _copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:
        return value
