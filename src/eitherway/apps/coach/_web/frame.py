"""What the coach's pages share: the lifter and form dependencies, rendering and redirects."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training import terms
from eitherway.plugin import Problem, is_guest, render

ROOT = "/apps/coach"


def _lifter(lifter_id: int) -> Lifter:
    with database.reading() as connection:
        if found := lifters.with_id(connection, lifter_id):
            return found
    raise HTTPException(404, "There is no such lifter.")


async def _form(request: Request) -> FormData:
    return await request.form(max_files=0)


Who = Annotated[Lifter, Depends(_lifter)]
Form = Annotated[FormData, Depends(_form)]


def page(
    request: Request,
    name: str,
    lifter: Lifter | None,
    problem: Problem | None = None,
    /,
    **context: Any,
) -> HTMLResponse:
    """Render a page. A `problem` is shown above the form, with status 400."""
    home = lifter and f"{ROOT}/{lifter.id}"
    shared = {"lifter": lifter, "root": ROOT, "home": home, "terms": terms, "problem": problem}
    context |= {"is_guest": is_guest(request), "for_page": for_page}
    response = render(request, f"coach/{name}.html", **shared, **context)
    response.status_code = 400 if problem else 200
    return response


def for_page(message: object) -> str:
    """A reader's message may name an option of the command, which on a page is a field."""
    text = str(message).replace("--distance-unit m", "in metres")
    return re.sub(r"('s )?--encoding", lambda found: f"{found[1] or 'the '}encoding", text)


def go_to(lifter_id: int, path: str = "") -> RedirectResponse:
    return RedirectResponse(f"{ROOT}/{lifter_id}/{path}", 303)


def text(form: FormData, name: str) -> str | None:
    """Return a form field's stripped text, or None if it is blank."""
    return str(form.get(name, "")).strip() or None


def edited(form: FormData, names: Iterable[str]) -> dict[str, str | None]:
    """The fields that differ from what the page showed, which it sends along as `was_NAME`.

    Saving only these makes a form harmless when it is sent twice, or from a stale page.
    """
    return {n: text(form, n) for n in names if text(form, n) != text(form, f"was_{n}")}
