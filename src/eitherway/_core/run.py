"""One call's state, which gives its outcome and its record."""

import copy
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic, time_ns
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from eitherway._base.frozen import frozen
from eitherway._base.jsonable import snapshot
from eitherway._base.vocabulary import CORRECTED, LEARNED, Trust, Unguessed
from eitherway._base.waiting import EventLoop, Waiter
from eitherway._core.ask.budget import Meter
from eitherway._core.ask.cache import CacheUse
from eitherway._core.ask.prompting import NO_MODEL
from eitherway._core.model_result import ModelResult, Status
from eitherway._core.outcome import Outcome, new_id
from eitherway._core.plan import Plan
from eitherway._core.policy import Route
from eitherway._core.ruling import Ruling, unsure
from eitherway._core.runtime import telemetry
from eitherway._learning.learner import Learner, short_digest
from eitherway._models.answer_type import AnswerType, answer_type_of
from eitherway._models.client import PendingReply
from eitherway._models.exchange import CallContext, Request
from eitherway._statistics.standing import Standing
from eitherway._store.record import Record, stored_name, to_json, to_row
from eitherway._store.standings import Rule

if TYPE_CHECKING:
    from eitherway._learning.classifier import Prediction

# Waiting stops this much early, so that the fallback is in the caller's hands by the deadline.
_MARGIN_SECONDS, _MARGIN_SHARE = 0.02, 0.05
_PLAIN = frozenset({str, int, float, bool, type(None)})

Answerer = Callable[["Run", Waiter], Awaitable[Any]]


class Guess(NamedTuple):
    """The learner's answer, of the rule's type, and how sure the learner is."""

    value: Any
    score: float | None
    labels: Sequence[str] = ()
    """The records whose labels gave it, if people's answers did."""


class Run:
    # Set once the rule has answered.
    ruling: Ruling[Any]
    trust: Trust
    has_answer: bool
    rule_value: Any
    """A snapshot, since `accept` or the caller may change the value before it is logged."""
    record: Record
    """Set by `finish`."""

    # What a plain call never reads has its default on the class, which costs nothing to set.
    is_evidence = True
    """Whether a comparison is a fair sample for the rule's standing."""
    cache: CacheUse | None = None
    """None in background work, which exists to get a fresh answer."""
    meter: Meter | None = None
    caller_loop: EventLoop | None = None
    """In background work, the loop of the async caller that it came from."""
    size = 0
    """In background work, the bytes that it keeps alive."""
    partition: str | None = ""
    """Its key. Empty if it is in none, and None if that could not be told."""
    choices: tuple[str, ...] | None = None
    choices_error: Exception | None = None
    learner: Learner | None = None
    unguessed: Unguessed | None = None
    prediction: "Prediction | None" = None
    correction: Guess | None = None
    """What people's labels put in the place of the model's answer."""
    filled: list[Any] | None = None
    """For a learner, the first answer that the model filled in."""
    _context: CallContext | None = None
    _arguments: dict[str, Any] | None = None

    def __init__(
        self,
        plan: "Plan[Run]",
        tags: dict[str, Any] | None,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        started: float,
        deadline: float,
    ) -> None:
        self.plan, self.started, self.deadline = plan, started, deadline
        self.tags, self._args, self._kwargs = tags, args, kwargs
        self._created_ns = time_ns()
        self.input = plan.definition.parameters.visible(args, kwargs)
        """A snapshot of the arguments to send and log, taken before the rule can change them."""
        # Every call reads these, and that is quicker from the instance than from the class.
        self.standing: Standing | None = None
        self.guess: Guess | None = None
        """The learner's answer, where it is served in the rule's place."""
        self.early_request: tuple[Request, PendingReply] | None = None
        self.result: ModelResult | None = None

    def set_ruling(self, returned: object) -> None:
        self.ruling = ruling = returned if isinstance(returned, Ruling) else unsure(returned)
        value, definition, standings = ruling.value, self.plan.definition, self.plan.standings
        if type(value) is str and value in definition.choices:  # The commonest, and plainly sound.
            self.rule_value = value
        else:
            definition.warn_if_mistaken(value)
            self.rule_value = snapshot(value)
        self.trust, self.has_answer = ruling._trust, value is not None or not definition.may_abstain
        if standings and self.has_answer:
            self.standing = standings.get(self.rule)

    def follow(self, plan: "Plan[Run]") -> None:
        """Change from a provisional plan to a later one."""
        self.plan, self._context = plan, None
        self.set_ruling(self.ruling)

    @property
    def rule(self) -> Rule:
        """The rule that answered, as its standing knows it."""
        name = stored_name(self.ruling.rule or self.plan.definition.rule_name)
        if self.trust == "unsure" and (self.partition != "" or self.choices):  # It earns apart.
            name = f"{name} in {short_digest((self.partition, sorted(self.choices or ())))[:10]}"
        return Rule(name, self.trust)

    @property
    def answer_type(self) -> AnswerType[Any]:
        """What the model fills in for this call."""
        definition = self.plan.definition
        if self.choices_error:
            raise self.choices_error
        if not self.choices:
            return definition.answer
        listed: Any = Literal[self.choices]
        return answer_type_of(listed | None if definition.model_may_abstain else listed)

    @property
    def arguments(self) -> dict[str, Any]:
        """The live arguments by name, for the hooks."""
        if self._arguments is None:
            self._arguments = self.plan.definition.parameters.by_name(self._args, self._kwargs)
        return self._arguments

    @property
    def context(self) -> CallContext:
        if self._context is None:
            self._context = self._new_context(self.started, in_background=False)
            if self.plan.cache and self.partition is not None:
                self.cache = CacheUse(self.plan.cache, self.partition)
        return self._context

    @property
    def has_objects(self) -> bool:
        """Whether an argument is more than a text or a number, so that it may hold a file."""
        return not _PLAIN.issuperset(map(type, self.arguments.values()))

    @property
    def created_at(self) -> float:
        return self._created_ns / 1e9

    def as_logged(self) -> tuple[object, object]:
        """What `redact` leaves of the arguments, and of the rule's answer."""
        if not self.plan.definition.options.redact:
            return self.input, self.rule_value
        draft = copy.copy(self)
        draft.guess = None
        draft.finish(Route("never", "unsure", 0.0))
        logged = to_json(to_row(draft.record).values)
        return logged["input"], logged["rule_value"]

    def detach(self) -> None:
        """Copy what the caller may go on to change. Excluded arguments stay shared."""
        hidden = self.plan.definition.parameters.hidden
        self._arguments = {
            name: value if name in hidden else _copied(value)
            for name, value in self.arguments.items()
        }
        self._args, self._kwargs = (), {}
        self.ruling = replace(self.ruling, value=_copied(self.ruling.value))
        self.guess = _copied(self.guess)

    def restart_in_background(self, *, is_optional: bool) -> None:
        """Give background work a whole deadline of its own, from now.

        Args:
            is_optional: Whether it must leave the last part of a budget to other calls.
        """
        self.started, self.cache = monotonic(), None
        self._context = self._new_context(self.started, in_background=True, is_optional=is_optional)

    def renew_deadline(self) -> None:
        """Give a batch's row a whole deadline for its next try. Its earlier attempts stay."""
        earlier, self.early_request = self.context, None
        self._context = self._new_context(monotonic(), in_background=False)
        self._context.attempts, self._context.model = earlier.attempts, earlier.model

    def cancel(self) -> ModelResult | None:
        """Cancel the request that was started before the rule, if there is one."""
        if self.early_request is None:
            return None
        self.early_request[1].cancel()
        return self.model_result("cancelled")

    def model_result(self, status: Status) -> ModelResult:
        context = self.context
        for attempt in (attempts := context.attempts):
            attempt.result = attempt.result or ("timeout" if status == "timeout" else "cancelled")
        telemetry.report_attempts(context.decision, attempts, self.plan.state.prices)
        model = context.model or self.plan.model_name
        result = ModelResult(model, context.models, status, self.started, attempts)
        result.filled = self.filled
        is_own_client = self.plan.model_name is None and context.models is None
        if status == "answered" and is_own_client and context.model and self.plan.is_evidence:
            result.reported = self.plan.state.report(context.decision, stored_name(context.model))
        return result

    def finish(self, route: Route) -> Outcome[Any]:
        """Return the call's outcome, and keep its record for the log."""
        plan, ruling = self.plan, self.ruling
        outcome = {
            "id": (call_id := new_id(self._created_ns)),
            "value": ruling.value,
            "source": "rule",
            "reason": route.reason,
            "rule": (rule := ruling.rule or plan.definition.rule_name),
            "score": ruling.score,
            "rule_value": ruling.value,
            "elapsed": (elapsed := monotonic() - self.started),
        }
        self.record = {
            "origin": plan.origin,
            "id": call_id,
            "created_at": self._created_ns / 1e9,
            "source": "rule",
            "reason": route.reason,
            "rule": rule,
            "trust": self.trust,
            "score": ruling.score,
            "elapsed": elapsed,
            "compare_chance": route.chance,
            "input": self.input,
            "rule_value": self.rule_value,
            "tags": self.tags,
        }
        if plan.learner_of or self.partition:
            self._add_learners_part(outcome)
        if self.result:
            self._add_models_part(outcome, self.result)
        elif route.reason == "no_model":
            outcome["detail"] = NO_MODEL
        return frozen(Outcome, outcome)

    def _add_learners_part(self, outcome: dict[str, Any]) -> None:
        record = self.record
        record["partition_key"], record["unguessed"] = self.partition or None, self.unguessed
        record["setting"] = self.learner.scope.setting if self.learner else None
        if not (guess := self.guess):
            return
        # The learner answers as a rule of its own, and the log keeps the real rule's ruling too.
        record["ruling"] = {"rule": stored_name(record["rule"]), "value": self.rule_value}
        record["rule"] = outcome["rule"] = CORRECTED if guess.labels else LEARNED
        record["score"] = outcome["score"] = guess.score
        record["rule_value"] = snapshot(guess.value)
        outcome["value"] = outcome["rule_value"] = guess.value
        if guess.labels:
            record["correction"] = {"labels": guess.labels}

    def _add_models_part(self, outcome: dict[str, Any], result: ModelResult) -> None:
        record = self.record
        result.add_to(outcome, self.plan.state.prices)
        if self.guess and self.guess.labels:
            outcome.update(value=self.guess.value, source="rule", reason=CORRECTED)
        record["source"], record["reason"] = outcome["source"], outcome["reason"]
        result.add_to_record(record)
        if result.status == "cached":
            record["compare_chance"] = 0.0
        if self.cache:
            record["replies"] = self.cache.replies_to_store()

    def _new_context(
        self, start: float, *, in_background: bool, is_optional: bool = False
    ) -> CallContext:
        plan, deadline = self.plan, self.deadline
        until = start + deadline - min(_MARGIN_SECONDS, deadline * _MARGIN_SHARE)
        is_stopped = partial(plan.is_stopped if in_background else plan.is_paused, self.tags)
        self.meter = plan.allowance and Meter(plan.allowance, until, is_optional=is_optional)
        name = plan.definition.name
        return CallContext(until, name, in_background, is_stopped, self.meter, plan.may_quote)


def _copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:
        return value
