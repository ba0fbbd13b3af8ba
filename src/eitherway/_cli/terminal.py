"""Terminal output. Text from users and models is escaped, so it cannot control the terminal."""

import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer
from rich import box, progress
from rich.console import Console
from rich.table import Table

from eitherway._base.secrets import scrub
from eitherway._base.wording import WHY, share
from eitherway._base.wording import brief as brief
from eitherway._base.wording import escape_control as escape_control
from eitherway.plugin import say_json

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]
print_json = say_json


def console(*, stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = 160 if piped else None  # Rich would wrap a piped table at 80 columns.
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(message: str) -> None:
    console().print(escape_control(message), soft_wrap=True)


def print_error(message: str) -> None:
    print(escape_control(scrub(message)), file=sys.stderr)


def table(*headers: str, title: str | None = None) -> Table:
    return Table(
        *headers,
        title=title and escape_control(title),
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
    )


def print_table(shown: Table, *, figures_from: int) -> None:
    """Print a table, with its columns of figures right-aligned."""
    for column in shown.columns[figures_from:]:
        column.justify = "right"
    console().print(shown)


def who_answered(title: str, answers: Iterable[dict[str, Any]]) -> Table:
    """Make a table of the calls by source and reason, from `summary.listed`."""
    answers = list(answers)
    total = sum(answer["calls"] for answer in answers)
    shown = table("Source", "Reason", "Calls", "Share", "Why", title=title)
    shown.columns[2].justify = shown.columns[3].justify = "right"
    for answer in answers:
        calls, reason = answer["calls"], answer["reason"]
        why = WHY.get(reason)  # A newer release may have logged the reason.
        shown.add_row(answer["source"], reason, f"{calls:,}", share(calls / total), why)
    return shown


def progress_bar(*columns: str | progress.ProgressColumn) -> progress.Progress:
    default_columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    return progress.Progress(
        *columns or default_columns,
        console=console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
