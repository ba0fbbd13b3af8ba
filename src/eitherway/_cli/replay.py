"""`replay`: logged inputs through an edited rule."""

import contextlib
import sys
from collections import Counter
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway._base.problem import Problem
from eitherway._base.wording import brief, counted
from eitherway._batch import target
from eitherway._batch.replay import GROUPS, Agreement, Answer, Replay, replay_cases
from eitherway._cli import terminal
from eitherway._cli.cases import open_cases, require_score, show_change
from eitherway._cli.options import Encoding, FailUnder, Since, Target, moment, share
from eitherway._cli.terminal import AsJson
from eitherway._core.decision import definition_of
from eitherway._core.fakes import dry_run

_MAX_SHOWN = 15
_GROUP_NAMES = {"people": "people", "model": "the model", "old": "the old rule"}
_AGREEMENT_FIELDS = ("records", "before", "after", "fixed", "broken")
# The worst first, each with its name in `--json`.
_EFFECTS = {"worse": "broken", "changed": "changed", "better": "fixed"}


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
    # The module may make calls as it is imported, and what it prints must stay out of the result.
    with dry_run("replay"), contextlib.redirect_stdout(sys.stderr):
        name = definition_of(chosen := target.load(decision)).name
        with open_cases(name, file, encoding, start) as cases:
            found = replay_cases(chosen, cases, terminal.print_error)
    if not found.cases:
        raise Problem(f"There is no record of {name!r} to replay. Try an earlier --since.")
    if as_json:
        terminal.print_json({"decision": name, **_as_json(found)})
    else:
        _show(name, found)
    require_score(found.score, minimum, found.failed)


def _as_json(found: Replay) -> dict[str, Any]:
    agreements = {group: found.groups[group] for group in _GROUP_NAMES}
    agreements |= {"best": found.best, "best_when_sure": found.best_when_sure}
    return {
        "score": found.score,
        "records": found.cases,
        "failed": found.failed,
        "changed": found.changed,
        "sure": {"before": found.sure_before, "after": found.sure_after},
        "agreement": {
            group: dict(zip(_AGREEMENT_FIELDS, astuple(one), strict=True))
            for group, one in agreements.items()
        },
        "rules": [
            {"rule": rule, "trust": trust, **asdict(figures)}
            for (rule, trust), figures in sorted(found.rules.items())
        ],
        "changes": [
            one.as_json() | {"effect": _EFFECTS[one.effect], "judge": GROUPS.get(one.judgement.by)}
            for one in found.changes
        ],
    }


def _show(name: str, found: Replay) -> None:
    _show_changes(found)
    _show_rules(found)
    shown = terminal.table("Agrees with", "Records", "Before", "After", "Gained", "Lost")
    for group, words in _GROUP_NAMES.items():
        if group in found.groups:
            shown.add_row(words, *_cells(found.groups[group]))
    if found.best.records:
        shown.add_row("the best known answer", *_cells(found.best), style="bold")
        if found.best_when_sure.records:
            shown.add_row("the same, where now sure", *_cells(found.best_when_sure), style="bold")
        terminal.print_table(shown, figures_from=1)
    effects = Counter(change.effect for change in found.changes)
    terminal.say(
        f"{name}: {found.changed:,} of {counted(found.cases, 'answer')} changed. Better: "
        f"{effects['better']:,}. Worse: {effects['worse']:,}. Sure rulings: "
        f"{found.sure_before:,} before, {found.sure_after:,} now."
    )
    if found.failed:
        terminal.say(f"{counted(found.failed, 'record')} could not be run, and count as wrong.")


def _cells(one: Agreement) -> tuple[str, ...]:
    shares = (f"{right / one.records:.1%}" for right in (one.before, one.after))
    return f"{one.records:,}", *shares, f"{one.gained:,}", f"{one.lost:,}"


def _show_rules(found: Replay) -> None:
    shown = terminal.table("Rule", "Trust", "Calls before", "After", "Differs from the model")
    # Rules that gained or lost calls come first, and then the busiest.
    rules = sorted(found.rules.items(), key=lambda r: (r[1].before == r[1].after, -r[1].after))
    for (rule, trust), one in rules[:_MAX_SHOWN]:
        differs = f"{one.differed / one.compared:.1%} of {one.compared:,}" if one.compared else "–"
        shown.add_row(brief(rule), brief(trust), f"{one.before:,}", f"{one.after:,}", differs)
    terminal.print_table(shown, figures_from=2)


def _show_changes(found: Replay) -> None:
    def ruling(answer: Answer) -> str:
        return f"{brief(answer.value, 60)} ({brief(answer.rule)}, {brief(answer.trust)})"

    worst_first = sorted(found.changes, key=lambda change: [*_EFFECTS].index(change.effect))
    for one in worst_first[:_MAX_SHOWN]:
        show_change(one, ruling(one.before), ruling(one.after))
    if (more := len(worst_first) - _MAX_SHOWN) > 0:
        terminal.say(f"And {more:,} more, which --json has.")
