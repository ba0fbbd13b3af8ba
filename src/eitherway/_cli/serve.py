"""`serve`."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from eitherway._base import access
from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._batch import target
from eitherway._cli import options
from eitherway._cli.terminal import AsJson, print_error, say
from eitherway._core.decision import BaseDecision, definition_of, model_name_of

_TOKEN_VARIABLE = "EITHERWAY_SERVE_TOKEN"
_MAX_BODY = 2**20
_SHUTDOWN_MARGIN_SECONDS = 5


def serve(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE.py", help="Its decisions, or with FILE.py:NAME, just one."),
    ],
    host: options.Host = "127.0.0.1",
    port: options.Port = 8350,
    workers: Annotated[
        int, typer.Option(min=1, max=256, help="Processes, such as one a core.")
    ] = 1,
    max_body: Annotated[int, typer.Option(min=1, help="The largest body, in bytes.")] = _MAX_BODY,
    as_json: AsJson = False,
) -> None:
    """Serve a file's decisions over HTTP. EITHERWAY_SERVE_TOKEN is needed beyond loopback."""
    if fix := missing("serve", "`eitherway serve`"):
        raise Problem(fix)
    token = os.environ.get(_TOKEN_VARIABLE, "").strip()
    access.require_token(host, token, _TOKEN_VARIABLE, "every call can spend your money")
    with contextlib.redirect_stdout(sys.stderr):  # What the user's code prints is no result.
        found = target.load_all(file)
    decisions = [*_servable(found)]
    if not decisions:
        raise Problem(f"No decision of {file} can be served.")
    names = [definition_of(decision).name for decision in decisions]

    import uvicorn

    from eitherway._service import app, prometheus

    with contextlib.ExitStack() as stack:
        listener, url = stack.enter_context(access.listening(host, port))
        served: Any = f"{app.__name__}:{app.from_environment.__name__}"
        if workers == 1:
            served = app.create_app(decisions, token, max_body)
        else:
            os.environ[app.OPTIONS_VARIABLE] = json.dumps([file, names, token, max_body])
            os.environ[prometheus.FOLDER_VARIABLE] = stack.enter_context(_folder_for_metrics())
        if as_json:
            print(json.dumps({"url": url, "decisions": names}), flush=True)
        else:
            for name in names:
                say(f"POST {url}/decisions/{name}")
            say(f"The schema is at {url}/openapi.json. Ctrl-C stops it.")
        longest = max(definition_of(decision).options.deadline for decision in decisions)
        uvicorn.run(
            served,
            factory=workers > 1,
            fd=listener.fileno(),
            workers=workers,
            lifespan="on",
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            # Without a limit, a client that never ends its request would keep the log unwritten.
            timeout_graceful_shutdown=int(min(longest, 3600)) + _SHUTDOWN_MARGIN_SECONDS,
        )


def _servable(decisions: list[BaseDecision[..., Any]]) -> Iterator[BaseDecision[..., Any]]:
    from eitherway._service.bodies import bodies_of

    for decision in decisions:
        definition = definition_of(target.configured(decision, None, None, None, print_error))
        try:
            bodies_of(decision)
        except Problem as problem:
            print_error(f"Note: {definition.name} is not served. {problem}")
            continue
        if not (model_name_of(decision) or definition.options.llm):
            print_error(f"Note: {definition.name} has no model to ask. Set EITHERWAY_MODEL.")
        yield decision


def _folder_for_metrics() -> tempfile.TemporaryDirectory[str]:
    try:
        return tempfile.TemporaryDirectory(prefix="eitherway-metrics-")
    except OSError:
        raise Problem(
            "Several workers share their metrics through a temporary folder, and none can be "
            "written. Set TMPDIR, such as to /dev/shm, or run one worker."
        ) from None
