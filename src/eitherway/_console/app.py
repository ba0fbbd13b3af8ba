"""Builds the console: its own pages, the apps' pages, and the access checks around them."""

from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from eitherway import _apps
from eitherway._base.notices import warn
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._console import calls, decisions, records, review, serving
from eitherway._store.db.errors import StoreError
from eitherway.plugin import render


def create_app(store: Location, token: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.store = store
    apps = {}
    for name, loaded in _apps.load(lambda app: app.pages):
        if isinstance(loaded, _apps.Unusable):
            if not loaded.lacks_extra:  # A user who left out the extra does not want the app.
                warn(name, loaded.why)
            continue
        plugin, pages = loaded
        apps[name] = plugin
        if plugin.static:
            app.mount(f"/apps/{name}/static", StaticFiles(directory=plugin.static, check_dir=False))
        app.include_router(pages, prefix=f"/apps/{name}")
    for router in (decisions.router, calls.router, records.router, review.router):
        app.include_router(router)
    app.add_api_route("/static/plotly.min.js", _plotly)
    for error in (HTTPException, RequestValidationError, Problem, StoreError):
        app.add_exception_handler(error, _error_page)
    serving.protect(app, token, apps)
    return app


def _plotly() -> FileResponse:
    """Serve the script from the installed Plotly package, which is too slow to import."""
    spec = find_spec("plotly")
    assert spec is not None
    script = Path(str(spec.origin)).with_name("package_data") / "plotly.min.js"
    return FileResponse(script, headers={"Cache-Control": "max-age=86400"})


def _error_page(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 400, f"{first['loc'][:2][-1]}: {first['msg']}."
    else:
        status, message = 400 if isinstance(error, Problem) else 503, str(error)
    page = render(request, "error.html", heading=HTTPStatus(status).phrase, message=message)
    page.status_code = status
    return page
