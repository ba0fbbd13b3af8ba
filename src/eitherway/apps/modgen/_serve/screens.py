"""Adds two pages to starlette-admin: a row's links, and what a delete would do."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette_admin import BaseAdmin, RequestAction
from starlette_admin.flash import flash, get_flashed_messages
from starlette_admin.routing import route

from eitherway.apps.modgen._serve.deleting import effects_of
from eitherway.apps.modgen._serve.links import ToMany, is_hidden
from eitherway.apps.modgen._serve.rows import Row, Rows
from eitherway.apps.modgen._serve.values import fingerprint
from eitherway.apps.modgen._serve.view import MAX_DELETED, EntityView

_LINKS_A_PAGE = 25


class Screens(BaseAdmin):
    def __init__(self, title: str, tables: Mapping[str, Rows], engine: sa.Engine) -> None:
        super().__init__(
            title=title,
            base_url="/module",
            templates_dir=str(Path(__file__).with_name("templates")),
            secret_key=secrets.token_hex(),
            timezone_config=None,
        )
        self._tables = tables
        self.entities = {
            name: EntityView(rows, tables, engine)
            for name, rows in tables.items()
            if not is_hidden(rows)
        }
        for view in self.entities.values():
            self.add_view(view)

    @route("/{key}/links", methods=["GET", "POST"])
    async def links(self, request: Request) -> Response:
        view, asked = self._view(request), request.query_params
        with view.engine.connect() as db:
            row = view.rows.with_key(db, asked.get("pk", ""))
            if not (row and (many := view.to_many.get(asked.get("of", "")))):
                raise HTTPException(404)
            far = self.entities[many.far.relation.target]
            wanted = [many.linked_to(row), *far.matching(asked.get("q"))]
            total = far.rows.count(db, wanted)
            last = max(1, -(-total // _LINKS_A_PAGE))
            page = asked.get("page", "")[:9]
            number = min(last, max(1, int(page) if page.isdecimal() else 1))
            order = [(field.name, "asc") for field in far.rows.title_fields]
            linked = far.rows.page(db, wanted, order, (number - 1) * _LINKS_A_PAGE, _LINKS_A_PAGE)
        if request.method == "POST":
            await _change_link(request, view, many, row)
            return RedirectResponse(request.url, 303)
        shown = {"total": total, "page": number, "last": last, "linked": linked}
        return self._page(request, "links", row=row, many=many, far=far, **shown)

    @route("/{key}/delete", methods=["GET", "POST"])
    async def delete(self, request: Request) -> Response:
        view, keys = self._view(request), request.query_params.getlist("pk")[:MAX_DELETED]
        agreed = (await request.form()).get("agreed")
        problem = "This has changed since you looked. Nothing is deleted yet." if agreed else None
        try:
            with view.writing() if agreed else view.engine.connect() as db:
                found = (view.rows.with_key(db, key, lock=bool(agreed)) for key in keys)
                rows = [row for row in found if row]
                titles = [view.rows.title_of(row, is_unique=True) for row in rows]
                effects = effects_of(db, self._tables, view.rows, rows)
                summary = fingerprint(repr((titles, effects)))
                if is_done := bool(rows) and agreed == summary and not effects.blocking:
                    _delete(db, view, rows)
        except DBAPIError as error:
            flash(request, f"The database refused this: {str(error.orig).splitlines()[0]}", "error")
            return RedirectResponse(view.url("list"), 303)
        if not rows:
            flash(request, "That has been deleted already.", "warning")
        elif is_done:
            what = f"“{titles[0]}” was" if len(rows) == 1 else f"{len(rows)} rows were"
            flash(request, f"{what} successfully deleted.", "success")
        else:
            shown = {"titles": titles, "effects": effects, "summary": summary, "problem": problem}
            return self._page(request, "delete", **shown)
        return RedirectResponse(view.url("list"), 303)

    def _view(self, request: Request) -> EntityView:
        request.state.action = RequestAction.DETAIL
        if view := self.entities.get(request.path_params["key"]):
            return view
        raise HTTPException(404)

    def _page(self, request: Request, name: str, **context: Any) -> Response:
        view, messages = self._view(request), get_flashed_messages(request)
        context |= {"view": view, "title": view.menu_label, "flashed_messages": messages}
        return self.templates.TemplateResponse(request, f"module/{name}.html", context)


async def _change_link(request: Request, view: EntityView, many: ToMany, row: Row) -> None:
    form = await request.form()
    try:
        with view.writing() as db:
            if key := form.get("remove"):
                many.remove(db, row, str(key))
            elif key := form.get("add"):
                many.add(db, row, str(key))
            else:
                raise ValueError("Choose one to add.")
            other = many.far.target.with_key(db, str(key))
    except DBAPIError as error:
        flash(request, f"The database refused this: {str(error.orig).splitlines()[0]}", "error")
    except ValueError as error:
        flash(request, str(error), "error")
    else:
        title = many.far.target.title_of(other) if other else "It"
        flash(request, f"{title} is {'removed' if 'remove' in form else 'added'}.", "success")


def _delete(db: sa.Connection, view: EntityView, rows: list[Row]) -> None:
    for row in rows:
        for many in view.to_many.values():
            if None not in (near := many.near.foreign_key(row)).values():
                many.link.delete_where(db, near)
        view.rows.delete(db, row)
