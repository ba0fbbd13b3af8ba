"""Alembic's revisions. They are append-only: a released one never changes."""

from eitherway._base.settings import Location
from eitherway._store.errors import StoreError

VERSION_TABLE = "eitherway_version"
"""Not Alembic's default name, so that the log can share a database with an app that uses it."""

HEAD = "0002_standings"


def needs_upgrade(
    location: Location, revision: str | None, head: str = HEAD, writer: str = "eitherway"
) -> bool:
    """Revisions are numbered, so one past the head is a newer release's, and is refused."""
    if revision is not None and revision > head:
        raise StoreError(
            location,
            f"a newer {writer} wrote it (format {revision})",
            f"Upgrade {writer}. The store was not changed.",
        )
    return revision != head
