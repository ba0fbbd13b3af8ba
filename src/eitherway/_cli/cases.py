"""What `replay` and `trial` share: their cases, how a change is shown, and `--fail-under`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import typer

from eitherway._base.wording import brief, percent
from eitherway._batch.cases import Case, read_export
from eitherway._batch.judge import JUDGES, Change
from eitherway._batch.reading import Source
from eitherway._cli import store, terminal
from eitherway._store.queries import Kind, Selection, read_records


@contextlib.contextmanager
def open_cases(
    name: str, file: Path | None, encoding: str | None, since: float | None, *kinds: Kind
) -> Iterator[Iterator[Case]]:
    """Stream the cases of an export, or else of the log. `kinds` narrow only the log's."""
    if file:
        source = Source(file, terminal.print_error, encoding)
        with contextlib.closing(read_export(source, name, since)) as cases:
            yield cases
        return
    store.require_records(name)
    selection = Selection(decision=name, since=since, kinds=kinds)
    with contextlib.closing(read_records(store.location(), selection)) as logged:
        yield (Case(f"Record {record['id']}", record) for record in logged)


def show_change(change: Change, old: str, new: str) -> None:
    terminal.say(f"{change.effect.capitalize()}: {brief(change.input)}")
    line, judgement = f"  {old} -> {new}", change.judgement
    if judgement.by not in ("served", "nothing"):
        known = "" if judgement.expected is None else f": {brief(judgement.expected, 60)}"
        line += f", going by {JUDGES[judgement.by]}{known}"
    terminal.console().print(line, soft_wrap=True)


def require_score(score: float | None, minimum: float | None, failed: int) -> None:
    """Exit with 1 if the score is under `--fail-under`, or with no such option if a case failed."""
    if minimum is not None and (score is None or score < minimum):
        reached = "no record has a known answer" if score is None else f"the score is {score:.2%}"
        terminal.print_error(f"Failed: {percent(minimum)} is wanted, and {reached}.")
        raise typer.Exit(1)
    if failed and minimum is None:
        raise typer.Exit(1)
