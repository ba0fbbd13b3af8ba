"""Builds the service, in each worker."""

import asyncio
import contextlib
import json
import os
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import ASGIApp

from eitherway._base.vocabulary import suggest
from eitherway._batch import target
from eitherway._core import runtime
from eitherway._core.decision import BaseDecision, definition_of, load_learner, models_of
from eitherway._core.runtime import telemetry
from eitherway._core.runtime.exits import EXIT_SECONDS
from eitherway._models.exchange import Tokens
from eitherway._models.model import model_name
from eitherway._reports.cost import cost_of_tokens
from eitherway._service.guard import HEALTH, Guard
from eitherway._service.prometheus import Exporter
from eitherway._service.routes import Routes

OPTIONS_VARIABLE = "_EITHERWAY_SERVE_OPTIONS"
"""How the command tells its workers what to serve."""

_RULE_THREADS = 64


def from_environment() -> ASGIApp:
    file, names, token, max_body = json.loads(os.environ[OPTIONS_VARIABLE])
    decisions = [one for one in target.load_all(file) if definition_of(one).name in names]
    return create_app(decisions, token, max_body)


def create_app(
    decisions: Sequence[BaseDecision[..., Any]], token: str | None, max_body: int
) -> ASGIApp:
    names = [definition_of(decision).name for decision in decisions]
    exporter, threads = Exporter(names), ThreadPoolExecutor(_RULE_THREADS, "eitherway-rule")

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await asyncio.to_thread(_warm_up, decisions)
        telemetry.sinks.append(exporter.record)
        watching = asyncio.create_task(_watch(exporter))
        yield  # uvicorn comes back here once it has answered every request that it took.
        watching.cancel()
        await asyncio.to_thread(runtime.active.drain, EXIT_SECONDS)
        telemetry.sinks.remove(exporter.record)

    app = FastAPI(
        title="eitherway",
        version=version("eitherway"),
        lifespan=lifespan,
        docs_url=None,  # Those pages load their scripts from another site.
        redoc_url=None,
        redirect_slashes=False,
    )
    for decision in decisions:
        Routes(decision, threads, exporter.record).add_to(app.router)

    @app.get(HEALTH, operation_id="healthz")
    async def healthz() -> dict[Literal["status"], Literal["ok"]]:
        """It is ok even if the model or the store is away, since calls are still answered."""
        return {"status": "ok"}

    @app.get("/metrics", include_in_schema=False)
    async def metrics() -> Response:
        exporter.look_at_process()
        return Response(await asyncio.to_thread(exporter.scrape), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(404)
    async def not_found(request: Request, error: Any) -> Response:
        paths = [f"/decisions/{name}" for name in names]
        hint = f"There is no such route. {suggest(request.scope['path'], paths)}"
        return JSONResponse({"detail": error.detail if "route" in request.scope else hint}, 404)

    if token:
        _describe_token(app.openapi())
    return Guard(app, token, max_body)


def _warm_up(decisions: Sequence[BaseDecision[..., Any]]) -> None:
    """Load now what would otherwise stall the first requests."""
    import aiohttp  # noqa: F401

    for decision in decisions:
        load_learner(decision)
        for model in models_of(decision):
            cost_of_tokens(Tokens(1, 1), model_name(model), 0, {})


async def _watch(exporter: Exporter) -> None:
    while True:
        await asyncio.sleep(1)
        exporter.look_at_process()


def _describe_token(schema: dict[str, Any]) -> None:
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"], schema["paths"][HEALTH]["get"]["security"] = [{"token": []}], []
