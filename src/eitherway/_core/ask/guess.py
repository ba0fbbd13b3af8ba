"""The learner's step in a call: between an unsure rule and the model."""

from functools import partial
from time import monotonic

from eitherway._base.notices import report_error
from eitherway._base.waiting import AsyncioJob, DeadlineExceeded, Waiter
from eitherway._core.ask.answerers import accept_value
from eitherway._core.ask.prompting import Reject
from eitherway._core.ruling import unsure
from eitherway._core.run import Run
from eitherway._learning.examples import text_of
from eitherway._models.exchange import Failure

RULE_NAME = "learned"

_MAX_SHARE_OF_DEADLINE = 0.25


async def take_guess(run: Run, waiter: Waiter) -> bool:
    """If the learner is sure, make its guess the call's ruling. A failure costs only the skip."""
    plan, learner = run.plan, run.plan.learner
    if not learner or plan.mode != "auto" or run.trust != "unsure":
        return False
    if run.standing and run.standing.skips:  # The rule has earned its place in front.
        return False
    until = run.started + plan.deadline * _MAX_SHARE_OF_DEADLINE
    if not learner.loaded.is_set:
        await waiter.wait(learner.loaded, min(until, learner.loaded.until))
    # Under a pause no audit could check its answer.
    if not learner.is_skipping or plan.is_provisional or plan.is_paused(run.tags):
        return False
    # From here on the rule is compared only where the learner is unsure, which is no fair sample.
    run.is_evidence = False
    try:
        job = AsyncioJob(plan.runtime.loops.get("learner"), partial(_guess, run, until), until)
        if not (guess := await job.result(waiter)):
            return False
        value = plan.definition.llm_value.adapter.validate_json(guess[0])
        if not _is_accepted(run, value):
            return False
    except (DeadlineExceeded, Failure, Reject):
        return False
    except Exception as error:
        report_error(f"The learner of {plan.definition.name!r}", error, quote=plan.may_quote)
        return False
    run.set_ruling(unsure(value, rule=RULE_NAME, score=guess[1], context=run.ruling.context))
    return True


async def _guess(run: Run, until: float) -> tuple[str, float] | None:
    if monotonic() >= until or not run.plan.learner:  # In a burst, its caller may have moved on.
        return None
    return run.plan.learner.sure_guess(text_of(run.input_as_logged()))


def _is_accepted(run: Run, value: object) -> bool:
    """`accept` may know what the text does not say. With `answer=`, it takes another type."""
    definition = run.plan.definition
    if not definition.options.accept or definition.options.answer is not None:
        return True
    return bool(accept_value(run, value) == value)
