"""The learner's steps in a call: between an unsure rule and the model, and if the model fails."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from time import monotonic
from typing import TypeVar

from eitherway._base.answer_codec import codec_of
from eitherway._base.jsonable import size_of, snapshot
from eitherway._base.notices import report_error
from eitherway._base.vocabulary import FAULTS
from eitherway._base.waiting import AsyncioJob, DeadlineExceeded, Waiter
from eitherway._core.ask.answerers import accept_value
from eitherway._core.ask.attachments import unread_object
from eitherway._core.run import Guess, Run
from eitherway._learning.features import Features, ruling_of, unread_in
from eitherway._learning.fields import MAX_CHOICES, joined
from eitherway._learning.learner import Learner
from eitherway._learning.training_data import Label
from eitherway._models.exchange import Failure

T = TypeVar("T")

_MAX_SHARE_OF_DEADLINE = 0.25
_MAX_WAIT_TO_CORRECT = 0.25  # Seconds. A missed guess costs a request, but this, a wrong answer.


async def take_guess(run: Run, waiter: Waiter) -> Guess | None:
    """Return a person's answer to this input, or the learner's if it is sure.

    A failure costs only the skip.
    """
    plan, learner = run.plan, _meet_learner(run)
    if not learner or run.trust != "unsure" or plan.policy.is_paused or plan.is_provisional:
        return None
    is_auto = plan.policy.mode == "auto"
    may_skip = is_auto and not (run.standing and run.standing.skips)
    may_fall_back = _may_fall_back(run) and plan.policy.mode in ("auto", "llm", "hybrid")
    if not (may_skip or may_fall_back or (is_auto and learner.taught)):
        return None
    until = run.started + run.deadline * _MAX_SHARE_OF_DEADLINE
    if not learner.loaded.is_set:
        await waiter.wait(learner.loaded, min(until, learner.loaded.until))
    if is_auto and learner.taught and _is_told_by_its_input(run):
        label = learner.taught.find(learner.scope.partition_key, run.input)
        if label and (taught := _as_taught(run, learner, label)):
            return taught
    if run.unguessed:
        return None
    if not (fit := learner.fit) or not ((may_skip := may_skip and fit.skips) or may_fall_back):
        return None
    # From here on the rule is compared only where the learner is unsure, which is no fair sample.
    run.is_evidence &= not may_skip
    if not (plan.is_patient or plan.runtime.guesses.has_room()):
        run.unguessed = "busy"
        return None
    # Made now even if only for a fallback, since a model that times out leaves no time for it.
    found = run.prediction = await _consult(run, fit.predict, until, waiter)
    if found and not found.is_familiar:
        run.unguessed = "unfamiliar"
    return _accepted(run, *found[:2]) if found and found.is_sure and may_skip else None


async def overrule(run: Run, value: object, waiter: Waiter) -> Guess | None:
    """Return what people's labels put in the place of the model's accepted answer, if anything."""
    plan, learner = run.plan, run.learner
    if not (learner and (fit := learner.fit) and fit.classifier.corrector):
        return None
    is_read = run.unguessed in (None, "unfamiliar", "busy")
    if not (is_read and run.trust == "unsure" and plan.policy.mode == "auto"):
        return None
    # An audit must wait its turn, or it would fault a guess for being corrected.
    is_patient = plan.is_patient or run.context.in_background
    if not is_patient and plan.runtime.guesses.wait > _MAX_WAIT_TO_CORRECT:
        run.unguessed = "busy"
        return None
    answer = learner.codec.key(run.filled[0] if run.filled else snapshot(value))
    found = await _consult(run, partial(fit.correct, answer=answer), run.context.until, waiter)
    corrected = found and _accepted(run, found.answer, None, found.labels)
    return corrected if corrected and corrected.value != value else None


async def fall_back(run: Run, waiter: Waiter) -> Guess | None:
    """Return the learner's best guess, sure or not, if the model has failed."""
    if not (run.result and run.result.status in FAULTS and _may_fall_back(run)):
        return None
    if run.unguessed == "busy" and run.learner and (fit := run.learner.fit):
        run.prediction = await _consult(run, fit.predict, run.context.until, waiter)
    return run.prediction and _accepted(run, *run.prediction[:2])


def _may_fall_back(run: Run) -> bool:
    return run.plan.definition.options.fallback == "learner"


def _meet_learner(run: Run) -> Learner | None:
    """Find the call's learner, and note if that cannot read all that the model is told."""
    subject, learner_of = run.plan.definition.subject, run.plan.learner_of
    if not (subject and learner_of) or run.choices_error:
        return None
    if run.partition is None:
        run.unguessed = "no_partition"
        return None
    run.learner = learner_of(run.partition, run.choices)
    if run.trust == "unsure":
        unread = (unread_object(run) if run.has_objects else None) or unread_in(run.input)
        run.unguessed = unread or ("hidden" if subject.problem else None)
    return run.learner


def _as_taught(run: Run, learner: Learner, label: Label) -> Guess | None:
    """With `answer=`, find something to fill in that `accept` turns into the person's answer."""
    if not learner.subject.learns_fills:
        return _accepted(run, label.answer, None, [label.id])
    codec = codec_of(learner.subject.value_schema)
    for filled in (label.answer, *islice(joined(learner.fields), MAX_CHOICES)):
        guess = _accepted(run, filled, None, [label.id])
        if guess and codec.key(snapshot(guess.value)) == label.answer:
            return guess
    return None


def _is_told_by_its_input(run: Run) -> bool:
    """Whether a call with the same logged input is the same call. The log has a file's hash."""
    definition = run.plan.definition
    if run.unguessed == "opaque" or (definition.subject and definition.subject.problem):
        return False
    return not (run.unguessed == "file" and definition.options.has_hook)


async def _consult(
    run: Run, question: Callable[[Features], T], until: float, waiter: Waiter
) -> T | None:
    """Put a question about the call to its fit, on the thread for guesses."""

    def read_and_ask() -> T | None:
        if monotonic() >= until:  # Its caller has moved on.
            return None
        arguments, rule_value = run.as_logged()
        features = Features.of(arguments, ruling_of(run.plan.definition.basis, rule_value))
        if features.unread:
            run.unguessed = features.unread
        return None if features.unread or features.is_empty else question(features)

    runtime = run.plan.runtime
    try:
        with runtime.guesses.joined(size_of(run.input), is_audit=run.guess is not None) as timed:
            work = partial(timed, read_and_ask)
            return await AsyncioJob[T | None](runtime.loops.get("learner"), work, until).result(
                waiter
            )
    except DeadlineExceeded:
        run.unguessed = "busy"
    except Exception as error:
        _report(run, error)
    return None


def _accepted(
    run: Run, answer: str, score: float | None, labels: Sequence[str] = ()
) -> Guess | None:
    """`accept` may know what the arguments do not say."""
    subject, filled = run.plan.definition.subject, run.filled
    try:
        guessed = run.answer_type.adapter.validate_json(answer)
        value = accept_value(run, guessed)
        # Otherwise it was learned from accepted answers, and one that is changed again is suspect.
        if (subject and subject.learns_fills) or value == guessed:
            return Guess(value, score, labels)
    except (Failure, ValueError):
        pass
    except Exception as error:
        _report(run, error)
    finally:
        run.filled = filled
    return None


def _report(run: Run, error: Exception) -> None:
    report_error(f"The learner of {run.plan.definition.name!r}", error, quote=run.plan.may_quote)
