"""The learner's steps in a call: between an unsure rule and the model, and if the model fails."""

from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from eitherway._base.jsonable import size_of
from eitherway._base.notices import report_error
from eitherway._base.vocabulary import FAULTS
from eitherway._base.waiting import AsyncioJob, DeadlineExceeded, Waiter
from eitherway._core.ask.answerers import accept_value
from eitherway._core.ask.attachments import unread_object
from eitherway._core.run import Guess, Run
from eitherway._learning.features import Features, ruling_of, unread_in
from eitherway._learning.learner import LoadedFit
from eitherway._models.exchange import Failure

if TYPE_CHECKING:
    from eitherway._learning.classifier import Prediction

_MAX_SHARE_OF_DEADLINE = 0.25


async def take_guess(run: Run, waiter: Waiter) -> Guess | None:
    """Return the learner's answer if it is sure. A failure costs only the skip."""
    plan = run.plan
    if not _meet_learner(run) or plan.policy.is_paused or plan.is_provisional:
        return None
    may_skip = plan.policy.mode == "auto" and not (run.standing and run.standing.skips)
    may_fall_back = _may_fall_back(run) and plan.policy.mode in ("auto", "llm", "hybrid")
    if run.trust != "unsure" or not run.learner or not (may_skip or may_fall_back):
        return None
    until = run.started + run.deadline * _MAX_SHARE_OF_DEADLINE
    if not run.learner.loaded.is_set:
        await waiter.wait(run.learner.loaded, min(until, run.learner.loaded.until))
    if not (fit := run.learner.fit) or not ((may_skip := may_skip and fit.skips) or may_fall_back):
        return None
    # From here on the rule is compared only where the learner is unsure, which is no fair sample.
    run.is_evidence &= not may_skip
    if not (plan.is_patient or plan.runtime.guesses.has_room()):
        run.unguessed = "busy"
        return None
    # Made now even if only for a fallback, since a model that times out leaves no time for it.
    found = run.prediction = await _predict(run, fit, until, waiter)
    if found and not found.is_familiar:
        run.unguessed = "unfamiliar"
    return _accepted(run, found) if found and found.is_sure and may_skip else None


async def fall_back(run: Run, waiter: Waiter) -> Guess | None:
    """Return the learner's best guess, sure or not, if the model has failed."""
    if not (run.result and run.result.status in FAULTS and _may_fall_back(run)):
        return None
    if run.unguessed == "busy" and run.learner and (fit := run.learner.fit):
        run.prediction = await _predict(run, fit, run.context.until, waiter)
    return run.prediction and _accepted(run, run.prediction)


def _may_fall_back(run: Run) -> bool:
    return run.plan.definition.options.fallback == "learner"


def _meet_learner(run: Run) -> bool:
    """Find the call's learner, and return whether that can read all that the model is told."""
    subject, learner_of = run.plan.definition.subject, run.plan.learner_of
    if not (subject and learner_of) or run.choices_error:
        return False
    if run.partition is None:
        run.unguessed = "no_partition"
        return False
    run.learner = learner_of(run.partition, run.choices)
    unread = (unread_object(run) if run.has_objects else None) or unread_in(run.input)
    run.unguessed = unread or ("hidden" if subject.problem else None)
    return not run.unguessed


async def _predict(run: Run, fit: LoadedFit, until: float, waiter: Waiter) -> "Prediction | None":
    runtime = run.plan.runtime
    try:
        with runtime.guesses.joined(size_of(run.input)) as timed:
            work = partial(timed, partial(_read_and_predict, run, fit, until))
            job = AsyncioJob["Prediction | None"](runtime.loops.get("learner"), work, until)
            return await job.result(waiter)
    except DeadlineExceeded:
        run.unguessed = "busy"
    except Exception as error:
        _report(run, error)
    return None


def _read_and_predict(run: Run, fit: LoadedFit, until: float) -> "Prediction | None":
    if monotonic() >= until:  # Its caller has moved on.
        return None
    arguments, rule_value = run.as_logged()
    features = Features.of(arguments, ruling_of(run.plan.definition.basis, rule_value))
    if features.unread:
        run.unguessed = features.unread
    return None if features.unread or features.is_empty else fit.predict(features)


def _accepted(run: Run, prediction: "Prediction") -> Guess | None:
    """`accept` may know what the arguments do not say."""
    subject, filled = run.plan.definition.subject, run.filled
    try:
        answer = run.answer_type.adapter.validate_json(prediction.answer)
        value = accept_value(run, answer)
        # Otherwise it was learned from accepted answers, and one that is changed again is suspect.
        if (subject and subject.learns_fills) or value == answer:
            return Guess(value, prediction.score)
    except (Failure, ValueError):
        pass
    except Exception as error:
        _report(run, error)
    finally:
        run.filled = filled
    return None


def _report(run: Run, error: Exception) -> None:
    report_error(f"The learner of {run.plan.definition.name!r}", error, quote=run.plan.may_quote)
