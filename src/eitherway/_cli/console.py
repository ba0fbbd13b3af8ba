"""`console`."""

import ipaddress
import json
import socket
from typing import Annotated

import typer

from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._cli import store, terminal
from eitherway._cli.terminal import AsJson
from eitherway._store import counts

_MIN_TOKEN_LENGTH = 16


def console(
    host: Annotated[str, typer.Option(help="Needs a token unless loopback.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8340,
    token: Annotated[
        str | None, typer.Option(envvar="EITHERWAY_CONSOLE_TOKEN", help="Needed to sign in.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve the web console, which shows where the rule and the model differ."""
    if fix := missing("console", "The console"):
        raise Problem(fix)
    if (token or not _is_loopback(host)) and len(token or "") < _MIN_TOKEN_LENGTH:
        raise Problem(
            f"The console on {host} needs a token of at least {_MIN_TOKEN_LENGTH} characters, "
            "since it shows your users' input. Set EITHERWAY_CONSOLE_TOKEN, for example to the "
            "output of `openssl rand -hex 16`."
        )
    store.read(counts.dropped, 0)  # Report an unusable store now, not on the first page.

    import uvicorn

    from eitherway._console.app import create_app

    app = create_app(store.location(), token)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise Problem(
            f"{host}:{port} cannot be served: {error.strerror}. Try another --port."
        ) from None
    with listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if as_json:
            print(json.dumps({"url": url}), flush=True)
        else:
            terminal.say(f"The console of {store.shown()} is at {url} until you press Ctrl-C.")
        config = uvicorn.Config(app, log_level="warning", server_header=False, ws="none")
        uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
