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

_COLUMNS_LISTED = 7
_EXAMPLES = {"date": "2026-01-31", "time": "17:30", "datetime": "2026-01-31 17:30"}
_TITLES = ("name", "title", "username", "label", "email", "subject")


@dataclass
class _Item:
    """What the admin library handles for a row."""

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
        self._ones = {r.name: ToOne(r, tables[r.target]) for r in entity.relations}
        self._manys = to_many(entity.name, tables)
        self.key, self.display_name, self.menu_label = entity.name, entity.label, entity.label
        plain = [_input(field) for field in entity.plain_fields]
        ones = [self._link(admin.HasOne, name, one, one) for name, one in self._ones.items()]
        manys = [
            self._link(admin.HasMany, name, many, many.far) for name, many in self._manys.items()
        ]
        self.fields = [*plain, *ones, *manys]
        unlisted = (*plain[_COLUMNS_LISTED - min(3, len(ones)) :], *ones[3:], *manys)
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
            return [
                _item(self._rows, row) for row in self._rows.page(db, q, sorts or (), skip, limit)
            ]

    async def count(self, request: Request, q: str | None = None, filters: Any = None) -> int:
        with self._engine.connect() as db:
            return self._rows.count(db, q)

    async def find_by_pk(self, request: Request, pk: Any) -> _Item | None:
        return next(iter(await self.find_by_pks(request, [pk])), None)

    async def find_by_pks(self, request: Request, pks: list[Any]) -> list[_Item]:
        with self._engine.connect() as db:
            return [_item(self._rows, row) for pk in pks if (row := self._rows.with_key(db, pk))]

    async def create(self, request: Request, data: dict[str, Any]) -> _Item:
        with self._writing(self._form_error) as db:
            return self._linked(db, self._rows.insert(db, self._changes(db, data, None)), data)

    async def edit(self, request: Request, pk: Any, data: dict[str, Any]) -> _Item:
        with self._writing(self._form_error) as db:
            if not (row := self._rows.with_key(db, pk)):
                raise ValueError("The row has been deleted.")
            return self._linked(db, self._rows.update(db, row, self._changes(db, data, row)), data)

    async def delete(self, request: Request, pks: list[Any]) -> int:
        with self._writing(ActionFailed) as db:
            found = [row for pk in pks if (row := self._rows.with_key(db, pk))]
            if not found:
                raise ValueError("The row has been deleted already.")
            for row in found:
                for many in self._manys.values():
                    many.set(db, row, [])
                self._rows.delete(db, row)
            return len(found)

    @contextlib.contextmanager
    def _writing(self, failure: Callable[[str], Exception]) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except DBAPIError as error:
            raise failure(f"The database refused it: {str(error.orig).splitlines()[0]}") from None
        except ValueError as error:
            raise failure(str(error)) from None

    def _form_error(self, why: str) -> Exception:
        """It goes under the first field, as the library has no place for the form's own errors."""
        return FormValidationError(
            {next((f.name for f in self.fields if not f.exclude_from_edit), ""): why}
        )

    def _changes(self, db: sa.Connection, data: dict[str, Any], row: Row | None) -> Row:
        entity, changes = self._rows.entity, Row()
        errors: dict[str | int, Any] = {}
        for field in (field for field in entity.plain_fields if field.name in data):
            typed = data[field.name]
            typed = (typed.replace("\r\n", "\n") or None) if isinstance(typed, str) else typed
            if row is None or not values.is_unchanged(typed, row[field.name], field):
                try:
                    changes[field.name] = _checked(typed, field, is_new=row is None)
                except ValueError as error:
                    errors[field.name] = str(error)
        for name, one in self._ones.items():
            key, before = data.get(name) or None, row and one.of(db, row)
            if row is not None and key == (before and one.target.key_of(before)):
                continue
            if key:
                changes |= one.chosen(db, key)
            elif entity.needs(one.relation):
                errors[name] = "Choose one."
            else:  # Another relation may share a column with this one.
                changes = {
                    n: None for n in one.relation.fields if entity.field(n).nullable
                } | changes
        if errors:
            raise FormValidationError(errors)
        return changes

    def _linked(self, db: sa.Connection, row: Row, data: dict[str, Any]) -> _Item:
        for name, many in self._manys.items():
            many.set(db, row, data.get(name) or [])
        return _item(self._rows, row)

    def _link(
        self, kind: type[admin.RelationField], name: str, link: ToOne | ToMany, end: ToOne
    ) -> admin.BaseField:
        def related(_: Request, item: _Item) -> Any:
            with self._engine.connect() as db:
                found = link.of(db, item.row)
            shown = partial(_item, end.target)
            return [*map(shown, found)] if isinstance(found, list) else found and shown(found)

        required = link is end and self._rows.entity.needs(end.relation)
        return kind(
            name, end.relation.label, key=end.relation.target, getter=related, required=required
        )


def _checked(typed: str | bool | None, field: Field, *, is_new: bool) -> str | bytes | None:
    if typed is not None:
        return values.stored(typed, field)
    if field.is_required if is_new else not field.nullable:
        raise ValueError("This field is required.")
    return None


def _item(rows: Rows, row: Row) -> _Item:
    entity = rows.entity
    texts = sorted(entity.text_fields, key=lambda field: not field.name.endswith(_TITLES))
    named = next(
        (str(row[f.name])[:80] for f in texts if row[f.name] and "password" not in f.name), None
    )
    key = ", ".join(str(values.shown(row[name], entity.field(name))) for name in entity.key)
    return _Item(row, rows.key_of(row), named or f"{entity.label} {key}")


def _input(field: Field) -> admin.BaseField:
    kind = field.type.kind
    common: dict[str, Any] = {
        "name": field.name,
        "label": field.label,
        "help_text": field.description or None,
        "default": field.default,
        "getter": lambda _, item: values.shown(item.row[field.name], field),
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
