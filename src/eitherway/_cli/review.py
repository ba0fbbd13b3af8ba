"""`review`: the calls that are most worth a label, as a file to fill in."""

import json
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eitherway._base.problem import Problem
from eitherway._base.wording import brief, counted
from eitherway._batch import results, review_file
from eitherway._batch.answers import listed_answers
from eitherway._cli import options, store, terminal
from eitherway._cli.terminal import AsJson
from eitherway._review.queue import MAX_CALLS, ReviewCall, to_review
from eitherway._store import deployments, feedback


def review(
    decision: options.OneName,
    count: Annotated[
        int, typer.Option("--count", "-n", min=1, max=MAX_CALLS, help="How many calls.")
    ] = 25,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .xlsx, .csv, .tsv, .jsonl or .parquet file."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Choose the calls whose labels would teach most. `label` reads the filled-in file back."""
    store.require_records(decision)
    if output:
        results.check_writable(output, review_file.SUFFIXES)
        _refuse_to_lose_labels(decision, output)
    calls = to_review(store.location(), decision, count)
    if output:
        codec = store.read(partial(deployments.codec, decision=decision), None)
        review_file.write(output, calls, [*map(json.loads, listed_answers(codec))])
    if as_json:
        terminal.print_json([*map(review_file.as_json, calls)])
    elif not calls:
        terminal.print_error(f"No call of {decision} is left to review.")
    elif output:
        terminal.say(f"Wrote {counted(len(calls), 'call')} to {output}. Fill in the labels, then:")
        terminal.say(f"  {_label_command(decision, output)}")
    elif sys.stdout.isatty():
        _show(decision, calls)
    else:
        review_file.write_csv(sys.stdout, calls)


def _refuse_to_lose_labels(decision: str, output: Path) -> None:
    if output.is_file() and (filled := review_file.labelled_ids(output)):
        stored = store.read(partial(feedback.labels_of, decision=decision), set())
        if unsaved := filled - stored:
            raise Problem(
                f"{output} has {counted(len(unsaved), 'label')} that the log lacks. Run "
                f"`{_label_command(decision, output)}` first, or choose another file."
            )


def _label_command(decision: str, *arguments: object) -> str:
    return shlex.join(["eitherway", "label", decision, *map(str, arguments)])


def _show(decision: str, calls: list[ReviewCall]) -> None:
    for call in calls:
        terminal.say(f"{call.id}  {brief(call.input, 500)}")
        others = ", ".join(brief(one, 60) for one in call.suggestions if one != call.value)
        terminal.say(f"  Served: {brief(call.value)}{f'. Or: {others}' if others else ''}")
    command = _label_command(decision, "ID", "VALUE")
    terminal.say(f"Answer one with `{command}`, or add -o review.xlsx to get a file.")
