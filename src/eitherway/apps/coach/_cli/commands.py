"""Puts the commands together."""

import typer

from eitherway.apps.coach._cli import logs, plan, setup

commands = typer.Typer(
    no_args_is_help=True, help="Today's workout, from a formula and an LLM side by side."
)
commands.command("import")(logs.import_)
for command in (logs.export, plan.plan, setup.profile, setup.programme):
    commands.command()(command)
