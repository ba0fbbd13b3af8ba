"""Gets a typed answer from a model: send, validate, accept, and repair if need be."""

from collections.abc import Callable
from typing import Any

from eitherway._base.jsonable import sanitize
from eitherway._base.waiting import Waiter
from eitherway._models.answer_type import AnswerType
from eitherway._models.client import Client, PendingReply
from eitherway._models.exchange import CallContext, Failure, Message, Reply, Request

Accept = Callable[[Any], Any]
"""Converts a valid answer, or raises `Reject`."""

NO_MODEL = "No model is configured. Set EITHERWAY_MODEL, or pass model=."
_MAX_ECHO_LENGTH = 50_000


class Reject(Exception):
    """Raised by `accept` to refuse an answer. The model is told why, and may try again."""


def build_request(
    instructions: str | None, prompt: str, answer_type: AnswerType[Any], thinking: int | None
) -> Request:
    if not isinstance(prompt, str):
        raise TypeError(f"A prompt must be a string, not {type(prompt).__name__}.")
    schema = answer_type.schema
    system = f"{instructions}\n\n{schema.instructions}" if instructions else schema.instructions
    return Request(system, ({"role": "user", "content": sanitize(prompt)},), schema, thinking)


async def ask(
    client: Client,
    request: Request,
    answer_type: AnswerType[Any],
    context: CallContext,
    waiter: Waiter,
    *,
    repairs: int,
    accept: Accept | None = None,
    pending: PendingReply | None = None,
) -> Any:
    """Return one model's accepted answer, or raise `Failure` or `DeadlineExceeded`.

    Args:
        repairs: Times that a bad answer goes back to the model with its errors.
        pending: The reply to `request`, if that has been sent already.
    """
    sending = pending.result(waiter) if pending else client.send(request, context, waiter)
    while True:
        reply, attempt = await sending
        try:
            return accepted(answer_type.parse(_complete_text(reply)), accept)
        except Failure as failure:
            attempt.fail(failure, reply.text)
            # A refusal would be repeated, and a second answer would meet the same token limit.
            if not repairs or reply.ending != "complete":
                raise
            request, repairs = _repair_request(request, reply.text, failure.detail), repairs - 1
            sending = client.send(request, context, waiter)


def accepted(answer: Any, accept: Accept | None) -> Any:
    try:
        return accept(answer) if accept else answer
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


def _repair_request(request: Request, reply: str, problem: str) -> Request:
    echo = sanitize(reply[:_MAX_ECHO_LENGTH]).strip() or "(nothing)"
    complaint = f"That answer was refused: {sanitize(problem)}\nReply again with only the JSON."
    added = Message(role="assistant", content=echo), Message(role="user", content=complaint)
    return request._replace(messages=request.messages + added)
