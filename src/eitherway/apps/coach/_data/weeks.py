"""Weekly snapshots."""

from datetime import date

from sqlalchemy import Connection, select

from eitherway.apps.coach._data.tables import weeks
from eitherway.apps.coach._weeks.snapshot import Snapshot


def stored(connection: Connection, lifter_id: int) -> dict[date, Snapshot]:
    query = select(weeks).where(weeks.c.lifter_id == lifter_id)
    return {row.monday: Snapshot(id=row.id, **row.snapshot) for row in connection.execute(query)}


def save(connection: Connection, lifter_id: int, snapshot: Snapshot) -> Snapshot:
    """A week that is there already keeps its id."""
    monday, data = snapshot.facts.monday, snapshot.model_dump(mode="json", exclude={"id"})
    again = weeks.update().where(weeks.c.lifter_id == lifter_id, weeks.c.monday == monday)
    first = weeks.insert().values(lifter_id=lifter_id, monday=monday)
    week_id = connection.scalar(again.values(snapshot=data).returning(weeks.c.id))
    week_id = week_id or connection.scalar(first.values(snapshot=data).returning(weeks.c.id))
    return snapshot.model_copy(update={"id": week_id})
