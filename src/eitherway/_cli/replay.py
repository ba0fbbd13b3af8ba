"""`replay`: logged inputs through an edited rule."""

import contextlib
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.wording import counted, percent
from eitherway._batch import target
from eitherway._batch.exported import open_cases
from eitherway._batch.reading import BadRow
from eitherway._batch.replay import Agreement, Answer, Replay
from eitherway._batch.rerun import Rerun
from eitherway._cli import terminal
from eitherway._cli.options import Encoding, FailUnder, Since, Target, moment, share
from eitherway._cli.terminal import AsJson, brief
from eitherway._core.decision import BaseDecision, definition_of
from eitherway._store.queries import Logged

_MAX_SHOWN = 15
_JUDGES = {"people": "people", "model": "the model", "old": "the old rule"}


def replay(
    decision: Target,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[EXPORT]", help="From `eitherway export`, in place of the log."),
    ] = None,
    fail_under: FailUnder = None,
    since: Since = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Run logged inputs through an edited rule, with no model, and show what changed."""
    minimum = None if fail_under is None else share("--fail-under", fail_under, ends=True)
    start = moment(since) if since else None
    settings.update(offline=True)  # The rule may call other decisions, which must ask no model.
    with contextlib.redirect_stdout(sys.stderr):  # What the rule prints stays out of the result.
        chosen = _load_without_logging(decision)
        definition, rerun = definition_of(chosen), Rerun(chosen)
        agrees = rerun.agrees if definition.options.compare else None
        found = Replay(agrees, rerun.is_same, rerun.none_is_answer)
        with open_cases(definition.name, file, encoding, start) as records:
            settings.update(store="off")
            for where, record in records:
                # A learned call has the learner's answer in the log, and not the rule's.
                if isinstance(record, BadRow) or record.get("reason") != "learned":
                    _replay_one(found, rerun, where, record)
    if not found.records:
        raise Problem(
            f"There is no record of {definition.name!r} to replay. Try an earlier --since."
        )
    score = found.score
    if as_json:
        terminal.print_json({"decision": definition.name, "score": score, **_as_json(found)})
    else:
        _show(definition.name, found)
    require_score(score, minimum)
    if found.failed and minimum is None:
        raise typer.Exit(1)


def require_score(score: float | None, minimum: float | None) -> None:
    """For `--fail-under`."""
    if minimum is not None and (score is None or score < minimum):
        reached = "no record has a known answer" if score is None else f"the score is {score:.2%}"
        terminal.print_error(f"Failed: {percent(minimum)} is wanted, and {reached}.")
        raise typer.Exit(1)


def _load_without_logging(decision: str) -> BaseDecision[..., Any]:
    """Import the decision with the log off: its module may make calls, or name the store."""
    settings.update(store="off")
    loaded = target.load(decision)
    if settings.current().store is None:
        settings.update(store=None)
    return loaded


def _replay_one(found: Replay, rerun: Rerun, where: str, record: Logged | BadRow) -> None:
    try:
        if isinstance(record, BadRow):
            raise Problem(record.why)
        found.add(record, rerun.answer(record["input"]))
    except Problem as problem:
        found.add_failure()
        if found.failed <= _MAX_SHOWN:
            terminal.print_error(f"{where}: {problem}")


def _as_json(found: Replay) -> dict[str, Any]:
    return {
        **{key: getattr(found, key) for key in ("records", "failed", "changed")},
        "sure": {"before": found.sure_before, "after": found.sure_after},
        "agreement": {judge: asdict(found.judges[judge]) for judge in _JUDGES}
        | {"best": asdict(found.best), "best_when_sure": asdict(found.best_when_sure)},
        "rules": [
            {"rule": rule, "trust": trust, **asdict(figures)}
            for (rule, trust), figures in sorted(found.rules.items())
        ],
        "changes": [
            asdict(change) | {"before": change.before._asdict(), "after": change.after._asdict()}
            for change in found.changes
        ],
    }


def _show(name: str, found: Replay) -> None:
    if found.changes:
        _show_changes(found)
    _show_rules(found)
    shown = terminal.table("Agrees with", "Records", "Before", "After", "Gained", "Lost")
    for judge, words in _JUDGES.items():
        if judge in found.judges:
            shown.add_row(words, *_cells(found.judges[judge]))
    if found.best.records:
        shown.add_row("the best known answer", *_cells(found.best), style="bold")
        if found.best_when_sure.records:
            shown.add_row("the same, where now sure", *_cells(found.best_when_sure), style="bold")
        terminal.console().print(terminal.with_figures(shown, 1))
    effects = Counter(change.effect for change in found.changes)
    terminal.say(
        f"{name}: {found.changed:,} of {counted(found.records, 'answer')} changed. Better: "
        f"{effects['fixed']:,}. Worse: {effects['broken']:,}. Sure rulings: "
        f"{found.sure_before:,} before, {found.sure_after:,} now."
    )
    if found.failed:
        terminal.say(
            f"{counted(found.failed, 'record')} could not be replayed, and count as wrong."
        )


def _cells(agreement: Agreement) -> tuple[str, ...]:
    return (
        f"{agreement.records:,}",
        f"{agreement.before / agreement.records:.1%}",
        f"{agreement.after / agreement.records:.1%}",
        f"{agreement.fixed:,}",
        f"{agreement.broken:,}",
    )


def _show_rules(found: Replay) -> None:
    shown = terminal.table("Rule", "Trust", "Calls before", "After", "Differs from the model")
    # Rules that gained or lost calls come first, and then the busiest.
    rules = sorted(found.rules.items(), key=lambda r: (r[1].before == r[1].after, -r[1].after))
    for (rule, trust), one in rules[:_MAX_SHOWN]:
        differs = f"{one.differed / one.compared:.1%} of {one.compared:,}" if one.compared else "–"
        shown.add_row(brief(rule), brief(trust), f"{one.before:,}", f"{one.after:,}", differs)
    terminal.console().print(terminal.with_figures(shown, 2))


def _show_changes(found: Replay) -> None:
    def ruling(answer: Answer) -> str:
        return f"{brief(answer.value, 60)} ({brief(answer.rule)}, {brief(answer.trust)})"

    worst_first = sorted(found.changes, key=lambda change: change.effect)
    for change in worst_first[:_MAX_SHOWN]:
        terminal.say(f"{change.effect.capitalize()}: {brief(change.input)}")
        known = ""
        if change.judge == "model" or (change.judge == "people" and change.expected is not None):
            known = f"; {_JUDGES[change.judge]}'s answer is {brief(change.expected, 60)}"
        line = f"  {ruling(change.before)} -> {ruling(change.after)}{known}"
        terminal.console().print(line, soft_wrap=True)
    if (more := len(worst_first) - _MAX_SHOWN) > 0:
        terminal.say(f"And {more:,} more, which --json has.")
