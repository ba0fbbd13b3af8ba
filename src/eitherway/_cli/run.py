"""`run`: a decision over a file."""

import contextlib
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Literal

import typer

from eitherway._base.problem import Problem
from eitherway._base.wording import counted
from eitherway._batch import cells, journal, results, target
from eitherway._batch.backfill import Backfill, survey
from eitherway._batch.reading import BadRow, Column, ParquetRows, Rows, open_rows
from eitherway._batch.receipt import Ending, Receipt
from eitherway._batch.setup import Setup
from eitherway._batch.unfinished import PaidAnswers, is_worth_retrying
from eitherway._cli import options, terminal
from eitherway._cli.run_summary import Summary
from eitherway._cli.terminal import AsJson, print_error
from eitherway._core import runtime
from eitherway._core.batch import map_in_order
from eitherway._core.control import flush
from eitherway._core.decision import arguments_of, definition_of, for_batch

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
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Tag each row's record with this column. Repeatable."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an unfinished run to the same --output.")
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
    """Run a decision over every row of a file. Exits with 1 if any row is bad or unfinished."""
    if resume and not output:
        raise Problem("--resume needs the --output of the run to go on with.")
    if output:
        results.check_output(output, file)
    kept, tagged = list(dict.fromkeys(keep or ())), list(dict.fromkeys(tag or ()))
    # Whatever the user's own code prints must stay out of the result.
    with contextlib.redirect_stdout(sys.stderr):
        chosen = target.configured(target.load(decision), mode, model, deadline)
    name, arguments = definition_of(chosen).name, arguments_of(chosen)
    setup = Setup.of(chosen, mode, tagged)
    receipt = output and Receipt(file, output, (decision, mode, model, kept, *tagged))
    can_be_finished = output and resume and not journal.is_unfinished(output)
    if can_be_finished and receipt and (ending := receipt.read()):
        if note := setup.note_on(Setup(*earlier) for earlier in ending.setups):
            print_error(note)
        print_error(f"{output} is finished, so nothing was asked. Drop --resume to make it again.")
        if as_json:
            terminal.print_json({"output": str(output), "calls": 0})
        raise _exit(ending, fail_on_fallback)
    with TemporaryFile("w+") if as_json and not output else contextlib.nullcontext() as spool:
        with contextlib.redirect_stdout(sys.stderr), contextlib.ExitStack() as stack:
            columns = [Column(a.name, a.required) for a in arguments.named]
            columns += map(Column, dict.fromkeys(kept + tagged))
            rows = stack.enter_context(open_rows(file, columns, encoding, records_of=name))
            total, has_tags = survey(file, rows, kept, tagged)
            names = [argument.name for argument in arguments.named]
            types = rows.types if isinstance(rows, ParquetRows) else {}
            layout = results.Layout(names, kept, types, has_tags)
            bind = cells.binder(rows, arguments, decimal, date_format)
            patient = stack.enter_context(for_batch(chosen, max_wait))
            saved = stack.enter_context(journal.opened(output, name)) if output else None
            paid = PaidAnswers(output, names, mode)
            backfill = Backfill(patient, arguments, bind, kept, tagged, saved, paid)
            resumed = backfill.begin(file, rows, setup, resume=resume)
            summary = Summary(name, output, spool, resumed=resumed)
            setups = saved.setups() if saved else []
            threads = concurrency or target.default_concurrency(chosen)
            _decide_all(backfill, file, rows, total, threads, layout, summary)
            # With no model at all, the rule's answers are all that was asked for.
            if not (summary.would_lose or any(other.model for other in setups)):
                del summary.unfinished["no_model"]
            if saved:
                _keep_results(saved, summary)
        if as_json:
            summary.print_json()
        else:
            summary.show()
    if summary.unfinished:
        _explain_unfinished(summary, output)
        raise typer.Exit(1)
    ending = Ending(len(summary.bad_rows), summary.fell_back + summary.paused, setups)
    if receipt and not summary.counts["rule", "no_model"]:  # A later run may have a model.
        receipt.write(ending)
    raise _exit(ending, fail_on_fallback)


def _exit(ending: Ending, fail_on_fallback: bool) -> typer.Exit:
    if has_failed := fail_on_fallback and ending.unanswered:
        print_error(f"Failed: {ending.unanswered:,} of the rows fell back or were paused.")
    return typer.Exit(1 if ending.bad_rows or has_failed else 0)


def _decide_all(
    backfill: Backfill,
    file: Path,
    rows: Rows,
    total: int,
    concurrency: int,
    layout: results.Layout,
    summary: Summary,
) -> None:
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
                continue
            summary.would_lose += (would_lose := backfill.paid.would_lose(row))
            if would_lose or is_worth_retrying(row.outcome):
                summary.unfinished[row.outcome["reason"]] += 1
            if write:
                write(row)
    flush()
    summary.has_checks = runtime.active.background.submitted > 0


def _keep_results(saved: journal.Journal, summary: Summary) -> None:
    if summary.would_lose:
        summary.output = saved.partial
    else:
        saved.publish()
    if not summary.unfinished:
        saved.delete()


def _explain_unfinished(summary: Summary, output: Path | None) -> None:
    why = ", ".join(f"{count:,} {reason}" for reason, count in summary.unfinished.most_common())
    how = (
        "Once that is mended, run the same command with --resume to ask just those."
        if output
        else "With -o FILE, a run can be resumed to ask just those."
    )
    rows = counted(summary.unfinished.total(), "row")
    print_error(f"Unfinished: the model's answer is missing for {rows} ({why}). {how}")
    if summary.would_lose:
        print_error(
            f"{output} is left as it was, since it has the model's answer for "
            f"{summary.would_lose:,} of them. To accept their fallbacks, move it away and resume."
        )
