"""`label`: the right answers, from a file or one at a time."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from eitherway._base.problem import Problem
from eitherway._base.wording import counted
from eitherway._batch.labels import Report, store_label, store_labels
from eitherway._batch.reading import Source
from eitherway._cli import options, store, terminal
from eitherway._cli.terminal import AsJson, print_error
from eitherway._core.outcome import OUTCOME_ID
from eitherway._files.numbers import NumberColumn

_MAX_SHOWN = 20


def label(
    decision: options.OneName,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE|ID",
            help="CSV, Excel, JSON Lines or Parquet, with the columns id and label. Or one id.",
        ),
    ],
    value: Annotated[
        str | None, typer.Argument(help="After an id, its right answer.", show_default=False)
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="TAG", help="Find the calls by this tag and its column, not by id."),
    ] = None,
    column: Annotated[str, typer.Option(help="The column that has the labels.")] = "label",
    encoding: options.Encoding = None,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="The decimal mark, if in doubt.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store the answers that turned out to be right. Exits with 1 if any row did not go in."""
    store.require_records(decision)
    if value is not None:
        numbers = NumberColumn((), decimal=decimal)
        report = store_label(store.location(), decision, file, value, by, numbers)
        if report.unmatched:
            raise Problem(report.unmatched[0].why)
    elif OUTCOME_ID.fullmatch(file) and not Path(file).exists():
        raise Problem(f"Give the right answer after the id: eitherway label NAME {file} VALUE")
    else:
        source = Source(Path(file), print_error, encoding, decimal)
        report = store_labels(store.location(), decision, source, by, column)
    _show(report, file, by, as_json)
    raise typer.Exit(1 if report.unmatched or report.invalid else 0)


def _show(report: Report, file: str, by: str | None, as_json: bool) -> None:
    for rows in (report.invalid, report.unmatched):
        for row in rows[:_MAX_SHOWN]:
            print_error(f"{file}, line {row.line}: {row.why}")
        if (more := len(rows) - _MAX_SHOWN) > 0:
            print_error(f"And {more:,} more like those, which --json has.")
    if as_json:
        return terminal.print_json(asdict(report))
    terminal.say(f"Labelled {counted(report.labelled, 'call')} of {report.decision}.")
    left_out = {
        "match no call": len(report.unmatched),
        "are invalid": len(report.invalid),
        "have no label": report.blank,
    }
    for why, count in left_out.items():
        if count:
            terminal.say(f"Rows that {why}: {count:,}.")
    if report.unmatched and not report.labelled:
        terminal.say(
            f"A call has that tag if it was made with using(tags={{{by!r}: ...}})."
            if by
            else "An id is an outcome's. To match an id of your own, give its tag with --by."
        )
    return None
