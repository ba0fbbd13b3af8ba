"""One call's questions to the model: each sent, validated, judged and repaired."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic
from typing import Any

from eitherway._base.loops import loop_for
from eitherway._base.plain import sound
from eitherway._base.waiting import Caller, Job, Late
from eitherway._core.outcome import Usage
from eitherway._models.endpoint import send
from eitherway._models.exchange import Attempt, Failure, Message, Reply, Request
from eitherway._models.model import ModelLike
from eitherway._models.shape import Shape

Judge = Callable[[Any], Any]

NO_MODEL = "No model is configured. Set EITHERWAY_MODEL, or pass model=."
_LONGEST_ECHO = 50_000


class Reject(Exception):
    """Raised by `accept` to refuse an answer. The model is told why, and may try again."""


@dataclass(slots=True)
class Conversation:
    model: ModelLike | None
    until: float
    thinking: int | None
    repairs: int
    started: float = field(default_factory=monotonic)
    attempts: list[Attempt] = field(default_factory=list)

    def pose(self, instructions: str | None, prompt: str, shape: Shape[Any]) -> "Question":
        """Send a question now. Its answer can be awaited later."""
        if not isinstance(prompt, str):
            raise TypeError(f"A prompt must be a string, not {type(prompt).__name__}.")
        if self.model is None:
            raise Failure("no_model", NO_MODEL)
        system = shape.schema.instructions
        if instructions:
            system = f"{instructions}\n\n{system}"
        message = Message(role="user", content=sound(prompt))
        return Question(
            self, self.model, shape, Request(system, (message,), shape.schema, self.thinking)
        )

    def usage(self) -> Usage:
        counts = [attempt.tokens for attempt in self.attempts]
        known = [count for count in counts if count is not None]
        if len(known) < len(counts):
            return Usage(len(counts), None, None)
        return Usage(len(known), sum(count[0] for count in known), sum(count[1] for count in known))

    def history(self, unfinished: str) -> list[dict[str, Any]]:
        """The attempts as the log keeps them, in seconds from the conversation's start."""
        now = monotonic()
        return [
            {
                "started": attempt.started - self.started,
                "elapsed": (attempt.ended or now) - attempt.started,
                "result": attempt.result or unfinished,
                "detail": attempt.detail,
                "reply": attempt.refused_text,
            }
            for attempt in self.attempts
        ]


class Question:
    __slots__ = ("_conversation", "_job", "_model", "_request", "_shape")

    def __init__(
        self, conversation: Conversation, model: ModelLike, shape: Shape[Any], request: Request
    ) -> None:
        self._conversation = conversation
        self._model = model
        self._shape = shape
        self._send(request)

    async def answer(self, caller: Caller, judge: Judge | None) -> Any:
        """The model's valid answer, as `judge` converts it. Raises `Failure` or `Late`."""
        repairs = self._conversation.repairs
        while True:
            reply, attempt = await self._job.result(caller)
            try:
                return judged(self._shape.parse(_complete_text(reply)), judge)
            except Failure as failure:
                attempt.fail(failure, reply.text)
                # A refusal would be repeated, and a second answer would meet the same token limit.
                if not repairs or reply.ending != "complete":
                    raise
                repairs -= 1
                self._send(_repair(self._request, reply.text, failure.detail))

    def withdraw(self) -> None:
        self._job.abandon()

    def _send(self, request: Request) -> None:
        conversation = self._conversation
        if monotonic() >= conversation.until:
            raise Late
        self._request = request
        work = partial(send, self._model, request, conversation.until, conversation.attempts)
        self._job = Job(loop_for("network"), work, conversation.until)


def judged(answer: Any, judge: Judge | None) -> Any:
    try:
        return judge(answer) if judge else answer
    except Reject as rejection:
        raise Failure("rejected", str(rejection) or "The answer was rejected.") from None


def _complete_text(reply: Reply) -> str:
    if reply.ending == "refused":
        raise Failure("refused", f"The model declined. {reply.text}")
    if reply.ending == "cut_off":
        raise Failure(
            "invalid", "The answer was cut off by the token limit. Model(max_tokens=) raises it."
        )
    return reply.text


def _repair(request: Request, reply: str, complaint: str) -> Request:
    said = Message(role="assistant", content=sound(reply[:_LONGEST_ECHO]).strip() or "(nothing)")
    told = Message(
        role="user",
        content=f"That answer was refused: {sound(complaint)}\nReply again with only the JSON.",
    )
    return replace(request, messages=(*request.messages, said, told))
