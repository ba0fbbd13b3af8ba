"""`eitherway compose`."""

import typer

from eitherway.apps.compose._cli import corpus, generate, issues

commands = typer.Typer(no_args_is_help=True, help="Generative UI that retrieves first.")
for command in (generate.generate, corpus.search, corpus.harvest, issues.report, issues.issues):
    commands.command()(command)
commands.command("eval")(corpus.evaluate)


@commands.command()
def mcp() -> None:
    """Serve the tools over MCP, on stdin and stdout."""
    from eitherway.apps.compose._mcp import server

    server.run()
