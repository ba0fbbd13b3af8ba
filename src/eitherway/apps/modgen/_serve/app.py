"""Builds a module's site. `plugin.serve` adds the sign-in and the checks of origin."""

import contextlib
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from eitherway.apps.modgen._database import database_errors, make_engine, parse_url
from eitherway.apps.modgen._module import FORMATS, Module
from eitherway.apps.modgen._serve.rows import Rows
from eitherway.apps.modgen._serve.screens import Screens
from eitherway.apps.modgen._serve.tables import create_missing
from eitherway.plugin import Problem

_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
}


def create_app(folder: Path, database: str | None, *, read_only: bool = False) -> FastAPI:
    module = _read(folder / "module.json")
    address = parse_url(database) if database else _own_database(folder / "module.db")
    if (
        database
        and address.get_backend_name() == "sqlite"
        and not Path(address.database or "").is_file()
    ):
        raise Problem(
            f"There is no database at {Path(address.database or '').resolve()}. Correct the path: "
            "an absolute one has four slashes after sqlite:. For a new database, leave --database "
            "out, or create an empty file there."
        )
    engine = make_engine(address)
    if engine.dialect.name == "sqlite":
        _on_connecting(engine, "PRAGMA foreign_keys = ON")
    if read_only:
        _on_connecting(engine, _READ_ONLY[engine.dialect.name])
    with database_errors(address):
        if not read_only:
            create_missing(module, engine)
        tables = {entity.name: Rows(entity, engine) for entity in module.entities}
    engine.dispose()  # An app that is never served must hold no connection.
    screens = Screens(module.label, tables, engine, read_only=read_only)
    app = FastAPI(openapi_url=None)
    first = f"/module/{next(iter(screens.entities))}/list"
    for home in ("/", "/module/"):
        app.add_api_route(home, lambda: RedirectResponse(first))
    screens.mount_to(app)
    app.middleware("http")(_with_headers)
    return app


def _on_connecting(engine: sa.Engine, statement: str) -> None:
    @sa.event.listens_for(engine, "connect")
    def run(connection: Any, _: object) -> None:
        connection.cursor().execute(statement)
        connection.commit()


def _own_database(file: Path) -> sa.URL:
    """Only its owner may read it. SQLite gives its journal the same mode."""
    with contextlib.suppress(OSError):  # If it cannot be used at all, connecting says why.
        file.touch(mode=0o600)
        file.chmod(0o600)
    return sa.URL.create("sqlite", database=str(file))


async def _with_headers(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    request.state.has_token = bool(getattr(request.app.state, "token", None))
    response = await call_next(request)
    # starlette-admin's pages have inline scripts, which the console's policy would stop.
    response.headers["Content-Security-Policy"] = (
        "default-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
    if request.url.path.startswith("/module/static/"):
        response.headers["Cache-Control"] = "max-age=3600"
    return response


def _read(file: Path) -> Module:
    if not file.is_file():
        raise Problem(f"There is no {file}. Build one with --mode platform_elements.")
    try:
        declared = json.loads(file.read_bytes())
        if isinstance(declared, dict) and declared.get("format", 1) not in FORMATS:
            raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
        return Module.model_validate(declared)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise Problem(f"{file}: {'.'.join(map(str, error['loc']))}: {error['msg']}.") from None
    except ValueError as error:
        raise Problem(f"{file} is not JSON: {error}.") from None
