"""Asks a list of models in turn, within one deadline, until one gives an accepted answer."""

from collections.abc import Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

from eitherway._base.notices import report_error, warn
from eitherway._base.waiting import DeadlineExceeded, Waiter
from eitherway._core.ask.prompting import Question, Send, ask
from eitherway._models.client import Client
from eitherway._models.exchange import CallContext, Failure, Stopped


async def ask_in_turn(
    clients: Sequence[Client],
    question: Question,
    context: CallContext,
    waiter: Waiter,
    send: Send = Client.send,
) -> Any:
    """Return the accepted answer. If all fail, raise the last failure."""
    for index, client in enumerate(clients):
        turn, is_last = first_turn(clients[index:], context), index == len(clients) - 1
        context.model, started = client.name, monotonic()
        try:
            value, reply = await ask(client, question, turn, waiter, send)
        except DeadlineExceeded:
            _mark_timed_out(client, context)
            if is_last and turn.until < context.until:
                detail = f"No answer within the model's timeout of {turn.until - started:.3g} s."
                raise Failure("timeout", detail, quotes=False) from None
            if is_last:
                raise
        except Exception as error:
            if is_last or isinstance(error, Stopped):
                raise
            _warn_of_skipped(client, context, error)
        else:
            context.answered_by(client.name, reply.confidence)
            return value
    raise AssertionError("there is no model to ask")


def first_turn(clients: Sequence[Client], context: CallContext) -> CallContext:
    """The call's context for the first of these models, with a deadline that spares the others.

    The model gets its `timeout`, if that fits. If not, an equal share is kept for each of the
    others, or their own timeout if that is less.
    """
    first, *others = clients
    if not (others or first.timeout):
        return context
    left = context.until - (now := monotonic())
    if first.timeout and first.timeout < left:
        seconds = first.timeout
    else:
        share = left / len(clients)
        seconds = left - sum(min(other.timeout or share, share) for other in others)
    until = now + seconds if seconds < left else context.until
    return replace(context, until=until, can_fail_over=bool(others))


def _mark_timed_out(client: Client, context: CallContext) -> None:
    for attempt in context.attempts:
        if attempt.model == client.name and attempt.result is None:
            attempt.result, attempt.ended = "timeout", monotonic()


def _warn_of_skipped(client: Client, context: CallContext, error: Exception) -> None:
    """The next model's answer must not hide a fault that someone has to mend."""
    if not isinstance(error, Failure):
        what = f"Getting {client.name}'s answer to {context.decision!r}"
        report_error(what, error, quote=context.may_quote)
    elif error.blames_model:
        topic, detail = (client.name, error.detail[:10]), error.for_log(context.may_quote)
        warn(topic, f"{client.name} cannot be used, so the next model is asked. {detail}")
