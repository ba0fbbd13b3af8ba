"""`run`: a decision over a file."""

import contextlib
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Literal

import typer

from eitherway._base.problem import Problem
from eitherway._cli import options, terminal
from eitherway._cli.batch import cells, journal, results, target
from eitherway._cli.batch.backfill import Backfill, count_rows
from eitherway._cli.batch.reading import BadRow, Column, ParquetRows, Rows, open_rows
from eitherway._cli.batch.receipt import Ending, Receipt
from eitherway._cli.batch.summary import Summary
from eitherway._cli.terminal import AsJson, print_error
from eitherway._core import runtime
from eitherway._core.batch import map_in_order
from eitherway._core.control import flush
from eitherway._core.decision import arguments_of, definition_of, for_batch, model_name_of

_FILE_PANEL = "How the file is written"


def run(
    decision: options.Target,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="CSV, JSON Lines or Parquet, with a column for each argument; or an export.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the results: .csv, .tsv, .jsonl or .parquet."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy this column to the results. May be repeated."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an interrupted run to the same --output.")
    ] = False,
    fail_on_fallback: Annotated[
        bool,
        typer.Option("--fail-on-fallback", help="Exit with 1 if any row fell back or was paused."),
    ] = False,
    mode: options.OtherMode = None,
    model: options.OtherModel = None,
    deadline: options.Deadline = None,
    concurrency: options.Concurrency = None,
    max_wait: options.MaxWait = None,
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
    if resume and not output:
        raise Problem("--resume needs the --output of the run to go on with.")
    if output:
        results.check_output(output, file)
    kept = list(dict.fromkeys(keep or ()))
    receipt = output and Receipt(file, output, (decision, mode, model, kept))
    if (
        output
        and resume
        and not journal.is_interrupted(output)
        and (ending := receipt and receipt.read())
    ):
        print_error(f"{output} is finished, so nothing was asked. Drop --resume to make it again.")
        if as_json:
            terminal.print_json({"output": str(output), "calls": 0})
        raise _exit(ending, fail_on_fallback)
    with TemporaryFile("w+") if as_json and not output else contextlib.nullcontext() as spool:
        # Whatever the user's own code prints must stay out of the result.
        with contextlib.redirect_stdout(sys.stderr), contextlib.ExitStack() as stack:
            chosen = target.configured(target.load(decision), mode, model, deadline)
            name, arguments = definition_of(chosen).name, arguments_of(chosen)
            columns = [Column(a.name, a.required) for a in arguments.named] + [*map(Column, kept)]
            rows = stack.enter_context(open_rows(file, columns, encoding, records_of=name))
            total = count_rows(file, rows, kept)
            bind = cells.binder(rows, arguments, decimal, date_format)
            patient = stack.enter_context(for_batch(chosen, max_wait))
            answered = None
            if output:
                answered = stack.enter_context(journal.opened(output, name, resume=resume))
            backfill = Backfill(patient, arguments, bind, kept, answered)
            summary = Summary(name, output, spool, resumed=backfill.count_answered(file, rows))
            setup = f"{model_name_of(chosen) or 'no model'}, in {mode or 'its own'} mode"
            if others := answered and answered.add_setup(setup):
                print_error(f"Note: the answers so far are from {' and '.join(others)}.")
            threads = concurrency or target.default_concurrency(chosen)
            _decide_all(backfill, file, rows, total, threads, summary)
        if as_json:
            summary.print_json()
        else:
            summary.show()
    ending = Ending(len(summary.bad_rows), summary.fell_back + summary.paused)
    if receipt:
        receipt.write(ending)
    raise _exit(ending, fail_on_fallback)


def _exit(ending: Ending, fail_on_fallback: bool) -> typer.Exit:
    if has_failed := fail_on_fallback and ending.unanswered:
        print_error(f"Failed: {ending.unanswered:,} of the rows fell back or were paused.")
    return typer.Exit(1 if ending.bad_rows or has_failed else 0)


def _decide_all(
    backfill: Backfill, file: Path, rows: Rows, total: int, concurrency: int, summary: Summary
) -> None:
    names = [argument.name for argument in backfill.arguments.named]
    types = rows.types if isinstance(rows, ParquetRows) else {}
    layout = results.Layout(names, backfill.keep, types)
    partial = summary.output and results.partial_of(summary.output)
    with (
        results.writing(partial, layout) if partial else contextlib.nullcontext() as write,
        terminal.progress_bar() as bar,
        contextlib.closing(map_in_order(backfill.decide, rows, concurrency)) as done,
    ):
        for row in bar.track(done, total=total, description=summary.decision):
            summary.add(row)
            if isinstance(row, BadRow):
                print_error(f"{file}, line {row.line}: {row.why}")
            elif write:
                write(row)
    flush()
    summary.has_checks = runtime.active.background.submitted > 0
