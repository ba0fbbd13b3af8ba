"""Adds to starlette-admin's pages: a row's children and links, a delete's effects, an export."""

import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response, StreamingResponse
from starlette_admin import BaseAdmin, RequestAction
from starlette_admin.flash import flash, get_flashed_messages
from starlette_admin.routing import route

from eitherway.apps.modgen._serve.deleting import effects_of
from eitherway.apps.modgen._serve.exporting import csv_of
from eitherway.apps.modgen._serve.links import Children, ToMany, is_hidden
from eitherway.apps.modgen._serve.refusals import explained
from eitherway.apps.modgen._serve.rows import Row, Rows
from eitherway.apps.modgen._serve.values import fingerprint
from eitherway.apps.modgen._serve.view import MAX_DELETED, EntityView

_LINKS_A_PAGE, _CHILDREN_A_PAGE = 25, 15


class _Family(NamedTuple):
    """A page of the rows that refer to one."""

    name: str
    children: Children
    view: EntityView
    headings: list[str]
    rows: list[tuple[Row, list[Any]]]
    total: int
    page: int
    last: int


class Screens(BaseAdmin):
    def __init__(
        self, title: str, tables: Mapping[str, Rows], engine: sa.Engine, *, read_only: bool
    ) -> None:
        super().__init__(
            title=title,
            base_url="/module",
            templates_dir=str(Path(__file__).with_name("templates")),
            static_dir=str(Path(__file__).with_name("static")),
            secret_key=secrets.token_hex(),
            timezone_config=None,
        )
        self._tables, self._engine = tables, engine
        self.entities = {
            name: EntityView(rows, tables, engine, read_only=read_only)
            for name, rows in tables.items()
            if not is_hidden(rows)
        }
        for view in self.entities.values():
            self.add_view(view)
        self.templates.env.globals.update(families=self._families, entities=self.entities)

    def _init_csrf(self) -> None:
        """The guard checks each write's origin. A token would also void open forms at a restart."""

    @route("/_ready", methods=["GET"])
    async def ready(self, request: Request) -> Response:
        """A form asks this first, so that it is not sent to be lost."""
        try:
            self._engine.connect().close()
        except DBAPIError:
            return Response(status_code=503)
        return Response(status_code=204)

    @route("/{key}/edit", methods=["GET", "POST"], name="edit")
    async def _render_edit(self, request: Request) -> Response:
        view, key = self._view(request), request.query_params.get("pk")
        if request.method == "POST":
            is_new_now = "row__is_new" in await request.form()
            if is_new_now or not await view.find_by_pk(request, key):
                request.state.was_deleted = not is_new_now
                return cast(Response, await self._render_create(request))
        response: Response = await super()._render_edit(request)
        if getattr(request.state, "is_unchanged", False):
            request.state.admin_flash_pending.clear()
            flash(request, "You changed nothing, so nothing was saved.", "info")
        return response

    @route("/{key}/export", methods=["GET"])
    async def export(self, request: Request) -> Response:
        view = self._view(request)
        request.state.action = RequestAction.LIST
        asked = view._parse_list_params(request)
        return StreamingResponse(
            csv_of(view, request.query_params, asked.sorts, asked.visible_cols),
            media_type="text/csv",
            headers={"Content-Disposition": f'attachment; filename="{view.key}.csv"'},
        )

    @route("/{key}/links", methods=["GET", "POST"])
    async def links(self, request: Request) -> Response:
        view, asked = self._view(request), request.query_params
        with view.engine.connect() as db:
            row = view.rows.with_key(db, asked.get("pk", ""))
            if not (row and (many := view.to_many.get(asked.get("of", "")))):
                raise HTTPException(404)
            far = self.entities[many.far.relation.target]
            wanted = [many.linked_to(row), *far.listing.matching(db, asked.get("q", ""))]
            total = far.rows.count(db, wanted)
            number, last = _paged(asked.get("page", ""), total, _LINKS_A_PAGE)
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
            flash(request, explained(error, view.rows.entity)[0], "error")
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

    def _families(self, request: Request, view: EntityView, row: Row) -> Iterator[_Family]:
        with self._engine.connect() as db:
            for name, children in view.children.items():
                key, theirs = children.parent.foreign_key(row), children.rows
                wanted = [sa.false()] if None in key.values() else theirs.equals(key)
                total, child = theirs.count(db, wanted), self.entities[theirs.entity.name]
                page, last = _paged(request.query_params.get(name, ""), total, _CHILDREN_A_PAGE)
                skip = (page - 1) * _CHILDREN_A_PAGE
                found = theirs.page(db, wanted, (), skip, _CHILDREN_A_PAGE) if total else []
                columns = [f for f in child.columns if f.name != children.parent.relation.name]
                cells = child.cells(db, [field.name for field in columns])
                headings = [str(field.label) for field in columns]
                rows = [(one, cells(one)) for one in found]
                yield _Family(name, children, child, headings, rows, total, page, last)

    def _view(self, request: Request) -> EntityView:
        request.state.action = RequestAction.DETAIL
        if not (view := self.entities.get(request.path_params["key"])):
            raise HTTPException(404)
        if view.read_only and request.method == "POST":
            raise HTTPException(403, "This module is served read-only.")
        return view

    def _page(self, request: Request, name: str, **context: Any) -> Response:
        view, messages = self._view(request), get_flashed_messages(request)
        context |= {"view": view, "title": view.menu_label, "flashed_messages": messages}
        return self.templates.TemplateResponse(request, f"module/{name}.html", context)


def _paged(asked: str, total: int, size: int) -> tuple[int, int]:
    """The page to show, and the last."""
    last = max(1, -(-total // size))
    return min(last, max(1, int(asked[:9]) if asked.isdecimal() else 1)), last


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
        flash(request, explained(error, many.link.entity)[0], "error")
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
