"""Shadow calls and audits: the caller has its answer, and the model is asked afterwards."""

import sys
import time
from collections.abc import Hashable, Mapping
from itertools import islice

from eitherway._base.jsonable import size_of
from eitherway._base.notices import report_error, warn
from eitherway._base.vocabulary import SKIPS
from eitherway._base.waiting import BLOCKING, Waiter, run_blocking
from eitherway._core.ask.attachments import files_in
from eitherway._core.ask.comparison import ask_and_compare
from eitherway._core.model_result import ModelResult
from eitherway._core.policy import Route
from eitherway._core.run import Run
from eitherway._core.runtime import telemetry
from eitherway._core.runtime.background import Task
from eitherway._store.checks import MIN_FAILED_AUDITS

# A loop that is about to end, as in `asyncio.run(route.acall(...))`, has ended by then. That
# spares a hook from being started there, cut off, and started again elsewhere.
_LOOP_GRACE_SECONDS = 0.05


def has_room_to_compare(run: Run, route: Route) -> bool:
    try:
        run.size = _size(run)
        return run.plan.runtime.background.has_room(_lane(run, route), run.size)
    except Exception as error:
        report_error("Queueing a shadow call or an audit", error)
        return False


def compare_later(run: Run, route: Route, waiter: Waiter) -> None:
    """Ask the model in the background, and then complete the call's record."""
    plan, start_at = run.plan, time.monotonic() + _LOOP_GRACE_SECONDS
    run.detach()
    run.caller_loop = waiter.loop() if plan.definition.options.llm else None

    def work() -> None:
        if run.caller_loop:
            time.sleep(max(0.0, start_at - time.monotonic()))
        # Without a limit on disagreement an audit changes nothing, so it may be given up first.
        run.restart_in_background(is_optional=not (route.reason in SKIPS and plan.standings))
        if not plan.is_stopped(run.tags):
            run.result = run_blocking(ask_and_compare(run, BLOCKING))

    def complete_record() -> None:
        result = run.result or run.model_result("cancelled")
        # The store finds background work that gave no comparison by its having a detail.
        if result.status == "cancelled":
            result.logged_detail = (
                "Cut off, since the process ended or was frozen, or by a pause or the mode rule."
            )
        elif result.status == "answered" and result.traceback:
            result.logged_detail = "compare raised, so the answers were not compared."
        if route.reason in SKIPS and result.status != "cancelled":
            _warn_if_unchecked(run, result)
        if route.reason in SKIPS:
            agrees = result.divergence.agrees if result.divergence else None
            telemetry.report_audit(plan.definition.name, route.reason, agrees)
        if plan.log:
            record = run.record.copy()  # The first may still be waiting in the queue.
            record["is_completion"] = True
            result.add_to_record(record)
            if run.correction:
                record["correction"] = {"labels": run.correction.labels}
            plan.log.add(record)

    plan.runtime.run_in_background(Task(_lane(run, route), run.size, work, complete_record))


def _lane(run: Run, route: Route) -> Hashable:
    """Each decision's shadow calls and its audits queue apart, for each model."""
    models = tuple(client.name for client in run.plan.clients)
    return run.plan.definition.name, models, route.reason in SKIPS


def _size(run: Run) -> int:
    """Estimate the bytes that the call keeps alive while it waits."""
    definition, last_shared = run.plan.definition, run.plan.runtime.shared_objects
    shared = [run.ruling.context, *map(run.arguments.get, definition.parameters.hidden)]
    # What every call passes, such as an index, costs nothing more to keep.
    seen, last_shared[definition.name] = last_shared.get(definition.name, ()), set(map(id, shared))
    own = sum(_estimate(value) for value in shared if id(value) not in seen)
    own += sum(len(file.data) for file in files_in(run))
    return own + 2 * size_of((run.input, run.rule_value))  # The snapshots, and the hooks' copies.


def _estimate(value: object, depth: int = 3) -> int:
    """Estimate a value's bytes from a sample of each container, so that it is always quick."""
    parts = (
        value if isinstance(value, list | tuple | set | dict) else getattr(value, "__dict__", ())
    )
    parts = parts.values() if isinstance(parts, Mapping) else parts
    sample = [_estimate(part, depth - 1) for part in islice(parts, 5)] if depth else []
    return sys.getsizeof(value, 0) + sum(sample) * len(parts) // max(1, len(sample))


def _warn_if_unchecked(run: Run, result: ModelResult) -> None:
    streaks, name = run.plan.runtime.failed_audits, run.plan.definition.name
    if result.divergence:
        streaks.pop(name, None)
        return
    streaks[name] += 1
    if streaks[name] >= MIN_FAILED_AUDITS:
        warn(
            (name, "unchecked"),
            f"Rule {run.record['rule']!r} of {name!r} skips the model unchecked: the decision's "
            f"last {streaks[name]:,} audits failed. {result.logged_detail}",
            again_after=600,
        )
