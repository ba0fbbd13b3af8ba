"""Serves a module. There is no sign-in, so only its own pages on localhost may use it."""

import contextlib
import json
from collections.abc import Awaitable, Callable
from pathlib import Path

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from pydantic import ValidationError
from starlette.middleware.trustedhost import TrustedHostMiddleware

from eitherway.apps.modgen._database import database_errors, make_engine, parse_url
from eitherway.apps.modgen._module import FORMATS, Module
from eitherway.apps.modgen._serve.rows import Rows
from eitherway.apps.modgen._serve.screens import Screens
from eitherway.apps.modgen._serve.tables import create_missing
from eitherway.plugin import Problem


def create_app(folder: Path, database: str | None) -> FastAPI:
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
        sa.event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA foreign_keys = ON"))
    with database_errors(address):
        create_missing(module, engine)
        tables = {entity.name: Rows(entity, engine) for entity in module.entities}
    engine.dispose()  # An app that is never served must hold no connection.
    screens = Screens(module.label, tables, engine)
    app = FastAPI(openapi_url=None)
    first = f"/module/{next(iter(screens.entities))}/list"
    for home in ("/", "/module/"):
        app.add_api_route(home, lambda: RedirectResponse(first))
    screens.mount_to(app)
    app.middleware("http")(_same_origin_only)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return app


def _own_database(file: Path) -> sa.URL:
    """Only its owner may read it. SQLite gives its journal the same mode."""
    with contextlib.suppress(OSError):  # If it cannot be used at all, connecting says why.
        file.touch(mode=0o600)
        file.chmod(0o600)
    return sa.URL.create("sqlite", database=str(file))


async def _same_origin_only(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    is_cross_site = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if is_cross_site and (request.method != "GET" or "/_api/" in request.url.path):
        return PlainTextResponse("A change must come from the module's own pages.", 403)
    response = await call_next(request)
    response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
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
