"""How an app adds its pages to the console.

Name an `App` under the entry point group `eitherway.apps`. The entry point's name is the app's:

    [project.entry-points."eitherway.apps"]
    notes = "notes.plugin:app"
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastapi import APIRouter, Request
    from fastapi.responses import HTMLResponse

__all__ = ["App", "render"]


@dataclass(frozen=True, kw_only=True)
class App:
    """An app's part of the console, served under `/apps/NAME/` with all of its protections.

    Args:
        title: Its name in the navigation.
        pages: Returns its routes. A function, so that FastAPI is imported only by the console.
        templates: A folder of Jinja templates, which `render` finds as `NAME/FILE`.
        static: A folder served at `/apps/NAME/static/`. Scripts must come from it, not inline.
    """

    title: str
    pages: Callable[[], "APIRouter"]
    templates: Path | None = None
    static: Path | None = None


def render(request: "Request", template: str, /, **context: Any) -> "HTMLResponse":
    """A page, with every value escaped.

    A template gets the console's frame by extending `base.html`, and filling in its blocks
    `title`, `content` and, for stylesheets and scripts, `head`.
    """
    page: HTMLResponse = request.app.state.templates.TemplateResponse(request, template, context)
    return page
