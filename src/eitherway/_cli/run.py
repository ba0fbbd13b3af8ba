"""`run`: a decision over a file."""

import contextlib
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any, Literal

import typer

from eitherway._base import settings
from eitherway._base.labels import Mode
from eitherway._base.problem import Problem
from eitherway._cli import terminal
from eitherway._cli.batch import cells, results, target
from eitherway._cli.batch.reading import MAX_FILE_BYTES, BadRow, InputFile, Row
from eitherway._cli.batch.summary import Summary
from eitherway._cli.options import Target
from eitherway._cli.terminal import AsJson, print_error
from eitherway._core.arguments import Arguments
from eitherway._core.batch import map_in_order, wait_for
from eitherway._core.control import flush
from eitherway._core.decision import definition_of, models_of
from eitherway._files.text import open_text
from eitherway._models.model import checked_models, model_name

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
    mode: Annotated[Mode | None, typer.Option(help="In place of the decision's mode.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="provider:name, or several with commas, in place of the decision's."),
    ] = None,
    deadline: Annotated[float | None, typer.Option(help="Seconds allowed for each row.")] = None,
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
    with contextlib.ExitStack() as stack:
        # Whatever the user's own code prints must stay out of the result.
        with contextlib.redirect_stdout(sys.stderr):
            chosen = _configured(target.load(decision), mode, model, deadline)
            arguments = Arguments(chosen)
            text = stack.enter_context(
                open_text(file, encoding=encoding, max_bytes=MAX_FILE_BYTES, warn=print_error)
            )
            rows = InputFile(file, text, arguments.named)
            # Counting reads the whole file, so a bad byte stops the run before any model is paid.
            total = sum(1 for _ in rows)
            decide = partial(
                _decide, chosen, arguments, cells.binder(rows, arguments, decimal, date_format)
            )
            spool = stack.enter_context(TemporaryFile("w+")) if as_json and not output else None
            summary = Summary(definition_of(chosen).name, output, spool)
            names = [argument.name for argument in arguments.named]
            with (
                results.writing(output, names) if output else contextlib.nullcontext() as write,
                terminal.progress_bar() as bar,
            ):
                done = map_in_order(decide, rows, concurrency or _default_concurrency(chosen))
                for row in bar.track(done, total=total, description=summary.decision):
                    summary.add(row)
                    if isinstance(row, BadRow):
                        print_error(f"{file}, line {row.line}: {row.why}")
                    elif write:
                        write(row)
                flush()
        if as_json:
            summary.print_json()
        else:
            summary.show()
    raise typer.Exit(1 if summary.bad_rows else 0)


def _decide(
    decision: Any, arguments: Arguments, bind: cells.Binder, row: Row | BadRow
) -> results.Result | BadRow:
    if isinstance(row, BadRow):
        return row
    try:
        args, kwargs = bind(row.values)
    except Problem as problem:
        return BadRow(row.line, str(problem))
    try:
        inputs = arguments.visible(args, kwargs)
        outcome = wait_for(decision(*args, **kwargs))
    except (Exception, SystemExit) as error:
        return BadRow(row.line, f"The rule raised {type(error).__name__}: {error}")
    return results.result(row.line, inputs, outcome)


def _configured(decision: Any, mode: Mode | None, model: str | None, deadline: float | None) -> Any:
    """The decision as the options change it. A person is watching, so bad settings stop the run."""
    try:
        forced = settings.mode_in_environment()
        decision = decision.using(mode=mode, model=model, deadline=deadline)
        if in_force := models_of(decision):
            checked_models(in_force)
    except ValueError as error:
        raise Problem(str(error)) from None
    if mode and forced and forced != mode:
        print_error(f"Note: EITHERWAY_MODE is {forced}, and that wins over --mode.")
    return decision


def _default_concurrency(decision: Any) -> int:
    """The embedded model takes one row at a time, and the rest would time out in its queue."""
    names = map(model_name, models_of(decision))
    return 1 if any(name.startswith("local:") for name in names) else _CONCURRENCY
