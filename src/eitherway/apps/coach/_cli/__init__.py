"""`eitherway coach`."""

import typer

from eitherway.apps.coach._cli import brief, logs, plan, setup

commands = typer.Typer(
    no_args_is_help=True, help="Workouts and weekly briefs, from code and an LLM."
)
commands.command("import")(logs.import_)
for command in (
    logs.export,
    plan.plan,
    brief.brief,
    setup.profile,
    setup.link,
    setup.delete,
    setup.programme,
):
    commands.command()(command)
