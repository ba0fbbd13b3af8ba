"""Runs the console, or an app's own site, behind the console's guard."""

import json
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from eitherway._base import access
from eitherway._base.wording import printable
from eitherway._console import guard
from eitherway._console.templating import templates_for
from eitherway.plugin import App


def protect(site: FastAPI, token: str | None, apps: dict[str, App]) -> None:
    """Add the sign-in pages, and the checks around every route."""
    site.state.token, site.state.sessions = token, guard.new_sessions()
    site.state.apps, site.state.templates = apps, templates_for(apps)
    site.include_router(guard.router)
    site.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    site.middleware("http")(guard.protect)


def run(site: FastAPI, name: str, host: str, port: int, *, as_json: bool) -> None:
    with access.listening(host, port) as (listener, url):
        said = printable(f"{name} is at {url} until you press Ctrl-C.")
        print(json.dumps({"url": url}) if as_json else said, flush=True)
        config = uvicorn.Config(site, log_level="warning", server_header=False, ws="none")
        uvicorn.Server(config).run([listener])
