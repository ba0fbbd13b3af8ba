"""`trial`: logged inputs through the decision as it is now, model included."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.wording import brief, counted, dollars, duration, share
from eitherway._batch import target
from eitherway._batch.cases import select
from eitherway._batch.judge import JUDGES, Judge
from eitherway._batch.trial import Trial, try_cases
from eitherway._batch.trial_cost import CostEstimate
from eitherway._cli import options, store, terminal
from eitherway._cli.cases import open_cases, require_score, show_change
from eitherway._cli.terminal import AsJson, print_error
from eitherway._core.decision import definition_of, mode_of, models_of
from eitherway._core.fakes import dry_run
from eitherway._models.model import model_name
from eitherway._statistics.intervals import SIGNIFICANCE, percentile, sign_test
from eitherway._store import controls
from eitherway._store.prices import Price, read_prices
from eitherway._store.queries import Kind

_MAX_SHOWN = 10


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
    with contextlib.redirect_stdout(sys.stderr), contextlib.ExitStack() as stack:
        # Before the import, since the module may make calls.
        stack.enter_context(dry_run("estimate" if estimate else "trial"))
        chosen = target.configured(target.load(decision), mode, model, deadline, print_error)
        name = (definition := definition_of(chosen)).name
        prices, stored = _stored_settings(name)
        if (in_force := mode_of(chosen, stored)) in ("rule", "shadow"):
            print_error(f"Note: in {in_force} mode no answer is the model's. Try --mode auto.")
        if stored.pauses:
            print_error(f"Note: {name} is paused for some or all calls, which ask no model.")
        kinds: tuple[Kind, ...] = ("labelled",) if labelled else ()
        cases = stack.enter_context(open_cases(name, file, encoding, start, *kinds))
        threads = concurrency or target.default_concurrency(chosen)
        found: Trial | CostEstimate = Trial(print_error, judge=Judge(definition), prices=prices)
        if estimate:
            found = CostEstimate(print_error, definition=definition)
        tried = try_cases(chosen, select(cases, labelled, sample), found, threads, max_wait)
        stack.callback(tried.close)
        bar = stack.enter_context(terminal.progress_bar())
        for _ in bar.track(tried, total=sample, description=name):
            pass
    if not found.cases:
        fix = "Store some with `eitherway label`." if labelled else "Try an earlier --since."
        what = "labelled call" if labelled else "call"
        raise Problem(f"There is no {what} of {name!r} to try. {fix}")
    report = {"decision": name, "cases": found.cases, "failed": found.failed}
    if isinstance(found, CostEstimate):
        report |= found.as_json(next(map(model_name, models_of(chosen)), None), prices)
        (terminal.print_json if as_json else _show_estimate)(report)
    else:
        report |= _as_json(found)
        if as_json:
            terminal.print_json(report)
        else:
            _show(found, report)
        _require_a_model(found, is_gate=minimum is not None)
    require_score(found.score if isinstance(found, Trial) else None, minimum, found.failed)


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


def _stored_settings(name: str) -> tuple[dict[str, Price], controls.Controls]:
    if settings.current().store is None:  # An export can be tried with the log off.
        return {}, controls.NONE
    return store.read(read_prices, {}), store.read(controls.read, {}).get(name, controls.NONE)


def _as_json(found: Trial) -> dict[str, Any]:
    sides = {"before": found.before, "after": found.after}
    return {
        **{key: getattr(found, key) for key in ("changed", "better", "worse")},
        "p_value": (p_value := sign_test(found.better, found.worse)),
        "could_be_chance": p_value >= SIGNIFICANCE,
        "score": found.score,
        "judged": found.judged,
        "judged_by": dict(found.judged_by),
        "right": {when: side.right for when, side in sides.items()},
        "fell_back": {when: side.fell_back for when, side in sides.items()},
        "cost": {when: side.cost for when, side in sides.items()},
        "calls_with_unknown_cost": {when: side.unpriced for when, side in sides.items()},
        "median_seconds": {when: percentile(side.times, 0.5) for when, side in sides.items()},
        "p95_seconds": {when: percentile(side.times, 0.95) for when, side in sides.items()},
        "worst": [one.as_json() | {"judge": one.judgement.by} for one in found.worst],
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


def _show(found: Trial, report: dict[str, Any]) -> None:
    for case in found.worst[:_MAX_SHOWN]:
        new = f"{brief(case.after.value, 60)} ({case.after.source}, {case.after.reason})"
        show_change(case, brief(case.before.value, 60), new)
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
    terminal.print_table(shown, figures_from=1)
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
        f"{n:,} by {JUDGES[by]}" for by in JUDGES if (n := report["judged_by"].get(by))
    )
    terminal.say(f"Judged: {judges or 'none'}.")
    if report["judged_by"].get("model") and worse:
        terminal.say(
            "Against a logged answer, any change is for the worse. --labelled avoids that."
        )
    if report["failed"]:
        terminal.say(f"{counted(report['failed'], 'case')} could not be run, and count as wrong.")
