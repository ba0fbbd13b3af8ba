"""Which rows and columns a list shows: its search, its filters and what fits on a laptop."""

import contextlib
from collections.abc import Iterator, Mapping
from datetime import date

import sqlalchemy as sa

from eitherway.apps.modgen._module import Field
from eitherway.apps.modgen._serve import search, values
from eitherway.apps.modgen._serve.links import ToOne
from eitherway.apps.modgen._serve.rows import Condition, Row, Rows

# In pixels. The room is what the menu and a row's buttons leave of a screen 1,280 wide.
_ROOM, _TEXT_WIDTH, _LETTER, _PADDING = 830, 165, 8, 45
_WIDTHS = {"integer": 70, "decimal": 90, "float": 90, "boolean": 60, "date": 105, "time": 90}


class Listing:
    def __init__(self, rows: Rows, to_one: Mapping[str, ToOne]) -> None:
        self._rows, self.to_one = rows, to_one
        fields = [field for field in rows.entity.plain_fields if not field.is_secret]
        self.choices = [field for field in fields if field.type.kind in ("choice", "boolean")]
        self.dates = [field for field in fields if field.type.kind in ("date", "datetime")]
        self.columns = self._fitting(fields)
        """The names of the fields and relations that are shown."""

    def conditions(self, db: sa.Connection, query: Mapping[str, str]) -> list[Condition]:
        """A filter that cannot be read finds nothing, since ignoring it would show too much."""
        found = self.matching(db, query.get("q", ""))
        try:
            return [*found, *self._filters(db, query)]
        except ValueError:
            return [sa.false()]

    def matching(self, db: sa.Connection, text: str) -> list[Condition]:
        """Each word is in a column, or in the title of a row that the list shows beside it."""
        shown = [one for name, one in self.to_one.items() if name in self.columns]
        if row := _row_called(db, self._rows, text):
            return self._rows.equals({name: row[name] for name in self._rows.entity.key})
        for one in shown:
            if row := _row_called(db, one.target, text):
                return self._rows.equals(one.foreign_key(row))
        return [
            sa.or_(self._rows.holds(word), *(self._refers_to(one, word) for one in shown))
            for word in search.words_in(text)
        ]

    def _refers_to(self, one: ToOne, word: str) -> Condition:
        keys = one.target.select(
            one.relation.target_fields, [one.target.holds(word, one.target.title_fields)]
        )
        return self._rows.among(one.relation.fields, keys)

    def _filters(self, db: sa.Connection, query: Mapping[str, str]) -> Iterator[Condition]:
        for name, one in self.to_one.items():
            if key := query.get(f"by__{name}"):
                yield from self._rows.equals(one.select(db, key))
        for field in self.choices:
            if value := query.get(f"by__{field.name}"):
                if value not in (field.type.choices or ("0", "1")):
                    raise ValueError
                yield from self._rows.equals({field.name: value})
        for field in self.dates:
            days = (query.get(f"{end}__{field.name}") for end in ("from", "to"))
            first, last = (date.fromisoformat(day) if day else None for day in days)
            yield from self._rows.between(field.name, first, last)

    def _fitting(self, fields: list[Field]) -> set[str]:
        """What names a row comes first, then what it must have, and free text last."""
        entity, named = self._rows.entity, self._rows.title_fields if self._rows.has_names else []
        ranked = []
        for field in fields:
            if entity.key_is_added and field.name in entity.key:
                continue
            is_first = field.name in entity.key or field in named
            is_long = field.type.kind in ("text", "json", "binary")
            width = _WIDTHS.get(field.type.kind, _TEXT_WIDTH)
            rank = 0 if is_first else 2 if field.is_required else 5 if is_long else 4
            ranked.append((rank, field.name, max(width, len(field.label) * _LETTER + _PADDING)))
        for index, relation in enumerate(entity.relations):
            rank = 1 if index == 0 or (index == 1 and entity.requires(relation)) else 3
            ranked.append((rank, relation.name, _TEXT_WIDTH))
        chosen, room = set(), _ROOM
        for rank, name, width in sorted(ranked, key=lambda one: one[0]):
            if width <= room or not rank:
                chosen.add(name)
                room -= width
        return chosen


def _row_called(db: sa.Connection, rows: Rows, text: str) -> Row | None:
    """The row that goes by its entity and its key: "Invoice 100", or "Invoice 100: Oslo"."""
    entity, label = rows.entity, f"{rows.entity.label} "
    if not text.strip().casefold().startswith(label.casefold()):
        return None
    parts = text.strip()[len(label) :].partition(": ")[0].split(", ")
    with contextlib.suppress(ValueError):
        pairs = zip(map(entity.field, entity.key), parts, strict=True)
        key = {field.name: values.to_database(part.strip(), field) for field, part in pairs}
        if not (entity.key_is_added or any(entity.field(name).is_secret for name in key)):
            return next(iter(rows.where(db, key)), None)
    return None
