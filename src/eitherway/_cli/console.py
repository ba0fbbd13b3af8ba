"""`console`."""

from typing import Annotated

import typer

from eitherway._base import access
from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._cli import options, store
from eitherway._cli.terminal import AsJson
from eitherway._store import counts


def console(
    host: options.Host = "127.0.0.1",
    port: options.Port = 8340,
    token: Annotated[
        str | None, typer.Option(envvar="EITHERWAY_CONSOLE_TOKEN", help="Needed to sign in.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve the web console, which shows where the rule and the model differ."""
    if fix := missing("console", "The console"):
        raise Problem(fix)
    access.require_token(host, token, "EITHERWAY_CONSOLE_TOKEN", "it shows your users' input")
    store.read(counts.dropped, 0)  # Report an unusable store now, not on the first page.

    from eitherway._console import app, serving

    site = app.create_app(store.location(), token)
    serving.run(site, f"The console of {store.shown()}", host, port, as_json=as_json)
