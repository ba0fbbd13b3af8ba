"""One entity's list and forms, as a view of starlette-admin."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

import sqlalchemy as sa
import starlette_admin as admin
from markupsafe import Markup
from sqlalchemy.exc import DBAPIError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette_admin.exceptions import ActionFailed, FormValidationError
from starlette_admin.flash import flash

from eitherway.apps.modgen._serve import values
from eitherway.apps.modgen._serve.inputs import ManyPicker, Picker, input_for
from eitherway.apps.modgen._serve.links import ToMany, ToOne, children_of, to_many
from eitherway.apps.modgen._serve.listing import Listing
from eitherway.apps.modgen._serve.rows import Row, Rows
from eitherway.apps.modgen._serve.saving import WHOLE_FORM, Refused, Saver, Seen

MAX_DELETED = 100
MAX_COUNTED = 1000
"""A search counts no further than this past its page, as counting means reading every row."""

_WAS_DELETED = (
    "Someone deleted this row while you were editing. To add it as a new row, save again."
)


@dataclass
class _Item:
    """A row, wrapped for starlette-admin."""

    rows: Rows
    row: Row

    @property
    def row__key(self) -> str:
        return self.rows.key_of(self.row)

    def __admin_repr__(self, _: Request) -> str:
        return self.rows.title_of(self.row)

    def __admin_select2_repr__(self, _: Request) -> str:
        return Markup("<span>{}</span>").format(self.rows.title_of(self.row, is_unique=True))


class EntityView(admin.BaseModelView):
    pk_attr = "row__key"  # No field's name has two underscores together.
    page_size = 25
    exporters = importers = ()
    create_template, edit_template = "module/create.html", "module/edit.html"
    detail_template = "module/detail.html"
    list_template = "module/list.html"

    def __init__(
        self, rows: Rows, tables: Mapping[str, Rows], engine: sa.Engine, *, read_only: bool
    ) -> None:
        entity = rows.entity
        self.rows, self.engine, self.read_only = rows, engine, read_only
        self.to_many, self.children = to_many(entity.name, tables), children_of(entity.name, tables)
        to_one = {r.name: ToOne(r, tables[r.target]) for r in entity.relations}
        self._saver, self.listing = Saver(rows, to_one), Listing(rows, to_one)
        self.key, self.display_name, self.menu_label = entity.name, entity.label, entity.label
        added = entity.key if entity.key_is_added else ()
        plain = [
            input_for(f, is_hidden=f.is_secret or f.name in added) for f in entity.plain_fields
        ]
        self.pickers = [self._picker(one) for one in to_one.values()]
        links = [
            ManyPicker(
                name, many.label, key=many.far.relation.target, title_of=self._titles(many.far)
            )
            for name, many in self.to_many.items()
        ]
        self.fields = [*plain, *self.pickers, *links]
        self.columns = [f for f in (*plain, *self.pickers) if f.name in self.listing.columns]
        self.exclude_fields_from_list = [f.name for f in self.fields if f not in self.columns]
        listed = [field for field in plain if not field.exclude_from_list]
        self.sortable_fields = [f.name for f in listed if entity.field(f.name).type.kind != "json"]
        super().__init__()

    def can_create(self, request: Request) -> bool:
        return not self.read_only

    can_edit = can_delete = can_create

    def cells(self, db: sa.Connection, names: Sequence[str]) -> Callable[[Row], list[Any]]:
        """Returns a function that gives a row's values as the list shows them."""

        @lru_cache(maxsize=2**14)
        def title(name: str, *key: Any) -> str | None:
            one = self.listing.to_one[name]
            other = one.get(db, dict(zip(one.relation.fields, key, strict=True)))
            return one.target.title_of(other) if other else None

        def cell(row: Row, name: str) -> Any:
            if one := self.listing.to_one.get(name):
                return title(name, *map(row.get, one.relation.fields))
            return values.to_form(row[name], self.rows.entity.field(name))

        return lambda row: [cell(row, name) for name in names]

    def url(self, page: str, /, **query: Any) -> str:
        return f"/module/{self.key}/{page}?{urlencode(query, doseq=True)}"

    def link_counts(self, item: _Item) -> Iterator[tuple[str, ToMany, int]]:
        with self.engine.connect() as db:
            for name, many in self.to_many.items():
                yield name, many, many.far.target.count(db, [many.linked_to(item.row)])

    def seen(self, request: Request, item: _Item) -> Seen:
        """For the edit form. After a refusal, it is still what the person first saw."""
        with self.engine.connect() as db:
            return self._saver.seen(db, item.row) | getattr(request.state, "seen", {})

    async def find_all(
        self,
        request: Request,
        skip: int = 0,
        limit: int = 100,
        q: str | None = None,
        sorts: Sequence[tuple[str, str]] | None = None,
        filters: Any = None,
    ) -> list[_Item]:
        if request.state.action == admin.RequestAction.RELATION_LOOKUP:
            sorts = [(field.name, "asc") for field in self.rows.title_fields]

        def read() -> list[Row]:
            with self.engine.connect() as db:
                wanted = self.listing.conditions(db, request.query_params)
                rows = self.rows.page(db, wanted, sorts or (), skip, MAX_COUNTED if q else limit)
                is_counted = q and (rows or not skip)
                request.state.total = (
                    skip + len(rows) if is_counted else self.rows.count(db, wanted)
                )
                request.state.has_more = len(rows) == MAX_COUNTED
                return rows[:limit]

        limit = limit if limit > 0 else self.page_size
        return [_Item(self.rows, row) for row in await run_in_threadpool(read)]

    async def count(self, request: Request, q: str | None = None, filters: Any = None) -> int:
        """It is asked after `find_all`, which has counted."""
        return int(request.state.total)

    async def find_by_pk(self, request: Request, pk: Any) -> _Item | None:
        return next(iter(await self.find_by_pks(request, [pk])), None)

    async def find_by_pks(self, request: Request, pks: list[Any]) -> list[_Item]:
        with self.engine.connect() as db:
            found = (self.rows.with_key(db, pk or "") for pk in pks)
            return [_Item(self.rows, row) for row in found if row]

    async def validate_fields(self, *_: Any, **__: Any) -> None:
        """`Saver` does that, and only for what was changed."""

    async def create(self, request: Request, data: dict[str, Any]) -> _Item:
        submitted = await self._submitted(request, data)
        links = {name: submitted.pop(name, None) or () for name in self.to_many}
        with self._saving() as db:
            if getattr(request.state, "was_deleted", False):
                raise Refused({WHOLE_FORM: _WAS_DELETED})
            row = self._saver.create(db, submitted)
            for name, keys in links.items():
                try:
                    for key in keys:
                        self.to_many[name].add(db, row, key)
                except ValueError as error:
                    raise Refused({name: str(error)}) from None
            return _Item(self.rows, row)

    async def edit(self, request: Request, pk: Any, data: dict[str, Any]) -> _Item:
        submitted, form = await self._submitted(request, data), await request.form()
        seen = request.state.seen = json.loads(str(form.get("row__seen", "{}")))
        with self._saving() as db:
            if not (row := self.rows.with_key(db, pk, lock=True)):
                raise Refused({WHOLE_FORM: "The row has been deleted."})
            saved = self._saver.edit(db, row, submitted, seen, request.state.typed.split())
            request.state.is_unchanged = saved is None
            return _Item(self.rows, saved or row)

    async def delete(self, request: Request, pks: list[Any]) -> int:
        raise ActionFailed("A delete goes through its own page, which says what goes with it.")

    @admin.action(name="delete", text="Delete", custom_response=True)
    async def delete_action(self, request: Request, selection: Any) -> Response:
        if selection.is_select_all or len(keys := await selection.pks()) > MAX_DELETED:
            flash(request, f"Select up to {MAX_DELETED} rows at a time.", "error")
            return RedirectResponse(self.url("list"), 303)
        return RedirectResponse(self.url("delete", pk=keys), 303)

    @admin.link_row_action(
        name="delete",
        text="Delete",
        icon_class="default_actions.delete",
        action_btn_class="action.row_item_delete",
    )
    def row_action_3_delete(self, request: Request, pk: Any) -> str:
        return self.url("delete", pk=pk)

    @contextlib.contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as db:
            if db.dialect.name == "sqlite":  # Or what is read could change before the write.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    @contextlib.contextmanager
    def _saving(self) -> Iterator[sa.Connection]:
        try:
            with self.writing() as db:
                yield db
        except DBAPIError as error:
            raise FormValidationError(dict(self._saver.blame(error).items())) from None
        except Refused as refused:
            raise FormValidationError(dict(refused.errors.items())) from None

    async def _submitted(self, request: Request, data: dict[str, Any]) -> dict[str, Any]:
        """An input that was not sent was not changed. Only a cleared checkbox sends nothing."""
        form = await request.form()
        is_whole, request.state.typed = "row__seen" in form, str(form.get("row__typed", ""))
        return {
            name: value
            for name, value in data.items()
            if name in form or (is_whole and isinstance(value, bool))
        }

    def _picker(self, one: ToOne) -> Picker:
        def related(_: Request, item: _Item) -> _Item | None:
            with self.engine.connect() as db:
                return _Item(one.target, row) if (row := one.get(db, item.row)) else None

        def preset(request: Request) -> str | None:
            """A row that is added from its parent's page starts with that parent."""
            return request.query_params.get(f"by__{one.relation.name}")

        relation, required = one.relation, self.rows.entity.requires(one.relation)
        return Picker(
            relation.name,
            relation.label,
            key=relation.target,
            getter=related,
            required=required,
            default=preset,
            title_of=self._titles(one),
        )

    def _titles(self, one: ToOne) -> Callable[[str], str]:
        def title_of(key: str) -> str:
            with self.engine.connect() as db:
                row = one.target.with_key(db, key)
            return one.target.title_of(row, is_unique=True) if row else "A deleted row"

        return title_of
