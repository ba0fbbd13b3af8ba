"""Turns a submitted form into a change of a row: only what the person changed, or field errors."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from eitherway.apps.modgen._module import Field
from eitherway.apps.modgen._serve import values
from eitherway.apps.modgen._serve.links import ToOne
from eitherway.apps.modgen._serve.refusals import explained
from eitherway.apps.modgen._serve.rows import Row, Rows

Seen = dict[str, str]
"""A fingerprint of each input's value as a form first showed it. The form carries them."""

WHOLE_FORM = ""


class Refused(Exception):
    def __init__(self, errors: dict[str, str]) -> None:
        self.errors = errors
        """By the name of an input, or `WHOLE_FORM`."""


class Saver:
    def __init__(self, rows: Rows, to_one: Mapping[str, ToOne]) -> None:
        self._rows, self._entity, self._to_one = rows, rows.entity, to_one
        self._fields = {field.name: field for field in rows.entity.plain_fields}

    def seen(self, db: sa.Connection, row: Row) -> Seen:
        return {
            name: self._fingerprint(name, value) for name, value in self._shown(db, row).items()
        }

    def create(self, db: sa.Connection, submitted: Mapping[str, Any]) -> Row:
        required = [name for name, field in self._fields.items() if field.is_required]
        required += [
            name for name, one in self._to_one.items() if self._entity.requires(one.relation)
        ]
        changes = self._converted(db, dict.fromkeys(required) | dict(submitted), is_new=True)
        # A blank field is NULL, unless the form showed no default: the database may have one.
        kept = {
            name: value
            for name, value in changes.items()
            if value is not None or self._entity.field(name).default is not None
        }
        self._refuse_duplicates(db, kept, None)
        return self._rows.insert(db, kept)

    def edit(
        self,
        db: sa.Connection,
        row: Row,
        submitted: Mapping[str, Any],
        seen: Seen,
        typed: Collection[str],
    ) -> Row | None:
        """Returns None if there is nothing to change.

        Refuses a field that someone else changed too, and updates `seen` for a second try. An input
        that was `typed` in counts even if it is back at what the form first showed.
        """
        shown, now = self._shown(db, row), self.seen(db, row)
        changed = {
            name: value
            for name, value in submitted.items()
            if (sent := self._fingerprint(name, value)) != now[name]
            and (name in typed or sent != seen.get(name))
        }
        if not changed:
            return None
        if clashes := [name for name in changed if seen.get(name, now[name]) != now[name]]:
            seen.update({name: now[name] for name in clashes})
            raise Refused({name: self._clash(db, name, shown[name]) for name in clashes})
        changes = self._converted(db, changed, is_new=False)
        self._refuse_duplicates(db, changes, row)
        return self._rows.update(db, row, changes)

    def blame(self, error: DBAPIError) -> dict[str, str]:
        """Puts a database's error on the fields that it names, itself or through a check."""
        why, names = explained(error, self._entity)
        return dict.fromkeys(map(self._input_of, names), why) or {WHOLE_FORM: why}

    def _shown(self, db: sa.Connection, row: Row) -> dict[str, Any]:
        shown = {name: values.to_form(row[name], field) for name, field in self._fields.items()}
        for name, one in self._to_one.items():
            shown[name] = one.target.key_of(other) if (other := one.get(db, row)) else None
        return shown

    def _fingerprint(self, name: str, value: Any) -> str:
        is_multiline = name in self._fields and is_text_area(self._fields[name])
        return values.fingerprint(value, is_multiline=is_multiline)

    def _clash(self, db: sa.Connection, name: str, value: Any) -> str:
        if value and (one := self._to_one.get(name)) and (other := one.target.with_key(db, value)):
            value = one.target.title_of(other, is_unique=True)
        what = "cleared this" if value is None else f"changed this to “{str(value)[:300]}”"
        return f"Someone {what} after you opened the form. Save again to replace that with yours."

    def _converted(self, db: sa.Connection, submitted: Mapping[str, Any], *, is_new: bool) -> Row:
        changes, errors = Row(), {}
        for name, value in submitted.items():
            try:
                if field := self._fields.get(name):
                    changes[name] = _converted(value, field, is_new=is_new)
                elif value:
                    changes |= self._to_one[name].select(db, value)
                else:  # Another relation may share a column with this one.
                    changes = self._cleared(self._to_one[name]) | changes
            except ValueError as error:
                errors[name] = str(error)
        if errors:
            raise Refused(errors)
        return changes

    def _cleared(self, one: ToOne) -> Row:
        if self._entity.requires(one.relation):
            raise ValueError("Choose one.")
        return dict.fromkeys(n for n in one.relation.fields if self._entity.field(n).nullable)

    def _refuse_duplicates(self, db: sa.Connection, changes: Row, row: Row | None) -> None:
        """The database would too, but its message may name only a constraint."""
        for names in (self._entity.key, *self._entity.unique):
            wanted = {name: ((row or {}) | changes).get(name) for name in names}
            if None in wanted.values() or not changes.keys() & wanted.keys():
                continue
            for other in self._rows.where(db, wanted):
                if not row or self._rows.key_of(other) != self._rows.key_of(row):
                    why = f"{self._rows.title_of(other, is_unique=True)} has this already."
                    raise Refused(dict.fromkeys(map(self._input_of, names), why))

    def _input_of(self, field: str) -> str:
        pickers = (name for name, one in self._to_one.items() if field in one.relation.fields)
        return next(pickers, field if self._entity.field(field).is_editable else WHOLE_FORM)


def is_text_area(field: Field) -> bool:
    return field.type.kind in ("text", "json") and not field.is_secret


def _converted(value: str | bool | None, field: Field, *, is_new: bool) -> str | bytes | None:
    if value not in (None, ""):
        text = value.replace("\r\n", "\n") if isinstance(value, str) else bool(value)
        return values.to_database(text, field)
    if field.nullable or (is_new and field.filled):
        return None
    if field.default == "":
        return ""
    raise ValueError("This field is required.")
