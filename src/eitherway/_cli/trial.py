"""`trial`: logged inputs through the decision as it is now, model included."""

import contextlib
import heapq
import random
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.wording import counted, dollars, duration, share
from eitherway._batch import target
from eitherway._batch.exported import Case, open_cases
from eitherway._batch.reading import BadRow
from eitherway._batch.rerun import Rerun
from eitherway._batch.trial import Served, Trial
from eitherway._batch.trial_calls import CostEstimate, serve_again, served_before
from eitherway._cli import options, store, terminal
from eitherway._cli.replay import require_score
from eitherway._cli.terminal import AsJson, brief, print_error
from eitherway._core.batch import map_in_order
from eitherway._core.control import flush
from eitherway._core.decision import definition_of, for_batch, mode_of, models_of
from eitherway._models.model import model_name
from eitherway._statistics.intervals import SIGNIFICANCE
from eitherway._store import controls, feedback
from eitherway._store.known import is_labelled
from eitherway._store.queries import Kind

_MAX_SHOWN = 10
_JUDGES = {
    "label": "a label",
    "override": "an override",
    "verdict": "a verdict",
    "model": "the model's logged answer",
    "served": "the old answer, as no better is known",
    "nothing": "nothing",
}

_Tried = Iterator[tuple[Case, Served | Problem]]


def trial(
    decision: options.Target,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="CASES", help="From `eitherway export`, in place of the log."),
    ] = None,
    model: options.OtherModel = None,
    sample: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Only this many, at random: the same each time."),
    ] = None,
    labelled: Annotated[bool, typer.Option("--labelled", help="Only calls with a label.")] = False,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say what it would cost. No model is called.")
    ] = False,
    fail_under: options.FailUnder = None,
    since: options.Since = None,
    mode: options.OtherMode = None,
    deadline: options.Deadline = None,
    concurrency: options.Concurrency = None,
    max_wait: options.MaxWait = None,
    encoding: options.Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Run logged inputs through the decision as it is now, model included. Nothing is logged."""
    minimum = None if fail_under is None else options.share("--fail-under", fail_under, ends=True)
    if estimate and minimum is not None:
        raise Problem("--estimate gets no answers for --fail-under to judge. Drop one of them.")
    start = options.moment(since) if since else None
    # For the whole process, since the module or the rule may call other decisions.
    settings.update(trial="estimate" if estimate else "ask")
    with contextlib.redirect_stdout(sys.stderr), contextlib.ExitStack() as stack:
        chosen = target.configured(target.load(decision), mode, model, deadline)
        name, rerun = definition_of(chosen).name, Rerun(chosen)
        prices, stored = _stored_settings(name)
        if (in_force := mode_of(chosen, stored)) in ("rule", "shadow"):
            print_error(f"Note: in {in_force} mode no answer is the model's. Try --mode auto.")
        if stored.pauses:
            print_error(f"Note: {name} is paused for some or all calls, which ask no model.")
        import aiohttp  # noqa: F401  Now, or it would count in the first calls' time.

        if definition_of(chosen).options.learn:
            flush()  # It loads the learner's stored fit.

        kinds: tuple[Kind, ...] = ("labelled",) if labelled else ()
        logged = stack.enter_context(open_cases(name, file, encoding, start, *kinds))
        cases = _chosen(logged, labelled, sample)
        serve = partial(serve_again, stack.enter_context(for_batch(chosen, max_wait)), rerun)
        tried = map_in_order(serve, cases, concurrency or target.default_concurrency(chosen))
        stack.callback(tried.close)
        bar = stack.enter_context(terminal.progress_bar())
        shown = iter(bar.track(tried, total=sample, description=name))
        found = Trial(rerun.agrees, rerun.none_is_answer)
        if estimate:
            report = _estimate(chosen, shown, prices)
        else:
            report = _as_json(_compare(found, shown, prices))
    if not report["cases"]:
        fix = "Store some with `eitherway label`." if labelled else "Try an earlier --since."
        what = "labelled call" if labelled else "call"
        raise Problem(f"There is no {what} of {name!r} to try. {fix}")
    report = {"decision": name, **report}
    (terminal.print_json if as_json else _show_estimate if estimate else _show)(report)
    _require_a_model(found, is_gate=minimum is not None)
    require_score(report.get("score"), minimum)
    raise typer.Exit(1 if report["failed"] and minimum is None else 0)


def _require_a_model(found: Trial, *, is_gate: bool) -> None:
    """A CI job that has lost its model or key must not pass on the rule's answers alone."""
    if found.answered_by_model or not found.unanswered:
        return
    print_error(
        f"{'Failed' if is_gate else 'Note'}: the model answered none of the "
        f"{counted(found.unanswered.total(), 'case')} that needed it "
        f"({', '.join(found.unanswered)}). Run `eitherway doctor`, or try the rule alone with "
        "--mode rule."
    )
    if is_gate:
        raise typer.Exit(1)


def _stored_settings(name: str) -> tuple[dict[str, feedback.Price], controls.Controls]:
    if settings.current().store is None:
        return {}, controls.NONE
    return store.read(feedback.prices, {}), store.read(controls.read, {}).get(name, controls.NONE)


def _chosen(cases: Iterable[Case], labelled: bool, sample: int | None) -> Iterable[Case]:
    if labelled:
        cases = (case for case in cases if isinstance(case[1], BadRow) or is_labelled(case[1]))
    if not sample:
        return cases

    def draw(case: Case) -> float:  # By id, so that newer records change the sample little.
        where, record = case
        seed = str(record.get("id", where)) if isinstance(record, dict) else where
        return random.Random(seed).random()

    return heapq.nsmallest(sample, cases, key=draw)


def _compare(found: Trial, tried: _Tried, prices: dict[str, feedback.Price]) -> Trial:
    for (where, record), after in tried:
        try:
            if isinstance(after, Problem):
                raise after
            assert not isinstance(record, BadRow)
            found.add(record, served_before(record, prices), after)
        except Problem as problem:
            found.add_failure()
            if found.failed <= _MAX_SHOWN:
                print_error(f"{where}: {problem}")
    return found


def _estimate(decision: Any, tried: _Tried, prices: dict[str, feedback.Price]) -> dict[str, Any]:
    """Every call is paused for an estimate, so those with that reason would ask the model."""
    found, cases, failed = CostEstimate(definition_of(decision)), 0, 0
    for (where, record), after in tried:
        cases += 1
        if isinstance(after, Problem):
            if (failed := failed + 1) <= _MAX_SHOWN:
                print_error(f"{where}: {after}")
        elif after.reason == "paused" and not isinstance(record, BadRow):
            found.add(record)
    model = next(map(model_name, models_of(decision)), None)
    return {
        "cases": cases,
        "failed": failed,
        "model": model,
        "model_calls": found.calls,
        "input_tokens": found.tokens and found.tokens.input,
        "output_tokens": found.tokens and found.tokens.output,
        "cost": found.cost(model or "", prices),
    }


def _as_json(found: Trial) -> dict[str, Any]:
    sides = {"before": found.before, "after": found.after}
    return {
        **{key: getattr(found, key) for key in ("cases", "failed", "changed", "better", "worse")},
        "p_value": found.p_value,
        "could_be_chance": found.p_value >= SIGNIFICANCE,
        "score": found.score,
        "judged": found.judged,
        "judged_by": dict(found.judged_by),
        "right": {when: side.right for when, side in sides.items()},
        "fell_back": {when: side.fell_back for when, side in sides.items()},
        "cost": {when: side.cost for when, side in sides.items()},
        "calls_with_unknown_cost": {when: side.unpriced for when, side in sides.items()},
        "median_seconds": {when: side.latency_at(0.5) for when, side in sides.items()},
        "p95_seconds": {when: side.latency_at(0.95) for when, side in sides.items()},
        "worst": [
            {
                "id": case.id,
                "input": case.input,
                "before": case.before._asdict(),
                "after": case.after._asdict(),
                "expected": case.known.value,
                "judge": case.known.by,
            }
            for case in found.worst
        ],
    }


def _show_estimate(report: dict[str, Any]) -> None:
    model, cost = report["model"] or "the model", report["cost"]
    terminal.say(
        f"{report['decision']}: {report['model_calls']:,} of {counted(report['cases'], 'case')} "
        f"would ask {model}."
    )
    if report["input_tokens"] is None:
        terminal.say("The cost is unknown, since the log has no tokens for them. Try --sample 20.")
        return
    tokens = f"{report['input_tokens']:,} tokens in and {report['output_tokens']:,} out"
    price = "`eitherway price` can set their price" if cost is None else f"about {dollars(cost)}"
    terminal.say(f"That is about {tokens}: {price}.")


def _show(report: dict[str, Any]) -> None:
    for case in report["worst"][:_MAX_SHOWN]:
        after = case["after"]
        terminal.say(f"Worse: {brief(case['input'])}")
        change = f"{brief(case['before']['value'], 60)} -> {brief(after['value'], 60)}"
        why = f"({after['source']}, {after['reason']}), going by {_JUDGES[case['judge']]}"
        terminal.console().print(f"  {change} {why}", soft_wrap=True)
    shown, judged = terminal.table("", "Before", "After"), report["judged"]
    rows: dict[str, tuple[str, Any]] = {
        "Best known answer": ("right", lambda right: share(right / judged) if judged else "–"),
        "Fell back": ("fell_back", "{:,}".format),
        "Cost": ("cost", dollars),
        "Calls of unknown cost": ("calls_with_unknown_cost", "{:,}".format),
        "Median time": ("median_seconds", duration),
        "95th percentile": ("p95_seconds", duration),
    }
    for title, (key, in_words) in rows.items():
        figures = report[key].values()
        if any(figures) or key in ("right", "cost"):
            shown.add_row(title, *("unknown" if one is None else in_words(one) for one in figures))
    terminal.console().print(terminal.with_figures(shown, 1))
    better, worse = report["better"], report["worse"]
    terminal.say(
        f"{report['decision']}: {report['changed']:,} of {counted(report['cases'], 'answer')} "
        f"changed. Better: {better:,}. Worse: {worse:,}."
    )
    if better or worse:
        finding = "could be chance" if report["could_be_chance"] else "is unlikely to be chance"
        p_value = "< 0.001" if report["p_value"] < 0.001 else f"= {report['p_value']:.2g}"
        terminal.say(f"The difference {finding} (p {p_value}).")
    judges = ", ".join(
        f"{n:,} by {_JUDGES[by]}" for by in _JUDGES if (n := report["judged_by"].get(by))
    )
    terminal.say(f"Judged: {judges or 'none'}.")
    if report["judged_by"].get("model") and worse:
        terminal.say(
            "Against a logged answer, any change is for the worse. --labelled avoids that."
        )
    if report["failed"]:
        terminal.say(f"{counted(report['failed'], 'case')} could not be run, and count as wrong.")
