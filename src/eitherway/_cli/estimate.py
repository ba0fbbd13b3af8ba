"""`estimate`."""

import shlex
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._base.settings import DEFAULT_ENCODER
from eitherway._base.wording import brief, percent, printable, share
from eitherway._batch.reading import Source
from eitherway._cli import options, terminal
from eitherway._cli.terminal import AsJson, print_error, say

if TYPE_CHECKING:
    from eitherway._batch.estimate.report import Estimate

_ANSWERS_SHOWN = 10


def estimate(
    file: Annotated[
        Path, typer.Argument(help="Past calls: CSV, Excel, JSON Lines, Parquet or a chat log.")
    ],
    answer: options.AnswerColumn = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--input",
            metavar="COLUMN",
            help="What the model was told. Repeatable.",
            show_default="every column that looks like an input",
        ),
    ] = None,
    label: options.LabelColumn = None,
    where: options.Where = None,
    model: Annotated[
        str | None, typer.Option(help="Go by this model's price, and not by the file's costs.")
    ] = None,
    calls_per_day: Annotated[
        float | None, typer.Option(min=1, max=1e12, show_default="from the file's timestamps")
    ] = None,
    max_disagreement: options.MaxDisagreement = "5%",
    max_missed: options.MaxMissed = None,
    html: Annotated[Path | None, typer.Option(help="Also write a page with the charts.")] = None,
    code: Annotated[
        Path | None, typer.Option(metavar="FILE.py", help="Also write the decision to start with.")
    ] = None,
    encoder: options.EncoderName = DEFAULT_ENCODER,
    encoding: options.Encoding = None,
    decimal: options.DecimalMark = None,
    date_format: options.DateFormat = None,
    as_json: AsJson = False,
) -> None:
    """Say what learning would save, from a file of a model's past answers. It asks no model."""
    if fix := missing("learn", "`eitherway estimate`"):
        raise Problem(fix)
    from eitherway._batch.estimate import page, report, sample, savings
    from eitherway._learning.likeness.encoder import load as load_encoder

    # All that can be wrong with the options is found before the minute's work.
    limit = options.share("--max-disagreement", max_disagreement)
    (limits := partial(options.limits, limit, max_missed or []))([])
    _check_outputs(html, code)
    savings.require_price(model)
    conditions, named = options.conditions(where), [*filter(None, [label, *(inputs or ())])]
    source = Source(file, print_error, encoding, decimal, date_format, True, conditions, None)
    with terminal.progress_bar() as bar:
        drawn = sample.draw(source, answer, named, bar.track)
        if embedder := load_encoder(encoder, beside=Path(), threads=1):
            embedder.remember_all()
        choices = report.Choices(inputs or (), label, limits, model, calls_per_day)
        found = report.estimate(drawn, source, choices, embedder, bar.track)
    if html:
        html.write_text(page.render(found, file.name), encoding="utf-8")
    if code and found.code:
        code.write_text(found.code, encoding="utf-8")
    if as_json:
        return terminal.print_json(asdict(found))
    _show(found)
    if html:
        say(f"The page is {html}.")
    if found.code and (found.pays or code):
        given = [("--answer", answer), *(("--where", one) for one in where or ())]
        _show_next_steps(found.code, code, [str(file), *(p for g in given if g[1] for p in g)])
    return None


def _check_outputs(html: Path | None, code: Path | None) -> None:
    for option, output, suffixes in (
        ("--html", html, (".html", ".htm")),
        ("--code", code, (".py",)),
    ):
        if output and (output.suffix.lower() not in suffixes or not output.parent.is_dir()):
            raise Problem(f"{option} must end in {suffixes[0]}, and be in a folder that exists.")
    if code and code.exists():
        raise Problem(f"{code} exists, and may hold your own work. Choose another file for --code.")


def _show(found: "Estimate") -> None:
    from eitherway._batch.estimate import wording

    terminal.console().print(printable(wording.verdict(found)), style="bold", soft_wrap=True)
    for sentence in wording.findings(found):
        say(sentence)
    print()
    if found.skipped:
        points = found.growth[1::2]
        growth = terminal.table("After calls", *(f"{point['calls']:,}" for point in points))
        growth.add_row("Skipped", *(f"{point['skipped']:.0%}" for point in points))
        terminal.print_table(growth, figures_from=1)
        answers = terminal.table("Answer", "Taken for", "Calls", "Missed", "May miss")
        for one in found.answers[:_ANSWERS_SHOWN]:
            figures = f"{one.calls:,}", share(one.missed), percent(one.max_missed)
            answers.add_row(brief(one.answer, 60), wording.confusions(one), *figures)
        terminal.print_table(answers, figures_from=2)
        if (more := len(found.answers) - _ANSWERS_SHOWN) > 0:
            say(f"The other {more:,} answers are missed less. --html and --json have them all.")
    for sentence in wording.method(found):
        say(sentence)


def _show_next_steps(text: str, code: Path | None, arguments: list[str | None]) -> None:
    from eitherway._batch.estimate.starter import NAME

    file = str(code or "decisions.py")
    if code:
        print(f"\nThe decision is in {printable(file)}. Put in your prompt, and then run:\n")
    else:
        print(
            f"\nTo start, save this as {file}, or let --code {file} do that:\n\n{text}\nThen run:\n"
        )
    for command in (["import", f"{file}:{NAME}", *filter(None, arguments)], ["serve", file]):
        print(f"  {printable(shlex.join(['eitherway', *command]))}")
