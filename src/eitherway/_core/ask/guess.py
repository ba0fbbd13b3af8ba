"""The learner's step in a call: between an unsure rule and the model."""

from functools import partial
from time import monotonic

from eitherway._base.notices import report_error
from eitherway._base.waiting import AsyncioJob, DeadlineExceeded, Waiter
from eitherway._core.ask.answerers import accept_value
from eitherway._core.ask.prompting import Reject
from eitherway._core.run import Guess, Run
from eitherway._learning.learner import Learner
from eitherway._learning.training_data import text_of
from eitherway._models.exchange import Failure

_MAX_SHARE_OF_DEADLINE = 0.25


async def take_guess(run: Run, waiter: Waiter) -> Guess | None:
    """Return the learner's answer if it is sure. A failure costs only the skip."""
    plan, learner = run.plan, run.plan.learner
    if not learner or plan.policy.mode != "auto" or plan.policy.is_paused or plan.is_provisional:
        return None
    if run.trust != "unsure" or (run.standing and run.standing.skips):  # The rule comes first.
        return None
    until = run.started + run.deadline * _MAX_SHARE_OF_DEADLINE
    if not learner.loaded.is_set:
        await waiter.wait(learner.loaded, min(until, learner.loaded.until))
    if not learner.is_skipping:
        return None
    # From here on the rule is compared only where the learner is unsure, which is no fair sample.
    run.is_evidence = False
    try:
        guessing = partial(_guess, learner, run, until)
        if found := await AsyncioJob(plan.runtime.loops.get("learner"), guessing, until).result(
            waiter
        ):
            value = plan.definition.llm_value.adapter.validate_json(found[0])
            return Guess(value, found[1]) if _is_accepted(run, value) else None
    except (DeadlineExceeded, Failure, Reject):
        pass
    except Exception as error:
        report_error(f"The learner of {plan.definition.name!r}", error, quote=plan.may_quote)
    return None


async def _guess(learner: Learner, run: Run, until: float) -> tuple[str, float] | None:
    if monotonic() >= until:  # In a burst, its caller may have moved on.
        return None
    return learner.sure_guess(text_of(run.input_as_logged()))


def _is_accepted(run: Run, value: object) -> bool:
    """`accept` may know what the text does not say. With `answer=`, it takes another type."""
    definition = run.plan.definition
    if not definition.options.accept or definition.options.answer is not None:
        return True
    return bool(accept_value(run, value) == value)
