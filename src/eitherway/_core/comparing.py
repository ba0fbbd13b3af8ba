"""Asks the model and compares its answer with the rule's, now or in the background."""

import traceback
from dataclasses import replace
from typing import Any

from eitherway._base.notices import warn
from eitherway._base.secrets import scrub
from eitherway._base.waiting import BLOCKING, DeadlineExceeded, Waiter, run_blocking
from eitherway._core.model_result import ModelResult
from eitherway._core.outcome import Divergence
from eitherway._core.prompting import Reject
from eitherway._core.run import Run
from eitherway._models.exchange import Failure

_MAX_TRACEBACK_LENGTH = 20_000


async def ask_and_compare(run: Run, waiter: Waiter) -> ModelResult:
    """Any error becomes a result. Only cancellation and interrupts are raised."""
    try:
        value = await run.plan.answerer(run, waiter)
    except Exception as error:
        return _failed(run, error)
    result = run.model_result("answered")
    result.value = value
    try:
        result.divergence = _compare(run, value)
    except Exception as error:
        result.traceback = _report(run, "compare", error)
    if result.divergence and run.plan.standings:
        run.plan.standings.count(run.rule, result.divergence.agrees)
    return result


def has_room_to_compare(run: Run) -> bool:
    return run.plan.runtime.background.has_room()


def compare_later(run: Run) -> None:
    """Ask the model in the background, and then complete the call's record."""
    plan = run.plan
    run.detach()

    def work() -> None:
        run.restart_in_background()
        try:
            run.result = run_blocking(ask_and_compare(run, BLOCKING))
        except (SystemExit, KeyboardInterrupt):
            name = plan.definition.name
            warn((name, "exit"), f"A hook of {name!r} tried to exit.")

    def complete_record() -> None:
        run.result = run.result or run.model_result("cancelled")
        if plan.log:
            plan.log.add(run.record())

    plan.runtime.run_in_background(work, complete_record)


def _compare(run: Run, llm_value: Any) -> Divergence | None:
    compare = run.plan.definition.options.compare
    if compare is None or not run.has_answer:
        return None
    found: object = compare(run.ruling.value, llm_value)
    if found is None:
        raise TypeError("compare returned None. Return a bool or an ew.Divergence.")
    hybrid = run.plan.mode == "hybrid"
    if isinstance(found, Divergence):
        return replace(found, agrees=bool(found.agrees), surface=hybrid and bool(found.surface))
    return Divergence(agrees=bool(found), surface=hybrid and not found)


def _failed(run: Run, error: Exception) -> ModelResult:
    cause: BaseException = error
    while isinstance(cause, BaseExceptionGroup):  # From a TaskGroup of `call.ask`s.
        cause = cause.exceptions[0]
    trace = None
    match cause:
        case Failure():
            failure = cause
        case DeadlineExceeded():
            failure = Failure("timeout", f"No answer within {run.plan.deadline:g} s.")
        case Reject():
            failure = Failure("rejected", str(cause))
        case _:
            failure = Failure("error", traceback.format_exception_only(cause)[0])
            trace = _report(run, "A hook or validator", error)
    result = run.model_result(failure.reason)
    result.detail, result.traceback = failure.detail, trace
    if failure.reason == "misconfigured":
        # Warn once per HTTP status: the rest of a server's message may differ every time.
        topic = (result.model, failure.detail[:10])
        warn(topic, f"{result.model} cannot be used, so rules answer. {failure.detail}")
    return result


def _report(run: Run, hook: str, error: Exception) -> str:
    """Warn that a user's hook raised, and return the traceback for the log."""
    trace = scrub("".join(traceback.format_exception(error)))[-_MAX_TRACEBACK_LENGTH:]
    name = run.plan.definition.name
    warn((name, hook, type(error)), f"{hook} of {name!r} raised.\n{trace}", again_after=60)
    return trace
