"""The `eitherway` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from eitherway import _apps
from eitherway._base.problem import Problem
from eitherway._cli import (
    calibrate,
    console,
    controls,
    demo,
    doctor,
    estimate,
    importing,
    label,
    learn,
    records,
    removal,
    replay,
    review,
    run,
    serve,
    stats,
    trial,
)
from eitherway._cli.terminal import print_error

_COMMANDS: tuple[Callable[..., None], ...] = (
    demo.demo,
    estimate.estimate,
    importing.import_,
    serve.serve,
    run.run,
    console.console,
    records.log,
    stats.stats,
    records.export,
    review.review,
    label.label,
    trial.trial,
    calibrate.calibrate,
    replay.replay,
    learn.learn,
    controls.mode,
    controls.pause,
    controls.resume,
    controls.price,
    removal.prune,
    removal.forget,
    doctor.doctor,
)
_APPS_PANEL = "Apps"


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"eitherway {version('eitherway')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Decisions that both ordinary code and an LLM can make."""


def main() -> None:
    # The garbage collector would spend a fifth of a short command walking the imported modules.
    gc.freeze()
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal's encoding may lack a character.
        sys.stdout.reconfigure(errors="backslashreplace")
    execute(sys.argv[1:])


def execute(arguments: Sequence[str]) -> None:
    """Run one command line. Ends with `SystemExit`, unless its output was cut off."""
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    commands = {command.__name__.removesuffix("_"): command for command in _COMMANDS}
    for name, command in commands.items():
        app.command(name)(command)
    wanted = next(iter(arguments), None)
    if wanted not in ["--version", *commands]:
        _add_apps(app, wanted)
    try:
        app(arguments, prog_name="eitherway")
    except BrokenPipeError:  # `eitherway export | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Problem as problem:
        print_error(f"Error: {problem}")
        sys.exit(2)
    except OSError as error:
        print_error(
            f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}"
        )
        sys.exit(2)


def _add_apps(root: typer.Typer, wanted: str | None) -> None:
    """Add only the `wanted` app, since loading is slow, or every app if none has that name."""
    for name, loaded in _apps.load(lambda app: app.commands, wanted):
        if isinstance(loaded, _apps.Unusable):
            root.command(
                name,
                help="Cannot be used yet. Run it to see why.",
                add_help_option=False,
                context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
                rich_help_panel=_APPS_PANEL,
            )(_refusal(loaded.why))
        else:
            root.add_typer(loaded[1], name=name, rich_help_panel=_APPS_PANEL)


def _refusal(why: str) -> Callable[[], None]:
    def refuse() -> None:
        raise Problem(why)

    return refuse
