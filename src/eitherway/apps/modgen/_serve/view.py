"""One entity's list and forms, as a view of starlette-admin."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import sqlalchemy as sa
import starlette_admin as admin
from markupsafe import Markup
from sqlalchemy.exc import DBAPIError
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette_admin.exceptions import ActionFailed, FormValidationError
from starlette_admin.flash import flash

from eitherway.apps.modgen._serve import search
from eitherway.apps.modgen._serve.inputs import Picker, input_for
from eitherway.apps.modgen._serve.links import ToMany, ToOne, to_many
from eitherway.apps.modgen._serve.rows import Condition, Row, Rows
from eitherway.apps.modgen._serve.saving import WHOLE_FORM, Refused, Saver, Seen

MAX_DELETED = 100
_MAX_LIST_COLUMNS, _MAX_LIST_RELATIONS = 7, 3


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

    def __init__(self, rows: Rows, tables: Mapping[str, Rows], engine: sa.Engine) -> None:
        entity = rows.entity
        self.rows, self.engine = rows, engine
        self.to_many = to_many(entity.name, tables)
        to_one = {r.name: ToOne(r, tables[r.target]) for r in entity.relations}
        self._saver, self._listed = Saver(rows, to_one), [*to_one.values()][:_MAX_LIST_RELATIONS]
        self.key, self.display_name, self.menu_label = entity.name, entity.label, entity.label
        added = entity.key if entity.key_is_added else ()
        plain = [
            input_for(f, is_hidden=f.is_secret or f.name in added) for f in entity.plain_fields
        ]
        pickers = [self._picker(one) for one in to_one.values()]
        self.fields = [*plain, *pickers]
        listed = [field for field in plain if not field.exclude_from_list]
        unlisted = (*listed[_MAX_LIST_COLUMNS - len(self._listed) :], *pickers[len(self._listed) :])
        self.exclude_fields_from_list = [field.name for field in unlisted]
        self.sortable_fields = [f.name for f in listed if entity.field(f.name).type.kind != "json"]
        super().__init__()

    def matching(self, text: str | None) -> list[Condition]:
        """Each word is in a column, or in the name of a row that the list shows beside it."""

        def refers_to_a_match(one: ToOne, pattern: str) -> Condition:
            named = one.target.holds(pattern, one.target.title_fields)
            keys = one.target.select(one.relation.target_fields, [named])
            return self.rows.among(one.relation.fields, keys)

        return [
            sa.or_(self.rows.holds(word), *(refers_to_a_match(one, word) for one in self._listed))
            for word in search.patterns(text or "")
        ]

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
        with self.engine.connect() as db:
            rows = self.rows.page(db, self.matching(q), sorts or (), skip, limit)
            return [_Item(self.rows, row) for row in rows]

    async def count(self, request: Request, q: str | None = None, filters: Any = None) -> int:
        with self.engine.connect() as db:
            return self.rows.count(db, self.matching(q))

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
        with self._saving() as db:
            return _Item(self.rows, self._saver.create(db, submitted))

    async def edit(self, request: Request, pk: Any, data: dict[str, Any]) -> _Item:
        submitted = await self._submitted(request, data)
        seen = request.state.seen = json.loads(str((await request.form()).get("row__seen", "{}")))
        with self._saving() as db:
            if not (row := self.rows.with_key(db, pk, lock=True)):
                raise Refused({WHOLE_FORM: "The row has been deleted."})
            return _Item(self.rows, self._saver.edit(db, row, submitted, seen))

    async def delete(self, request: Request, pks: list[Any]) -> int:
        raise ActionFailed("A delete goes through its own page, which says what goes with it.")

    @admin.action(name="delete", text="Delete", custom_response=True)
    async def delete_action(self, request: Request, selection: Any) -> Response:
        if len(keys := await selection.pks()) > MAX_DELETED:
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
        is_whole = "row__seen" in form
        return {
            name: value
            for name, value in data.items()
            if name in form or (is_whole and isinstance(value, bool))
        }

    def _picker(self, one: ToOne) -> Picker:
        def related(_: Request, item: _Item) -> _Item | None:
            with self.engine.connect() as db:
                return _Item(one.target, row) if (row := one.get(db, item.row)) else None

        def title_of(key: str) -> str:
            with self.engine.connect() as db:
                row = one.target.with_key(db, key)
            return one.target.title_of(row, is_unique=True) if row else "A deleted row"

        relation, required = one.relation, self.rows.entity.requires(one.relation)
        return Picker(
            relation.name,
            relation.label,
            key=relation.target,
            getter=related,
            required=required,
            title_of=title_of,
        )
