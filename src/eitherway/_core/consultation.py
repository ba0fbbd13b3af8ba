"""The model's side of one call: the hooks, the questions, and the comparison."""

import contextlib
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from eitherway._base import settings
from eitherway._base.frozen import frozen
from eitherway._base.jsonable import encode, snapshot
from eitherway._base.labels import FAULTS, Mode
from eitherway._base.notices import warn
from eitherway._base.secrets import scrub
from eitherway._base.waiting import DeadlineExceeded, Job, Waiter
from eitherway._core import stand_ins
from eitherway._core.call import Call
from eitherway._core.conversation import Conversation, Judge, Question, Reject, judged
from eitherway._core.definition import Definition
from eitherway._core.outcome import Divergence, Usage
from eitherway._core.ruling import Ruling
from eitherway._core.stand_ins import StandIn
from eitherway._models.exchange import Failure
from eitherway._models.model import ModelLike, model_name
from eitherway._store.record import ModelPart

OPENTELEMETRY = "opentelemetry.sdk"
"""Telemetry is on once the app has imported this module."""

# Waiting stops this much early, so that the fallback is in the caller's hands by the deadline.
_MARGIN_SECONDS, _MARGIN_SHARE = 0.02, 0.05
_LONGEST_TRACEBACK = 20_000


@dataclass(slots=True)
class Opinion:
    """What the model had to say, or why it had nothing."""

    model: str | None
    result: str
    elapsed: float
    usage: Usage
    attempts: list[dict[str, Any]]
    value: Any = None
    divergence: Divergence | None = None
    detail: str | None = None
    traceback: str | None = None

    def for_outcome(self) -> dict[str, Any]:
        if self.result != "answered":
            return {
                "reason": self.result,
                "detail": self.detail,
                "fell_back": self.result in FAULTS,
                "usage": self.usage,
            }
        return {
            "value": self.value,
            "source": "llm",
            "llm_value": self.value,
            "divergence": self.divergence,
            "usage": self.usage,
        }

    def for_log(self) -> ModelPart:
        divergence = self.divergence
        return ModelPart(
            model=self.model,
            llm_result=self.result,
            llm_elapsed=self.elapsed,
            llm_value=snapshot(self.value),
            agrees=divergence.agrees if divergence else None,
            surface=divergence.surface if divergence else None,
            differences=(snapshot(divergence.details) or None) if divergence else None,
            calls=self.usage.calls,
            input_tokens=self.usage.input_tokens,
            output_tokens=self.usage.output_tokens,
            attempts=self.attempts,
            detail=self.detail,
            traceback=self.traceback,
        )


class Consultation:
    def __init__(
        self,
        definition: Definition,
        mode: Mode,
        model: ModelLike | StandIn | None,
        given: dict[str, Any],
        deadline: float,
        started: float,
    ) -> None:
        self.definition = definition
        self._mode = mode
        self._given = given
        self._deadline = deadline
        self._stand_in = model if isinstance(model, StandIn) else None
        self._question: Question | None = None
        real = None if isinstance(model, StandIn) else model
        thinking = definition.options.thinking
        if thinking and not settings.current().thinking:
            thinking = None
        self._conversation = Conversation(real, 0.0, thinking, definition.options.repairs)
        self.start_clock(started)

    def start_clock(self, now: float) -> None:
        margin = min(_MARGIN_SECONDS, self._deadline * _MARGIN_SHARE)
        self._conversation.started = now
        self._conversation.until = now + self._deadline - margin

    def begin(self) -> None:
        """Send a string prompt ahead of the ruling."""
        if not (self._stand_in or stand_ins.bans):
            with contextlib.suppress(Exception):  # `opinion` tries again, and reports it.
                self._question = self._pose_arguments()
                self._question.send_ahead()

    def withdraw(self) -> Opinion:
        if self._question:
            self._question.withdraw()
        return self._opinion("cancelled")

    async def opinion(
        self, args: Mapping[str, Any], ruling: Ruling[Any], caller: Waiter
    ) -> Opinion:
        """Raises only what is not the model's or a hook's fault: cancellation and interrupts."""
        try:
            value = await self._answer(Call(args, ruling, self._conversation), caller)
        except Exception as error:
            return self._failed(error)
        opinion = self._opinion("answered")
        opinion.value = value
        try:
            opinion.divergence = self._compare(ruling.value, value)
        except Exception as error:
            opinion.traceback = self._report("compare", error)
        return opinion

    async def _answer(self, call: Call, caller: Waiter) -> Any:
        definition, options = self.definition, self.definition.options
        accept = options.accept
        judge: Judge | None = accept and (lambda answer: self._converted(accept(answer, call)))
        if self._stand_in:
            if self._stand_in.failure:
                raise Failure(self._stand_in.failure, "Forced by eitherway.testing.")
            return judged(definition.answer.check(self._stand_in.answer), judge)
        if llm := options.llm:
            job = Job(caller.loop(), lambda: llm(call), self._conversation.until)
            return judged(definition.answer.check(await job.result(caller)), judge)
        if callable(options.prompt):
            question = self._conversation.pose(None, options.prompt(call), definition.answer)
        else:
            question = self._question or self._pose_arguments()
        return await question.answer(caller, judge)

    def _pose_arguments(self) -> Question:
        instructions = str(self.definition.options.prompt)
        arguments = encode(self._given).decode()
        if " object at 0x" in arguments:
            warn(
                (self.definition.name, "opaque"),
                f"An argument of {self.definition.name!r} tells the model nothing but its address. "
                "Make it a dataclass or a pydantic model, or name it in exclude=.",
            )
        return self._conversation.pose(instructions, arguments, self.definition.answer)

    def _converted(self, value: Any) -> Any:
        try:
            return self.definition.llm_value.check(value)
        except Failure as failure:  # The hook's mistake: no repair by the model would mend it.
            raise TypeError(f"accept did not return the rule's type: {failure.detail}") from None

    def _compare(self, rule_value: Any, llm_value: Any) -> Divergence | None:
        compare = self.definition.options.compare
        if compare is None or self.definition.abstains(rule_value):
            return None
        found: object = compare(rule_value, llm_value)
        if found is None:
            raise TypeError("compare returned None. Return a bool or an ew.Divergence.")
        surfacing = self._mode == "hybrid"
        if isinstance(found, Divergence):
            return replace(
                found, agrees=bool(found.agrees), surface=surfacing and bool(found.surface)
            )
        agrees = bool(found)
        return frozen(
            Divergence, {"agrees": agrees, "surface": surfacing and not agrees, "details": {}}
        )

    def _failed(self, error: Exception) -> Opinion:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):  # From a TaskGroup of `call.ask`s.
            cause = cause.exceptions[0]
        trace = None
        match cause:
            case Failure():
                failure = cause
            case DeadlineExceeded():
                failure = Failure("timeout", f"No answer within {self._deadline:g} s.")
            case Reject():
                failure = Failure("rejected", str(cause))
            case _:
                failure = Failure("error", _in_words(cause))
                trace = self._report("A hook or validator", error)
        opinion = self._opinion(failure.reason)
        opinion.detail, opinion.traceback = failure.detail, trace
        if failure.reason == "misconfigured":
            # The status is the topic: the rest of a server's message may differ every time.
            topic = (opinion.model, failure.detail[:10])
            warn(topic, f"{opinion.model} cannot be used, so rules answer. {failure.detail}")
        return opinion

    def _opinion(self, result: str) -> Opinion:
        conversation = self._conversation
        model = model_name(conversation.model) if conversation.model else None
        unfinished = "timeout" if result == "timeout" else "cancelled"
        if model and OPENTELEMETRY in sys.modules:
            from eitherway._core.telemetry import report_attempts

            report_attempts(self.definition.name, model, conversation.attempts, unfinished)
        return Opinion(
            model=stand_ins.label_of(self._stand_in) or model,
            result=result,
            elapsed=monotonic() - conversation.started,
            usage=conversation.usage(),
            attempts=conversation.history(unfinished),
        )

    def _report(self, hook: str, error: Exception) -> str:
        trace = scrub("".join(traceback.format_exception(error)))[-_LONGEST_TRACEBACK:]
        name = self.definition.name
        warn((name, hook, type(error)), f"{hook} of {name!r} raised.\n{trace}", again_after=60)
        return trace


def _in_words(error: BaseException) -> str:
    return traceback.format_exception_only(error)[0]
