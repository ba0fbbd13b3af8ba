"""One call's questions to the model: each sent, validated, judged and repaired."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from eitherway._base.frozen import frozen
from eitherway._base.jsonable import sanitize
from eitherway._base.waiting import Job, Waiter
from eitherway._core.outcome import Usage
from eitherway._models.answer_type import AnswerType
from eitherway._models.dispatch import exchange, send_ahead
from eitherway._models.exchange import Attempt, Failure, Message, Reply, Request
from eitherway._models.model import ModelLike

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

    def pose(self, instructions: str | None, prompt: str, shape: AnswerType[Any]) -> "Question":
        if not isinstance(prompt, str):
            raise TypeError(f"A prompt must be a string, not {type(prompt).__name__}.")
        if self.model is None:
            raise Failure("no_model", NO_MODEL)
        system = shape.schema.instructions
        if instructions:
            system = f"{instructions}\n\n{system}"
        message: Message = {"role": "user", "content": sanitize(prompt)}
        return Question(
            self, self.model, shape, Request(system, (message,), shape.schema, self.thinking)
        )

    def usage(self) -> Usage:
        given = produced = 0
        replies = sum(attempt.replied for attempt in self.attempts)
        for attempt in self.attempts:
            if attempt.tokens is None:
                return Usage(len(self.attempts), None, None, replies)
            given += attempt.tokens[0]
            produced += attempt.tokens[1]
        tokens = {"input_tokens": given, "output_tokens": produced}
        return frozen(Usage, {"calls": len(self.attempts), "replies": replies, **tokens})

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
    __slots__ = ("_conversation", "_model", "_request", "_sent", "_shape")

    def __init__(
        self, conversation: Conversation, model: ModelLike, shape: AnswerType[Any], request: Request
    ) -> None:
        self._conversation = conversation
        self._model = model
        self._shape = shape
        self._request = request
        self._sent: Job[tuple[Reply, Attempt]] | None = None

    def send_ahead(self) -> None:
        conversation = self._conversation
        self._sent = send_ahead(
            self._model, self._request, conversation.until, conversation.attempts
        )

    def withdraw(self) -> None:
        if self._sent:
            self._sent.abandon()

    async def answer(self, caller: Waiter, judge: Judge | None) -> Any:
        """The model's valid answer, as `judge` converts it. Raises `Failure` or `DeadlineExceeded`."""
        conversation, request, sent = self._conversation, self._request, self._sent
        repairs = conversation.repairs
        while True:
            reply, attempt = await (
                sent.result(caller)
                if sent
                else exchange(
                    self._model, request, conversation.until, conversation.attempts, caller
                )
            )
            try:
                return judged(self._shape.parse(_complete_text(reply)), judge)
            except Failure as failure:
                attempt.fail(failure, reply.text)
                # A refusal would be repeated, and a second answer would meet the same token limit.
                if not repairs or reply.ending != "complete":
                    raise
                request, sent, repairs = (
                    _repair(request, reply.text, failure.detail),
                    None,
                    repairs - 1,
                )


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
    said = Message(role="assistant", content=sanitize(reply[:_LONGEST_ECHO]).strip() or "(nothing)")
    told = Message(
        role="user",
        content=f"That answer was refused: {sanitize(complaint)}\nReply again with only the JSON.",
    )
    return request._replace(messages=(*request.messages, said, told))
