"""`demo`."""

import contextlib
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import progress

from eitherway import _apps
from eitherway._base import settings
from eitherway._base.extras import missing
from eitherway._base.notices import logger
from eitherway._base.problem import Problem
from eitherway._base.wording import WHY, duration
from eitherway._cli import store, terminal
from eitherway._cli.doctor import try_model
from eitherway._cli.terminal import AsJson
from eitherway._core.control import configure, flush
from eitherway._core.outcome import Outcome
from eitherway._models.model import as_list
from eitherway._store.prices import Price, set_price
from eitherway.testing import capture

_EMBEDDED = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
_DOWNLOAD_TIMEOUT = 3600


def demo(
    model: Annotated[str, typer.Option(help="provider:name, to try your own.")] = _EMBEDDED,
    home: Annotated[Path, typer.Option(help="The demo's data folder.")] = Path(".eitherway-demo"),
    as_json: AsJson = False,
) -> None:
    """Show a rule, a model, the cache, a fallback, a learner, a review and each app at work."""
    logger.setLevel(logging.ERROR)  # Each job prints its own fallback reason.
    console_command = _console_command(home)
    for variable in ("EITHERWAY_STORE", "EITHERWAY_MODE"):  # They are meant for the user's app.
        os.environ.pop(variable, None)
    os.environ["EITHERWAY_ENCODER"] = "none"  # Made-up messages need no second download.
    try:
        configure(model=model, home=home)
    except ValueError as error:
        raise Problem(str(error)) from None

    if model == _EMBEDDED:
        store.change(lambda sql: set_price(sql, model, Price(0, 0)))
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        _load_model(model)
        jobs = dict(_jobs())
        done = [_run(f"{n}/{len(jobs)}", *job) for n, job in enumerate(jobs.items(), 1)]
    if not flush():
        raise Problem(f"The records could not be stored in {home}. Choose another --home.")
    if as_json:
        return terminal.print_json({"model": model, "jobs": done, "console": console_command})
    print()
    terminal.say(missing("console", "The console") or "To see these records in the console:")
    return print(f"\n  {console_command}")


def _load_model(model: str) -> None:
    terminal.say(f"The model is {model}.")
    if model == _EMBEDDED:
        terminal.say(
            "It is real, tiny and often wrong, so it shows the mechanics and not the quality. The "
            "first run downloads 269 MB. --model names a better one."
        )
    with _spinner("Loading the model"):
        tried = [
            try_model(one, _DOWNLOAD_TIMEOUT if "local:" in model else 20) for one in as_list(model)
        ]
    if all(tried) and (failure := tried[-1]):
        terminal.say(f"The model gave no answer, so the rules will answer. {failure.detail}")


def _jobs() -> Iterator[tuple[str, Callable[[], str]]]:
    from eitherway._cli.demo import learning, triage  # Late: importing defines a decision.

    yield from triage.jobs().items()
    if fix := missing("learn", "The decision that learns"):
        terminal.say(fix)
    else:
        yield from learning.jobs().items()
    for _, loaded in _apps.load(lambda app: app.demo):
        if isinstance(loaded, _apps.Unusable):
            terminal.say(loaded.why)
        else:
            yield from loaded[1].items()


def _run(counter: str, title: str, job: Callable[[], str]) -> dict[str, Any]:
    console = terminal.console()
    console.print(f"\n{counter}  {terminal.escape_control(title)}", style="bold", soft_wrap=True)
    with _spinner("Working"), capture() as outcomes:
        result = job()
    console.print(f"     {terminal.escape_control(result)}", soft_wrap=True)
    for outcome in outcomes[-1:]:  # Earlier outcomes come from the job's setup.
        colour = "yellow" if outcome.fell_back else "green" if outcome.source == "rule" else "cyan"
        console.print(
            f"     {terminal.escape_control(_who_and_why(outcome))}", style=colour, soft_wrap=True
        )
        if outcome.reason in ("invalid", "rejected"):
            console.print(f"     {terminal.brief(outcome.detail)}", style="dim", soft_wrap=True)
    fields = ("id", "source", "reason", "rule", "detail", "elapsed")
    return {"job": title, "result": result} | {
        field: getattr(outcome, field) for outcome in outcomes[-1:] for field in fields
    }


def _who_and_why(outcome: Outcome[Any]) -> str:
    who = "the model" if outcome.source == "llm" else f"the rule {outcome.rule!r}"
    who = {"cached": "the cache", "learned": "the learner"}.get(outcome.reason, who)
    return f"By {who} in {duration(outcome.elapsed)}: {outcome.reason} ({WHY[outcome.reason]})."


@contextlib.contextmanager
def _spinner(what: str) -> Iterator[None]:
    columns = progress.SpinnerColumn(), what, progress.TimeElapsedColumn()
    with terminal.progress_bar(*columns) as bar:
        bar.add_task(what)
        yield


def _console_command(home: Path) -> str:
    """Build a console command that works in the user's shell with no virtualenv activated."""
    program = sys.argv[0]
    if Path(program).suffix == ".py":
        program = f"{shlex.quote(sys.executable)} -m eitherway"
    else:
        program = "eitherway" if shutil.which("eitherway") == program else shlex.quote(program)
    unset_store = " EITHERWAY_STORE=" if settings.variable("EITHERWAY_STORE") else ""
    return f"EITHERWAY_HOME={shlex.quote(str(home.absolute()))}{unset_store} {program} console"
