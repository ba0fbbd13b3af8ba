"""The two real ways to get the model's answer: from a prompt, and from an `llm=` hook."""

import contextlib
from collections.abc import Awaitable
from functools import partial
from time import monotonic
from typing import Any

from eitherway._base.file import File
from eitherway._base.jsonable import encode
from eitherway._base.secrets import excerpt
from eitherway._base.waiting import Waiter, async_waiter
from eitherway._core.attachments import files_in, warn_of_unreadable
from eitherway._core.call import Call
from eitherway._core.hooks import run_hook
from eitherway._core.prompting import NO_MODEL, Accept, Unavailable, accepted, ask, build_request
from eitherway._core.run import Run
from eitherway._models.answer_type import AnswerType
from eitherway._models.client import PendingReply
from eitherway._models.exchange import Attempt, Failure, Request, Tokens


async def from_prompt(run: Run, waiter: Waiter) -> Any:
    request, pending = run.early_request or (_request_for(run), None)
    return await _ask(run, request, run.plan.definition.answer, _accept_for(run), waiter, pending)


async def from_hook(run: Run, waiter: Waiter) -> Any:
    hook = run.plan.definition.options.llm
    assert hook is not None
    name, deadline = run.plan.definition.name, run.plan.deadline
    breaker = run.plan.runtime.network.hook_breakers[name]
    # The hook vouches that its model is down, so each failure counts as being on a new input.
    if not breaker.allow(monotonic(), deadline, breaker.failures):
        raise breaker.refusal()
    try:
        value = await run_hook(partial(hook, _call_for(run)), run, waiter)
    except Exception as error:
        if isinstance(cause := first_cause(error), Unavailable):
            breaker.failed(monotonic(), excerpt(str(cause)), breaker.failures)
        raise
    breaker.replied(monotonic())
    return accept_value(run, value)


def first_cause(error: BaseException) -> BaseException:
    """A hook that uses a `TaskGroup` raises a group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def start_early(run: Run) -> None:
    """Send a string prompt's request now, so that the model works while the rule runs."""
    assert run.plan.client is not None
    with contextlib.suppress(Exception):  # `from_prompt` meets the same error, and reports it.
        request = _request_for(run)
        run.early_request = request, run.plan.client.start(request, run.context)


def accept_value(run: Run, value: object) -> Any:
    """Validate and accept an answer that is already a Python object."""
    return accepted(run.plan.definition.answer.check(value), _accept_for(run))


def _ask(
    run: Run,
    request: Request,
    answer_type: AnswerType[Any],
    accept: Accept | None,
    waiter: Waiter,
    pending: PendingReply | None = None,
) -> Awaitable[Any]:
    """Every request of a call, a hook's too, meets its model here. More models would loop here."""
    client, options = run.plan.client, run.plan.definition.options
    if client is None:
        raise Failure("no_model", NO_MODEL)
    context = run.context
    return ask(
        client,
        request,
        answer_type,
        context,
        waiter,
        repairs=options.repairs,
        prose=options.compare is None,
        accept=accept,
        pending=pending,
    )


def _request_for(run: Run) -> Request:
    definition, prompt = run.plan.definition, run.plan.definition.options.prompt
    if callable(prompt):
        instructions, text = None, prompt(_call_for(run))
    else:
        instructions, text = prompt, encode(run.input).decode()
        warn_of_unreadable(run)
    return build_request(instructions, text, definition.answer, run.plan.thinking, files_in(run))


def _call_for(run: Run) -> Call:
    def ask_model(
        prompt: str, answer: AnswerType[Any], accept: Accept | None, files: tuple[File, ...]
    ) -> Awaitable[Any]:
        request = build_request(None, prompt, answer, run.plan.thinking, files)
        return _ask(run, request, answer, accept, async_waiter())

    def report(model: str | None, tokens: Tokens | None) -> None:
        context = run.context
        started = (context.attempts[-1].ended if context.attempts else None) or run.started
        context.attempts.append(
            Attempt(model or "", started, monotonic(), tokens, "answered", replied=True)
        )
        context.model = model

    return Call(run.arguments, run.ruling, ask_model, report)


def _accept_for(run: Run) -> Accept | None:
    """The decision's `accept` hook, with its result checked against the rule's type."""
    definition, hook = run.plan.definition, run.plan.definition.options.accept
    if hook is None:
        return None

    def accept(answer: object) -> Any:
        value = hook(answer, _call_for(run))
        try:
            return definition.llm_value.check(value)
        except Failure as failure:  # The hook's mistake: no repair by the model would mend it.
            raise TypeError(f"accept did not return the rule's type: {failure.detail}") from None

    return accept
