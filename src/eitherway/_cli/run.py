"""`run`: a decision over a file."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from eitherway._base import settings
from eitherway._base.labels import Mode
from eitherway._base.problem import Problem
from eitherway._cli import terminal
from eitherway._cli.batch import reading, results, running, target, values
from eitherway._cli.batch.reading import BadRow
from eitherway._cli.batch.tally import Tally
from eitherway._cli.options import Target
from eitherway._cli.terminal import AsJson
from eitherway._models.model import checked_model, model_name

_CONCURRENCY = 16
_FILE_PANEL = "How the file is written"


def run(
    decision: Target,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT", help="CSV or JSON Lines, with a column for each of the arguments."
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the results: .csv, .tsv or .jsonl.")
    ] = None,
    mode: Annotated[Mode | None, typer.Option(help="In place of the decision's.")] = None,
    model: Annotated[str | None, typer.Option(help="provider:name, likewise.")] = None,
    deadline: Annotated[float | None, typer.Option(help="Seconds a row, likewise.")] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, max=512, help="Rows at once.", show_default="16; 1 for local: models"),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Such as cp1251.", rich_help_panel=_FILE_PANEL)
    ] = None,
    decimal: Annotated[
        Literal[".", ","] | None,
        typer.Option(help="The decimal mark, if in doubt.", rich_help_panel=_FILE_PANEL),
    ] = None,
    date_format: Annotated[
        str | None, typer.Option(help="Such as %d/%m/%Y, if in doubt.", rich_help_panel=_FILE_PANEL)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a decision over every row of a file. Exits with 1 if any row was bad."""
    if output:
        results.check_output(output, file)
    # Whatever the user's own code prints must stay out of the result.
    with contextlib.redirect_stdout(sys.stderr):
        chosen = _configured(target.load(decision), mode, model, deadline)
        arguments = target.arguments_of(chosen)
        sheet = reading.read(file, arguments, encoding)
        rows = values.typed(sheet, arguments, values.Spelling(decimal, date_format))
        tally = Tally(chosen._planner.definition.name, keeps_results=output is None)
        names = [argument.name for argument in arguments]
        with (
            results.writing(output, names) if output else contextlib.nullcontext() as write,
            terminal.progress_bar() as bar,
        ):
            done = running.decide_all(chosen, arguments, rows, concurrency or _usual_pace(chosen))
            for row in bar.track(done, total=len(rows), description=tally.decision):
                tally.add(row)
                if isinstance(row, BadRow):
                    terminal.print_error(f"{file}, line {row.line}: {row.why}")
                elif write:
                    write(row)
    if as_json:
        terminal.print_json(tally.as_json(output))
    else:
        tally.show(output)
    raise typer.Exit(1 if tally.bad_rows else 0)


def _configured(decision: Any, mode: Mode | None, model: str | None, deadline: float | None) -> Any:
    """The decision as the options change it. A person is watching, so bad settings stop the run."""
    try:
        forced = settings.mode_in_environment()
        decision = decision.using(mode=mode, model=model, deadline=deadline)
        if (in_force := _model_of(decision)) is not None:
            checked_model(in_force)
    except ValueError as error:
        raise Problem(str(error)) from None
    if mode and forced and forced != mode:
        terminal.print_error(f"Note: EITHERWAY_MODE is {forced}, and that wins over --mode.")
    return decision


def _model_of(decision: Any) -> Any:
    return decision._planner.model(settings.current())


def _usual_pace(decision: Any) -> int:
    """The embedded model takes one row at a time, and the rest would time out in its queue."""
    model = _model_of(decision)
    return 1 if model and model_name(model).startswith("local:") else _CONCURRENCY
