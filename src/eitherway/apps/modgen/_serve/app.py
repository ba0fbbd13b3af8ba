"""Serves a module. There is no sign-in, so only its own pages on localhost may use it."""

import json
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path

import jinja2
import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from pydantic import ValidationError
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette_admin import BaseAdmin

from eitherway.apps.modgen._database import database_errors, make_engine, parse_url
from eitherway.apps.modgen._module import Module
from eitherway.apps.modgen._serve.links import is_hidden
from eitherway.apps.modgen._serve.rows import Rows
from eitherway.apps.modgen._serve.tables import create_missing
from eitherway.apps.modgen._serve.view import EntityView
from eitherway.plugin import Problem

# starlette-admin's base page would fetch a font from another site.
_BASE = '{% extends "@starlette-admin/base.html" %}{% block fonts %}{% endblock %}'


def create_app(folder: Path, database: str | None) -> FastAPI:
    module = _read(folder / "module.json")
    default = sa.URL.create("sqlite", database=str(folder / "module.db"))
    address = parse_url(database) if database else default
    engine = make_engine(address)
    if engine.dialect.name == "sqlite":
        sa.event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA foreign_keys = ON"))
    with database_errors(address):
        create_missing(module, engine)
        tables = {entity.name: Rows(entity, engine) for entity in module.entities}
    screens = BaseAdmin(
        title=module.label,
        base_url="/module",
        templates_dir=str(Path(__file__).parent),  # Not `templates` in the working folder.
        additional_loaders=[jinja2.DictLoader({"base.html": _BASE})],
        secret_key=secrets.token_hex(),
        timezone_config=None,
    )
    shown = [rows for rows in tables.values() if not is_hidden(rows)]
    for rows in shown:
        screens.add_view(EntityView(rows, tables, engine))
    app = FastAPI(openapi_url=None)
    first = f"/module/{shown[0].entity.name}/list"
    for home in ("/", "/module/"):
        app.add_api_route(home, lambda: RedirectResponse(first))
    screens.mount_to(app)
    app.middleware("http")(_same_origin_only)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return app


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
        if isinstance(declared, dict) and declared.get("format", 1) != 1:
            raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
        return Module.model_validate(declared)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise Problem(f"{file}: {'.'.join(map(str, error['loc']))}: {error['msg']}.") from None
    except ValueError as error:
        raise Problem(f"{file} is not JSON: {error}.") from None
