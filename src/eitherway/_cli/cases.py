"""What `replay` and `trial` share: their cases, how a change is shown, and `--fail-under`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from eitherway._base.wording import brief, percent
from eitherway._batch.cases import Case, read_export
from eitherway._batch.judge import JUDGES, Effect, Judgement
from eitherway._cli import store, terminal
from eitherway._store.queries import Kind


@contextlib.contextmanager
def open_cases(
    name: str, file: Path | None, encoding: str | None, since: float | None, *kinds: Kind
) -> Iterator[Iterator[Case]]:
    """Stream the cases of an export, or else of the log. `kinds` narrow only the log's."""
    if file:
        with contextlib.closing(
            read_export(file, name, encoding, since, terminal.print_error)
        ) as cases:
            yield cases
        return
    store.require_records(name)
    with store.records(decision=name, since=since, kinds=kinds) as logged:
        yield (Case(f"Record {record['id']}", record) for record in logged)


def show_change(effect: Effect, given: Any, old: str, new: str, judgement: Judgement) -> None:
    terminal.say(f"{effect.capitalize()}: {brief(given)}")
    line = f"  {old} -> {new}"
    if judgement.by not in ("served", "nothing"):
        known = "" if judgement.expected is None else f": {brief(judgement.expected, 60)}"
        line += f", going by {JUDGES[judgement.by]}{known}"
    terminal.console().print(line, soft_wrap=True)


def require_score(score: float | None, minimum: float | None) -> None:
    """Exit with 1 if the score is under `--fail-under`."""
    if minimum is not None and (score is None or score < minimum):
        reached = "no record has a known answer" if score is None else f"the score is {score:.2%}"
        terminal.print_error(f"Failed: {percent(minimum)} is wanted, and {reached}.")
        raise typer.Exit(1)
