"""Asks the model and compares its answer with the rule's."""

import traceback
from dataclasses import replace
from time import monotonic
from typing import Any

from eitherway._base.frozen import frozen
from eitherway._base.notices import report_error, warn
from eitherway._base.waiting import DeadlineExceeded, Waiter
from eitherway._core.ask.answerers import first_cause
from eitherway._core.ask.guess import overrule
from eitherway._core.ask.prompting import Reject, Unavailable
from eitherway._core.model_result import ModelResult
from eitherway._core.outcome import Divergence
from eitherway._core.policy import Route
from eitherway._core.run import Run
from eitherway._models.exchange import Failure, Stopped

# Background work that fails this long after its deadline was frozen, as a serverless host's is
# between two requests. That says nothing of the model.
_FROZEN_SECONDS = 2.0


async def ask_and_compare(run: Run, waiter: Waiter) -> ModelResult:
    """Any error becomes a result. Only cancellation and interrupts are raised."""
    is_evidence = run.has_answer and run.is_evidence and run.plan.is_evidence
    standings = run.plan.standings if is_evidence else None
    agrees = None
    turn = standings.reserve(run.rule, run.started + run.deadline) if standings else None
    if learner := run.learner:
        learner.in_flight.add(run.created_at)
    try:
        value = await run.plan.answerer(run, waiter)
    except Exception as error:
        return _failed(run, error)
    except BaseException as error:
        if learner and not isinstance(error, KeyboardInterrupt | SystemExit):
            _log_as_timeout(run)
        raise
    else:
        is_cached = run.cache is not None and run.cache.has_reused
        result = run.model_result("cached" if is_cached else "answered")
        result.value, result.confidence = value, run.context.confidence
        try:
            if learner and learner.taught:
                run.correction = await overrule(run, value, waiter)
            result.divergence = _compare(run, run.correction.value if run.correction else value)
        except Exception as error:
            what = f"compare of {run.plan.definition.name!r}"
            result.traceback = report_error(what, error, quote=run.plan.may_quote)
        agrees = result.divergence.agrees if result.divergence and not is_cached else None
        if run.correction and not run.guess:  # The record's rule will not be the one compared.
            result.divergence = None
        return result
    finally:
        if standings and turn:
            standings.settle(turn, agrees)
        if learner:
            learner.in_flight.discard(run.created_at)


def _log_as_timeout(run: Run) -> None:
    """A caller that gives up on slow answers must not hide them from the learner."""
    if run.plan.log and not run.context.in_background:
        run.result = run.model_result("timeout")
        run.result.logged_detail = "The caller cancelled the call before the model answered."
        run.finish(Route("now", "timeout", 1.0))
        run.plan.log.add(run.record)


def _compare(run: Run, llm_value: Any) -> Divergence | None:
    compare = run.plan.definition.options.compare
    if compare is None or not (run.has_answer or run.guess):
        return None
    # If the model says that there is no answer, it differs from any answer of the rule's.
    found: object = (
        False
        if llm_value is None and run.plan.definition.may_abstain
        else compare((run.guess or run.ruling).value, llm_value)
    )
    if found is None:
        raise TypeError("compare returned None. Return a bool or an ew.Divergence.")
    hybrid = run.plan.policy.mode == "hybrid"
    if isinstance(found, Divergence):
        return replace(found, agrees=bool(found.agrees), surface=hybrid and bool(found.surface))
    fields = {"agrees": bool(found), "surface": hybrid and not found, "details": {}}
    return frozen(Divergence, fields)


def _failed(run: Run, error: Exception) -> ModelResult:
    cause, trace, may_quote = first_cause(error), None, run.plan.may_quote
    match cause:
        case Stopped():
            return run.model_result("cancelled" if run.context.in_background else "paused")
        case _ if run.context.in_background and monotonic() > run.context.until + _FROZEN_SECONDS:
            return run.model_result("cancelled")
        case Failure():
            failure = cause
        case DeadlineExceeded():
            failure = Failure("timeout", _timeout_detail(run), quotes=False)
        case Unavailable():
            failure = Failure("unavailable", str(cause) or "The llm hook's model is down.")
        case Reject():
            failure = Failure("rejected", str(cause))
        case _:
            failure = Failure("error", traceback.format_exception_only(cause)[0])
            what = f"Getting the model's answer to {run.plan.definition.name!r}"
            trace = report_error(what, error if may_quote else cause, quote=may_quote)
    result = run.model_result(failure.reason)
    result.detail, result.traceback = failure.detail, trace
    result.logged_detail = failure.for_log(may_quote)
    if trace and not may_quote:
        result.logged_detail = f"{type(cause).__qualname__} {result.logged_detail}"
    if failure.blames_model:
        # Warn once per HTTP status: the rest of a server's message may differ every time.
        topic = (result.model, failure.detail[:10])
        warn(topic, f"{result.model} cannot be used, so rules answer. {result.logged_detail}")
    return result


def _timeout_detail(run: Run) -> str:
    if not run.plan.state.loaded.is_set:
        return f"The store did not say within {run.deadline:g} s whether the call is paused."
    detail, model = f"No answer within {run.deadline:g} s.", run.context.model or ""
    if model.startswith("local:"):
        return f"{detail} A process's first call also waits for the embedded model to load."
    may_think = model and not model.startswith("decisions:")
    if may_think and run.plan.thinking != 0:
        return f"{detail} If the model thinks first, thinking=0 asks it not to."
    return detail
