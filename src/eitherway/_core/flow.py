"""One call, start to end: plan, rule, learner, route, ask, outcome, sinks."""

from time import monotonic
from typing import Any

from eitherway._base.notices import report_error
from eitherway._base.rng import generator
from eitherway._base.waiting import Waiter
from eitherway._core.ask.answerers import start_early
from eitherway._core.ask.audits import compare_later, has_room_to_compare
from eitherway._core.ask.comparison import ask_and_compare
from eitherway._core.ask.guess import fall_back, take_guess
from eitherway._core.ask.partition import locate
from eitherway._core.outcome import Outcome
from eitherway._core.planner import Planner
from eitherway._core.policy import Route, choose_route
from eitherway._core.run import Run


async def decide(
    planner: Planner,
    tags: dict[str, Any] | None,
    deadline: float,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    waiter: Waiter,
) -> Outcome[Any]:
    """One coroutine serves blocking and async callers: `waiter` is how each of them waits."""
    started = monotonic()
    plan = planner.plan(tags)
    if plan.loading:
        plan = await planner.plan_once_loaded(tags, started, deadline, waiter)
    run = Run(plan, tags, args, kwargs, started, deadline)

    # The rule always runs, so a fallback exists whatever the model does.
    if plan.parallel:
        start_early(run)
    try:
        returned = plan.definition.rule(*args, **kwargs)
        run.set_ruling(await returned if plan.definition.is_async else returned)
    except BaseException:
        run.cancel()
        raise

    if plan.definition.is_divided:
        locate(run)
    if plan.is_provisional and _needs_model(run):  # The store is slow, and may hold a pause.
        await waiter.wait(plan.state.loaded, run.context.until)
        run.follow(plan := planner.plan(tags))
    if plan.learner_of:
        run.guess = await take_guess(run, waiter)
    route = plan.choose_route(
        plan.policy, run.trust, run.has_answer, run.standing, bool(run.guess), generator.random()
    )
    if run.guess and run.guess.labels:  # A person has answered this very input.
        route = Route("never", "learned", chance=0.0)
    elif route.ask == "in_background" and not has_room_to_compare(run, route):
        route = Route("never", route.reason, chance=0.0)
    if route.ask == "now":
        run.result = await ask_and_compare(run, waiter)
        if plan.learner_of:
            run.guess = run.correction or await fall_back(run, waiter)
    elif run.early_request:  # The ruling was final.
        run.result = run.cancel()

    outcome = run.finish(route)
    try:
        if plan.log:
            plan.log.add(run.record)
        for sink in plan.sinks:
            sink(run, outcome)
        if route.ask == "in_background":
            compare_later(run, route, waiter)
    except Exception as error:  # The answer is ready, and nothing may keep it from the caller.
        report_error("Recording a call", error)
    return outcome


def _needs_model(run: Run) -> bool:
    route = choose_route(run.plan.policy, run.trust, run.has_answer, run.standing, False, 1.0)
    return route.ask == "now"
