"""Weekly snapshots."""

from datetime import date

from sqlalchemy import Connection, select

from eitherway.apps.coach._data.tables import weeks
from eitherway.apps.coach._weeks.snapshot import Snapshot


def stored(connection: Connection, lifter_id: int) -> dict[date, Snapshot]:
    query = select(weeks).where(weeks.c.lifter_id == lifter_id)
    return {row.monday: Snapshot(id=row.id, **row.snapshot) for row in connection.execute(query)}


def save(connection: Connection, lifter_id: int, snapshot: Snapshot) -> Snapshot:
    """Insert or update a week's snapshot. An existing week keeps its id."""
    monday, data = snapshot.facts.monday, snapshot.model_dump(mode="json", exclude={"id"})
    update = weeks.update().where(weeks.c.lifter_id == lifter_id, weeks.c.monday == monday)
    insert = weeks.insert().values(lifter_id=lifter_id, monday=monday)
    week_id = connection.scalar(update.values(snapshot=data).returning(weeks.c.id))
    week_id = week_id or connection.scalar(insert.values(snapshot=data).returning(weeks.c.id))
    return snapshot.model_copy(update={"id": week_id})
