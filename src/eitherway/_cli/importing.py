"""`import`."""

import contextlib
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._base.wording import counted
from eitherway._batch import chats, target
from eitherway._batch.importing import Importer, Report
from eitherway._batch.inputs import open_inputs
from eitherway._batch.reading import ChatRows, Source
from eitherway._cli import options, store, terminal
from eitherway._cli.removal import remove_all
from eitherway._cli.terminal import AsJson, print_error, say
from eitherway._core.decision import definition_of
from eitherway._core.fakes import dry_run
from eitherway._store import imports

_BAD_ROWS_SHOWN = 5


def import_(
    decision: options.Target,
    file: Annotated[
        Path | None,
        typer.Argument(help="Past calls: CSV, Excel, JSON Lines, Parquet or a chat log."),
    ] = None,
    answer: options.AnswerColumn = None,
    label: options.LabelColumn = None,
    tag: options.TagColumns = None,
    where: options.Where = None,
    remove: Annotated[
        bool,
        typer.Option("--remove", help="Remove what FILE brought, or with no FILE, all imports."),
    ] = False,
    encoding: options.Encoding = None,
    decimal: options.DecimalMark = None,
    date_format: options.DateFormat = None,
    as_json: AsJson = False,
) -> None:
    """Store a model's past answers as a learner's first examples. Exits with 1 if none fits."""
    with contextlib.redirect_stdout(sys.stderr):  # What the user's code prints is no result.
        chosen = target.load(decision)
    name, teacher = definition_of(chosen).name, definition_of(chosen).options.learn
    if remove:
        return _remove(name, file, as_json)
    if not file:
        raise Problem("Name the file of past answers, or give --remove.")
    if not teacher:
        raise Problem(f'{name!r} does not learn, so it has no use for examples. Add learn="both".')
    if teacher == "labels" and not label:
        raise Problem(f"{name!r} learns from labels alone. Name them with --label COLUMN.")
    location, conditions = store.location(), options.conditions(where)
    source = Source(file, print_error, encoding, decimal, date_format, True, conditions)
    columns = [*filter(None, [answer, label]), *conditions]
    with (
        contextlib.redirect_stdout(sys.stderr),
        dry_run("replay"),
        open_inputs(source, chosen, columns, [*dict.fromkeys(tag or ())]) as inputs,
        terminal.progress_bar() as bar,
    ):
        if not (answer or label or isinstance(inputs.rows, ChatRows)):
            raise Problem("Name the model's answers with --answer COLUMN.")
        is_chat = isinstance(inputs.rows, ChatRows)
        importer = Importer(chosen, inputs, answer or (chats.ANSWER if is_chat else None), label)
        importer.store(location, partial(bar.advance, bar.add_task(name, total=inputs.total)))
    report = importer.report
    for row in report.bad_rows[:_BAD_ROWS_SHOWN]:
        print_error(f"{file}, line {row.line}: {row.why}")
    if as_json:
        terminal.print_json(asdict(report))
    else:
        _show(report, teacher)
    raise typer.Exit(0 if report.added or report.already_there else 1)


def _show(report: Report, teacher: str) -> None:
    say(f"Imported {counted(report.added, 'past answer')} for {report.decision}.")
    left_out = {
        "imported before": report.already_there,
        "with no answer": report.blank,
        "that cannot be used": report.bad,
    }
    if reasons := [f"{count:,} {why}" for why, count in left_out.items() if count]:
        say(f"Rows left out: {', '.join(reasons)}.")
    if report.labelled:
        unused = ' They count only under learn="both".' if teacher == "model" else ""
        say(f"Rows with a label: {report.labelled:,}.{unused}")
    if report.added:
        say("The learner skips the model once a few hundred fresh calls have confirmed it.")


def _remove(decision: str, file: Path | None, as_json: bool) -> None:
    known = store.read(partial(imports.files, decision=decision), [])
    if file and file.name not in known:
        hint = suggest(file.name, known) if known else "It has no imports."
        raise Problem(f"{decision!r} has nothing from a file named {file.name}. {hint}")
    ids = store.read(lambda sql: imports.ids_from(sql, decision, file.name if file else None), [])
    remove_all(imports.remove, ids)
    if as_json:
        terminal.print_json({"decision": decision, "removed": len(ids)})
    else:
        say(f"Removed {counted(len(ids), 'imported answer')} of {decision}.")
