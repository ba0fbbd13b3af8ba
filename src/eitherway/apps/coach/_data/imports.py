"""Each import, with what it takes to undo it."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, exists, select

from eitherway.apps.coach._data.tables import imports, sets, workouts
from eitherway.apps.coach._training.history import LoggedSet

_SET_COLUMNS = [column for column in sets.c if column.name != "id"]


class Import(NamedTuple):
    token: str
    at: datetime
    app: str
    changed: int
    """Sets that it added or corrected."""


def of_lifter(connection: Connection, lifter_id: int) -> list[Import]:
    """Newest first."""
    query = select(*(imports.c[field] for field in Import._fields)).order_by(imports.c.id.desc())
    return [*map(Import._make, connection.execute(query.where(imports.c.lifter_id == lifter_id)))]


def add(
    connection: Connection,
    lifter_id: int,
    done: Import,
    new: Iterable[LoggedSet],
    replaced_ids: Collection[int],
) -> int:
    """Put `new` in place of the sets with those ids, which are kept for an undo. Return its id."""
    replaced = []
    if replaced_ids:
        stored = connection.execute(
            select(sets.c.id, *_SET_COLUMNS).where(sets.c.lifter_id == lifter_id)
        )
        rows = (row._asdict() for row in stored if row.id in replaced_ids)
        replaced = [row | {"at": row["at"].isoformat()} for row in rows]
        removal = sets.delete().where(sets.c.id == bindparam("set_id"))
        connection.execute(removal, [{"set_id": row.pop("id")} for row in replaced])
    record = imports.insert().values(lifter_id=lifter_id, replaced=replaced, **done._asdict())
    import_id: int = connection.execute(record.returning(imports.c.id)).scalar_one()
    owner = {"lifter_id": lifter_id, "import_id": import_id}
    if rows_to_add := [owner | one._asdict() for one in new]:
        connection.execute(sets.insert(), rows_to_add)
    return import_id


def undo(connection: Connection, token: str) -> None:
    found = connection.execute(select(imports).where(imports.c.token == token)).one()
    connection.execute(sets.delete().where(sets.c.import_id == found.id))
    is_unused = ~exists().where(sets.c.workout_id == workouts.c.id)
    connection.execute(workouts.delete().where(workouts.c.import_id == found.id, is_unused))
    connection.execute(imports.delete().where(imports.c.id == found.id))
    if rows := [row | {"at": datetime.fromisoformat(row["at"])} for row in found.replaced]:
        connection.execute(sets.insert(), rows)
