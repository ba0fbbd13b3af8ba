"""One entity's screens, as a view of starlette-admin."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sqlalchemy as sa
import starlette_admin as admin
from sqlalchemy.exc import DBAPIError
from starlette.requests import Request
from starlette_admin.exceptions import ActionFailed, FormValidationError

from eitherway.apps.modgen._module import Field
from eitherway.apps.modgen._serve import values
from eitherway.apps.modgen._serve.links import ToMany, ToOne, to_many
from eitherway.apps.modgen._serve.rows import Row, Rows

_MAX_LIST_COLUMNS = 7
_EXAMPLES = {"date": "2026-01-31", "time": "17:30", "datetime": "2026-01-31 17:30"}
_TITLE_SUFFIXES = ("name", "title", "username", "label", "email", "subject")


@dataclass
class _Item:
    """A row, wrapped for starlette-admin."""

    row: Row
    row__key: str
    title: str

    def __admin_repr__(self, _: Request) -> str:
        return self.title


class EntityView(admin.BaseModelView):
    pk_attr = "row__key"  # No field's name has two underscores together.
    page_size = 25
    exporters = importers = ()

    def __init__(self, rows: Rows, tables: Mapping[str, Rows], engine: sa.Engine) -> None:
        entity = rows.entity
        self._rows, self._engine = rows, engine
        self._to_one = {r.name: ToOne(r, tables[r.target]) for r in entity.relations}
        self._to_many = to_many(entity.name, tables)
        self.key, self.display_name, self.menu_label = entity.name, entity.label, entity.label
        plain = [_input(field) for field in entity.plain_fields]
        single = [
            self._link_field(admin.HasOne, name, one, one) for name, one in self._to_one.items()
        ]
        multiple = [
            self._link_field(admin.HasMany, name, many, many.far)
            for name, many in self._to_many.items()
        ]
        self.fields = [*plain, *single, *multiple]
        unlisted = (*plain[_MAX_LIST_COLUMNS - min(3, len(single)) :], *single[3:], *multiple)
        self.exclude_fields_from_list = [field.name for field in unlisted]
        self.sortable_fields = [f.name for f in entity.plain_fields if f.type.kind != "json"]
        super().__init__()

    async def find_all(
        self,
        request: Request,
        skip: int = 0,
        limit: int = 100,
        q: str | None = None,
        sorts: Sequence[tuple[str, str]] | None = None,
        filters: Any = None,
    ) -> list[_Item]:
        with self._engine.connect() as db:
            rows = self._rows.page(db, q, sorts or (), skip, limit)
            return [_item(self._rows, row) for row in rows]

    async def count(self, request: Request, q: str | None = None, filters: Any = None) -> int:
        with self._engine.connect() as db:
            return self._rows.count(db, q)

    async def find_by_pk(self, request: Request, pk: Any) -> _Item | None:
        return next(iter(await self.find_by_pks(request, [pk])), None)

    async def find_by_pks(self, request: Request, pks: list[Any]) -> list[_Item]:
        with self._engine.connect() as db:
            return [_item(self._rows, row) for pk in pks if (row := self._rows.with_key(db, pk))]

    async def create(self, request: Request, data: dict[str, Any]) -> _Item:
        with self._transaction(self._form_error) as db:
            return self._save_links(db, self._rows.insert(db, self._changes(db, data, None)), data)

    async def edit(self, request: Request, pk: Any, data: dict[str, Any]) -> _Item:
        with self._transaction(self._form_error) as db:
            if not (row := self._rows.with_key(db, pk)):
                raise ValueError("The row has been deleted.")
            updated = self._rows.update(db, row, self._changes(db, data, row))
            return self._save_links(db, updated, data)

    async def delete(self, request: Request, pks: list[Any]) -> int:
        with self._transaction(ActionFailed) as db:
            found = [row for pk in pks if (row := self._rows.with_key(db, pk))]
            if not found:
                raise ValueError("The row has been deleted already.")
            for row in found:
                for many in self._to_many.values():
                    many.set(db, row, [])
                self._rows.delete(db, row)
            return len(found)

    @contextlib.contextmanager
    def _transaction(self, failure: Callable[[str], Exception]) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            raise failure(f"The database rejected the change: {cause}") from None
        except ValueError as error:
            raise failure(str(error)) from None

    def _form_error(self, why: str) -> Exception:
        """Puts the error under the first field, as starlette-admin has no form-level errors."""
        first = next((field.name for field in self.fields if not field.exclude_from_edit), "")
        return FormValidationError({first: why})

    def _changes(self, db: sa.Connection, data: dict[str, Any], row: Row | None) -> Row:
        entity, changes = self._rows.entity, Row()
        errors: dict[str | int, Any] = {}
        for field in (field for field in entity.plain_fields if field.name in data):
            value = data[field.name]
            value = (value.replace("\r\n", "\n") or None) if isinstance(value, str) else value
            if row is None or not values.is_unchanged(value, row[field.name], field):
                try:
                    changes[field.name] = _validate(value, field, is_new=row is None)
                except ValueError as error:
                    errors[field.name] = str(error)
        for name, one in self._to_one.items():
            key, before = data.get(name) or None, row and one.get(db, row)
            if row is not None and key == (before and one.target.key_of(before)):
                continue
            if key:
                changes |= one.select(db, key)
            elif entity.requires(one.relation):
                errors[name] = "Choose one."
            else:  # Another relation may share a column with this one.
                nullable = [n for n in one.relation.fields if entity.field(n).nullable]
                changes = dict.fromkeys(nullable) | changes
        if errors:
            raise FormValidationError(errors)
        return changes

    def _save_links(self, db: sa.Connection, row: Row, data: dict[str, Any]) -> _Item:
        for name, many in self._to_many.items():
            many.set(db, row, data.get(name) or [])
        return _item(self._rows, row)

    def _link_field(
        self, kind: type[admin.RelationField], name: str, link: ToOne | ToMany, end: ToOne
    ) -> admin.BaseField:
        def related(_: Request, item: _Item) -> Any:
            with self._engine.connect() as db:
                found = link.get(db, item.row)
            wrap = partial(_item, end.target)
            return [*map(wrap, found)] if isinstance(found, list) else found and wrap(found)

        required = link is end and self._rows.entity.requires(end.relation)
        return kind(
            name, end.relation.label, key=end.relation.target, getter=related, required=required
        )


def _validate(value: str | bool | None, field: Field, *, is_new: bool) -> str | bytes | None:
    if value is not None:
        return values.to_database(value, field)
    if field.is_required if is_new else not field.nullable:
        raise ValueError("This field is required.")
    return None


def _item(rows: Rows, row: Row) -> _Item:
    entity = rows.entity
    texts = sorted(entity.text_fields, key=lambda field: not field.name.endswith(_TITLE_SUFFIXES))
    title = next(
        (str(row[f.name])[:80] for f in texts if row[f.name] and "password" not in f.name), None
    )
    key = ", ".join(str(values.to_form(row[name], entity.field(name))) for name in entity.key)
    return _Item(row, rows.key_of(row), title or f"{entity.label} {key}")


def _input(field: Field) -> admin.BaseField:
    kind = field.type.kind
    common: dict[str, Any] = {
        "name": field.name,
        "label": field.label,
        "help_text": field.description or None,
        "default": field.default,
        "getter": lambda _, item: values.to_form(item.row[field.name], field),
        "exclude_from_create": not field.is_editable,
        "exclude_from_edit": not field.is_editable,
    }
    if kind == "boolean":
        return admin.BooleanField(**common)
    common["required"] = field.is_required
    if kind == "choice":
        return admin.EnumField(**common, choices=list(field.type.choices))
    if kind in ("text", "json"):
        return admin.TextAreaField(**common, rows=3)
    return admin.StringField(
        **common, placeholder="automatic" if field.filled else _EXAMPLES.get(kind)
    )
