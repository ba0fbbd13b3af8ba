"""`run`: a decision over a file."""

import contextlib
import json
import shutil
import sys
import textwrap
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import IO, Annotated

import typer

from eitherway._base.problem import Problem
from eitherway._base.wording import brief, counted, dollars, duration
from eitherway._batch import journal, results, target
from eitherway._batch.backfill import Totals, open_backfill
from eitherway._batch.inputs import open_inputs
from eitherway._batch.reading import BadRow, Source
from eitherway._batch.results import Result
from eitherway._batch.resume import Ending, Receipt, Setup
from eitherway._cli import options, terminal
from eitherway._cli.terminal import AsJson, print_error
from eitherway._core.decision import definition_of
from eitherway._reports.summary import listed

_ROWS_SHOWN = 20


def run(
    decision: options.Target,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="CSV, Excel, JSON Lines or Parquet with a column for each argument; or an export.",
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
    tag: options.TagColumns = None,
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
    encoding: options.Encoding = None,
    decimal: options.DecimalMark = None,
    date_format: options.DateFormat = None,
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
        chosen = target.configured(target.load(decision), mode, model, deadline, print_error)
    setup = Setup.of(chosen, mode, tagged)
    receipt = output and Receipt(file, output, (decision, mode, model, kept, *tagged))
    can_be_finished = output and resume and not journal.is_unfinished(output)
    if can_be_finished and receipt and (ending := receipt.read()):
        setup.warn_of_changes(ending.setups, print_error)
        print_error(f"{output} is finished, so nothing was asked. Drop --resume to make it again.")
        if as_json:
            terminal.print_json({"output": str(output), "calls": 0})
        raise _exit(ending, fail_on_fallback)
    source = Source(file, print_error, encoding, decimal, date_format)
    # The results wait in a file for the summary that heads them, so that memory stays bounded.
    with TemporaryFile("w+") if as_json and not output else contextlib.nullcontext() as spool:
        with (
            contextlib.redirect_stdout(sys.stderr),
            open_inputs(source, chosen, kept, tagged) as inputs,
            open_backfill(chosen, inputs, output, setup, resume=resume, max_wait=max_wait) as job,
            terminal.progress_bar() as bar,
        ):
            summary = Summary(definition_of(chosen).name, totals := job.totals, spool)
            advance = partial(bar.advance, bar.add_task(summary.decision, total=inputs.total))
            concurrency = concurrency or target.default_concurrency(chosen)
            with contextlib.closing(job.run(concurrency, advance)) as rows:
                for row in rows:
                    if isinstance(row, BadRow):
                        print_error(f"{file}, line {row.line}: {row.why}")
                    else:
                        summary.add(row)
        if as_json:
            summary.print_json()
        else:
            summary.show()
    if totals.unfinished:
        _explain_unfinished(totals, output)
        raise typer.Exit(1)
    if receipt and not totals.counts["rule", "no_model"]:  # A later run may have a model.
        receipt.write(totals.ending)
    raise _exit(totals.ending, fail_on_fallback)


def _exit(ending: Ending, fail_on_fallback: bool) -> typer.Exit:
    if has_failed := fail_on_fallback and ending.unanswered:
        print_error(f"Failed: {ending.unanswered:,} of the rows fell back or were paused.")
    return typer.Exit(1 if ending.bad_rows or has_failed else 0)


def _explain_unfinished(totals: Totals, output: Path | None) -> None:
    why = ", ".join(f"{count:,} {reason}" for reason, count in totals.unfinished.most_common())
    how = (
        "Once that is mended, run the same command with --resume to ask just those."
        if output
        else "With -o FILE, a run can be resumed to ask just those."
    )
    rows = counted(totals.unfinished.total(), "row")
    print_error(f"Unfinished: the model's answer is missing for {rows} ({why}). {how}")
    if totals.would_lose:
        print_error(
            f"{output} is left as it was, since it has the model's answer for "
            f"{totals.would_lose:,} of them. To accept their fallbacks, move it away and resume."
        )


@dataclass
class Summary:
    decision: str
    totals: Totals
    spool: IO[str] | None
    """A temporary file that holds the results until `print_json` prints them."""
    first_results: list[Result] = field(default_factory=list)
    started: float = field(default_factory=monotonic)

    def add(self, row: Result) -> None:
        totals = self.totals
        if self.spool:
            self.spool.write(",\n" if totals.counts.total() > 1 else "\n")
            self.spool.write(textwrap.indent(json.dumps(row.as_json(), indent=2), "    "))
        if not totals.output and len(self.first_results) < _ROWS_SHOWN:
            self.first_results.append(row)

    def print_json(self) -> None:
        totals = self.totals
        fields = {
            "decision": self.decision,
            "calls": totals.counts.total(),
            "answers": listed(totals.counts),
            "fell_back": totals.fell_back,
            "resumed": totals.resumed,
            "unfinished": totals.unfinished.total(),
            "cost": totals.known_cost,
            "calls_with_unknown_cost": totals.unpriced,
            "bad_rows": [asdict(row) for row in totals.bad_rows],
            "elapsed": monotonic() - self.started,
        }
        if not self.spool:
            terminal.print_json(fields | {"output": str(totals.output)})
            return
        print(json.dumps(fields, indent=2).removesuffix("\n}"), end=',\n  "results": [')
        self.spool.seek(0)
        shutil.copyfileobj(self.spool, sys.stdout)
        print("\n  ]\n}")

    def show(self) -> None:
        totals = self.totals
        if self.first_results:
            shown = terminal.table("Line", "Input", "Answer", "Source", "Reason")
            for row in self.first_results:
                cells = brief(row.input, 60), brief(row.outcome["value"], 60)
                shown.add_row(str(row.line), *cells, row.outcome["source"], row.outcome["reason"])
            terminal.console().print(shown)
        if not totals.output and (more := totals.counts.total() - _ROWS_SHOWN) > 0:
            terminal.say(f"And {more:,} more. -o FILE keeps them all.")
            print()
        took = duration(monotonic() - self.started)
        title = f"{self.decision}: {counted(totals.counts.total(), 'row')} in {took}"
        if totals.fell_back:
            title += f", of which {totals.fell_back:,} fell back"
        if totals.paused:
            title += f". Under a pause, {totals.paused:,} did not ask the model"
        terminal.console().print(terminal.who_answered(title, listed(totals.counts)))
        for reason, detail in totals.first_details.items():
            terminal.say(f"First {reason}, {brief(detail, 240)}")
        if totals.resumed:
            terminal.say(f"Answered by an earlier run, and not asked again: {totals.resumed:,}.")
        terminal.say(self._cost_in_words())
        if totals.bad_rows:
            terminal.say(f"Bad rows, reported above and skipped: {len(totals.bad_rows):,}.")
        if totals.output:
            terminal.say(f"The results are in {totals.output}.")

    def _cost_in_words(self) -> str:
        totals = self.totals
        words = f"Cost: {dollars(totals.known_cost)}"
        if totals.cost and totals.unpriced:
            words += f", and unknown for {counted(totals.unpriced, 'row')}"
        checks = (
            " `eitherway stats` adds that of shadow calls and audits." if totals.has_checks else ""
        )
        return f"{words}.{checks}"
