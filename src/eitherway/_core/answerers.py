"""The two real ways to get the model's answer: from a prompt, and from an `llm=` hook."""

import contextlib
from collections.abc import Awaitable
from functools import partial
from typing import Any

from eitherway._base.jsonable import encode
from eitherway._base.notices import warn
from eitherway._base.waiting import Waiter, async_waiter
from eitherway._core.call import Call
from eitherway._core.hooks import run_hook
from eitherway._core.prompting import NO_MODEL, Accept, accepted, ask, build_request
from eitherway._core.run import Run
from eitherway._models.answer_type import AnswerType
from eitherway._models.client import PendingReply
from eitherway._models.exchange import Failure, Request


async def from_prompt(run: Run, waiter: Waiter) -> Any:
    request, pending = run.early_request or (_request_for(run), None)
    return await _ask(run, request, run.plan.definition.answer, _accept_for(run), waiter, pending)


async def from_hook(run: Run, waiter: Waiter) -> Any:
    hook = run.plan.definition.options.llm
    assert hook is not None
    return accept_value(run, await run_hook(partial(hook, _call_for(run)), run, waiter))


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
    client, repairs = run.plan.client, run.plan.definition.options.repairs
    if client is None:
        raise Failure("no_model", NO_MODEL)
    context = run.context
    return ask(
        client,
        request,
        answer_type,
        context,
        waiter,
        repairs=repairs,
        accept=accept,
        pending=pending,
    )


def _request_for(run: Run) -> Request:
    definition, prompt = run.plan.definition, run.plan.definition.options.prompt
    if callable(prompt):
        return build_request(None, prompt(_call_for(run)), definition.answer, run.plan.thinking)
    arguments = encode(run.input).decode()
    if " object at 0x" in arguments:
        warn(
            (definition.name, "opaque"),
            f"An argument of {definition.name!r} tells the model nothing but its address. "
            "Make it a dataclass or a pydantic model, or name it in exclude=.",
        )
    return build_request(prompt, arguments, definition.answer, run.plan.thinking)


def _call_for(run: Run) -> Call:
    def ask_model(prompt: str, answer: AnswerType[Any], accept: Accept | None) -> Awaitable[Any]:
        request = build_request(None, prompt, answer, run.plan.thinking)
        return _ask(run, request, answer, accept, async_waiter())

    return Call(run.arguments, run.ruling, ask_model)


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
