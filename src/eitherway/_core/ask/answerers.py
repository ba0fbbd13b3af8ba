"""The two real ways to get the model's answer: from a prompt, and from an `llm=` hook."""

import contextlib
from collections.abc import Awaitable, Sequence
from inspect import isawaitable
from operator import attrgetter
from time import monotonic
from typing import Any

from eitherway._base.async_waiter import async_waiter
from eitherway._base.file import File
from eitherway._base.jsonable import encode, snapshot
from eitherway._base.waiting import DeadlineExceeded, Waiter
from eitherway._core.ask.attachments import files_in, warn_of_unreadable
from eitherway._core.ask.failover import ask_in_turn, first_turn
from eitherway._core.ask.hooks import run_hook
from eitherway._core.ask.prompting import (
    NO_MODEL,
    Accept,
    Question,
    Send,
    Unavailable,
    accepted,
    build_request,
)
from eitherway._core.call import Call
from eitherway._core.run import Answerer, Run
from eitherway._models.answer_type import AnswerType
from eitherway._models.client import Client, PendingReply
from eitherway._models.exchange import (
    Attempt,
    CallContext,
    Failure,
    Reply,
    Request,
    Stopped,
    Tokens,
)
from eitherway._models.model import ModelLike

_NAME = attrgetter("name")


def from_prompt(run: Run, waiter: Waiter) -> Awaitable[Any]:
    request = run.early_request[0] if run.early_request else _request_for(run)
    question = _question(run, request, run.answer_type, _accept_for(run))
    return _ask(run, run.plan.clients, question, waiter)


async def from_hook(run: Run, waiter: Waiter) -> Any:
    try:
        return accept_value(run, await _run_hook(run, waiter))
    except Exception as error:
        if not run.cache or not _blames_an_answer(first_cause(error)):
            raise
        run.cache.discard_new()
        if not (run.cache.has_reused and run.cache.may_reuse):
            raise
    # As for a prompt, stored replies that lead to no accepted answer count as a miss.
    run.cache.may_reuse = run.cache.has_reused = False
    return await from_hook(run, waiter)


async def _run_hook(run: Run, waiter: Waiter) -> Any:
    hook, context = run.plan.definition.options.llm, run.context
    assert hook is not None
    breaker = run.plan.runtime.network.hook_breakers[context.decision]
    # The hook vouches that its model is down, so each failure counts as being on a new input.
    if not breaker.allow(monotonic(), run.deadline, breaker.failures):
        raise breaker.refusal()
    if run.meter:
        own = run.plan.state.hook_models.get(context.decision)
        await run.meter.admit_hook([own.latest] if own else map(_NAME, run.plan.clients), waiter)

    async def unless_stopped() -> Any:
        if context.is_stopped():  # It may have been paused while it waited for its budget or loop.
            raise Stopped
        if not isawaitable(answer := hook(call_for(run))):
            raise TypeError("The llm hook returned nothing to await. Define it with `async def`.")
        return await answer

    has_run = True
    try:
        value = await run_hook(unless_stopped, run, waiter)
    except Exception as error:
        has_run = not isinstance(cause := first_cause(error), Stopped)
        if isinstance(cause, Unavailable):
            detail = Failure("unavailable", str(cause)).for_log(context.may_quote)
            breaker.failed(monotonic(), detail, breaker.failures)
        raise
    finally:
        if run.meter:
            run.meter.end_hook(used_own_client=has_run and context.models is None)
    breaker.replied(monotonic())
    return value


def _blames_an_answer(error: BaseException) -> bool:
    """Whether a hook failed over what a model said, and not for the lack of a reply."""
    if isinstance(error, Failure):
        return error.reason in ("invalid", "rejected")
    return not isinstance(error, DeadlineExceeded | Stopped | Unavailable)


def first_cause(error: BaseException) -> BaseException:
    """A hook that uses a `TaskGroup` raises a group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


async def once_state_is_read(answerer: Answerer, run: Run, waiter: Waiter) -> Any:
    """As `answerer`, but no model is asked until it is known whether the call is paused."""
    loaded = run.plan.state.loaded
    await waiter.wait(loaded, run.context.until)
    if not loaded.is_set:
        raise DeadlineExceeded
    if run.context.is_stopped():
        raise Stopped
    return await answerer(run, waiter)


def start_early(run: Run) -> None:
    """Send a string prompt's request now, so that the model works while the rule runs."""
    with contextlib.suppress(Exception):  # `from_prompt` meets the same error, and reports it.
        request, clients = _request_for(run), run.plan.clients
        run.context.model = clients[0].name
        run.early_request = request, clients[0].start(request, first_turn(clients, run.context))


def accept_value(run: Run, value: object) -> Any:
    """Validate and accept an answer that is already a Python object."""
    return accepted(run.answer_type.check(value), _accept_for(run))


def _ask(run: Run, clients: Sequence[Client], question: Question, waiter: Waiter) -> Awaitable[Any]:
    """Every question of a call, a hook's too, meets its models here."""
    if not clients:
        raise Failure("no_model", NO_MODEL)
    context = run.context
    context.models = ",".join(map(_NAME, clients))
    if run.cache:
        return run.cache.ask(clients, question, context, waiter)
    send = _sent_early(run.early_request[1]) if run.early_request else Client.send
    return ask_in_turn(clients, question, context, waiter, send)


def _sent_early(pending: PendingReply) -> Send:
    """Like `Client.send`, but the first request is on its way already."""
    unread = [pending]

    def send(
        client: Client, request: Request, context: CallContext, waiter: Waiter
    ) -> Awaitable[tuple[Reply, Attempt]]:
        return unread.pop().result(waiter) if unread else client.send(request, context, waiter)

    return send


def _question(
    run: Run, request: Request, answer_type: AnswerType[Any], accept: Accept | None
) -> Question:
    options = run.plan.definition.options
    return Question(request, answer_type, accept, options.repairs, prose=options.compare is None)


def _request_for(run: Run) -> Request:
    prompt = run.plan.definition.options.prompt
    if callable(prompt):
        instructions, text = None, prompt(call_for(run))
    else:
        instructions, text = prompt, encode(run.input).decode()
    files: tuple[File, ...] = ()
    if run.has_objects:
        files = files_in(run)
        if instructions:
            warn_of_unreadable(run)
    return build_request(instructions, text, run.answer_type, run.plan.thinking, files)


def call_for(run: Run) -> Call:
    def ask_model(
        prompt: str,
        answer: AnswerType[Any],
        accept: Accept | None,
        files: tuple[File, ...],
        models: Sequence[ModelLike],
    ) -> Awaitable[Any]:
        request = build_request(None, prompt, answer, run.plan.thinking, files)
        clients = [Client(model, run.plan.runtime.network) for model in models] or run.plan.clients
        return _ask(run, clients, _question(run, request, answer, accept), async_waiter())

    def report(model: str | None, tokens: Tokens | None) -> None:
        context = run.context
        started = (context.attempts[-1].ended if context.attempts else None) or run.started
        context.attempts.append(
            Attempt(model or "", started, monotonic(), tokens, "answered", replied=True)
        )
        context.model, context.models = model, None
        if run.meter:
            run.meter.count_reported(model, tokens)

    return Call(run.arguments, run.ruling, ask_model, report)


def _accept_for(run: Run) -> Accept | None:
    """The decision's `accept` hook, with its result checked against the rule's type."""
    definition, hook = run.plan.definition, run.plan.definition.options.accept
    if hook is None:
        return None

    def accept(answer: object) -> Any:
        if definition.subject and definition.subject.learns_fills and not run.filled:
            run.filled = [snapshot(answer)]
        value = hook(answer, call_for(run))
        try:
            return definition.llm_value.check(value)
        except Failure as failure:  # The hook's mistake: no repair by the model would mend it.
            raise TypeError(f"accept did not return the rule's type: {failure.detail}") from None

    return accept
