"""Gets a typed answer from one model: send, validate, accept, and repair if need be."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from eitherway._base.file import File
from eitherway._base.jsonable import sanitize
from eitherway._base.notices import warn
from eitherway._base.waiting import Waiter
from eitherway._models.answer_type import AnswerType
from eitherway._models.client import Client
from eitherway._models.exchange import Attempt, CallContext, Failure, Message, Reply, Request

Accept = Callable[[Any], Any]
"""Converts a valid answer, or raises `Reject`."""

Send = Callable[[Client, Request, CallContext, Waiter], Awaitable[tuple[Reply, Attempt]]]
"""`Client.send`, or something that wraps it."""

NO_MODEL = "No model is configured. Set EITHERWAY_MODEL, or pass model=."
_MAX_ECHO_LENGTH = 50_000


class Reject(Exception):
    """Raised by `accept` to refuse an answer. The model is told why, and may try again."""


class Unavailable(Exception):
    """Raised by an `llm=` hook whose own model is down. It counts towards opening the breaker."""


class Question(NamedTuple):
    """A request, and what makes a reply to it an answer."""

    request: Request
    answer_type: AnswerType[Any]
    accept: Accept | None = None
    repairs: int = 1
    """Times that a bad answer goes back to the model with its errors."""
    prose: bool = False
    """Whether a plain reply will do, where the answer is free text."""

    def parse(self, text: str) -> Any:
        return self.answer_type.parse(text, prose=self.prose)


def build_request(
    instructions: str | None,
    prompt: str,
    answer_type: AnswerType[Any],
    thinking: int | None,
    files: tuple[File, ...] = (),
) -> Request:
    if not isinstance(prompt, str):
        raise TypeError(f"A prompt must be a string, not {type(prompt).__name__}.")
    message: Message = {"role": "user", "content": sanitize(prompt)}
    return Request(instructions, (message,), answer_type.schema, thinking, files)


async def ask(
    client: Client,
    question: Question,
    context: CallContext,
    waiter: Waiter,
    send: Send = Client.send,
) -> tuple[Any, Reply]:
    """Return the accepted answer and its reply, or raise `Failure` or `DeadlineExceeded`."""
    request, repairs = question.request, question.repairs
    while True:
        reply, attempt = await send(client, request, context, waiter)
        is_unsure = False
        try:
            answer = question.parse(_complete_text(reply))
            if is_unsure := _is_unsure(client, reply):
                limit = f"under min_confidence={client.min_confidence:g}"
                detail = f"The model's confidence was {reply.confidence:.3g}, {limit}."
                raise Failure("rejected", detail, quotes=False)
            return accepted(answer, question.accept), reply
        except Failure as failure:
            attempt.fail(failure, context.may_quote, reply.text)
            # A refusal or a doubt would be repeated, and a long answer would be cut off again.
            if not repairs or is_unsure or reply.ending in ("refused", "cut_off"):
                raise
            request, repairs = repair_request(request, reply.text, failure), repairs - 1


def _is_unsure(client: Client, reply: Reply) -> bool:
    if client.min_confidence is None:
        return False
    if reply.confidence is None:
        warn(
            (client.name, "no confidence"),
            f"{client.name} gives no confidence, so min_confidence rejects nothing. It needs a "
            "server that gives logprobs, which some do only with thinking=0.",
        )
        return False
    return reply.confidence < client.min_confidence


def accepted(answer: Any, accept: Accept | None) -> Any:
    try:
        return accept(answer) if accept else answer
    except Reject as rejection:
        raise Failure("rejected", str(rejection) or "The answer was rejected.") from None


def _complete_text(reply: Reply) -> str:
    if reply.ending == "refused":
        raise Failure("refused", f"The model declined. {reply.text}")
    if reply.ending == "cut_off":
        detail = "The answer was cut off by the token limit. Model(max_tokens=) raises it."
        raise Failure("invalid", detail, quotes=False)
    if reply.ending == "invalid":
        raise Failure("invalid", "The server found that the answer does not fit the schema.")
    return reply.text


def repair_request(request: Request, reply: str, failure: Failure) -> Request:
    """The request again, followed by the reply and what was wrong with it."""
    # A validation error quotes only the schema, whose words a header's value may match.
    problem = failure.unmasked if failure.reason == "invalid" else failure.detail
    echo = sanitize(reply[:_MAX_ECHO_LENGTH]).strip() or "(nothing)"
    complaint = f"That answer was refused: {sanitize(problem)}\nReply again with only the JSON."
    added = Message(role="assistant", content=echo), Message(role="user", content=complaint)
    return request._replace(messages=request.messages + added)
