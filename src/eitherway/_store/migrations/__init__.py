"""Alembic's revisions. They are append-only: a released one never changes."""

from eitherway._base.settings import Location
from eitherway._store.errors import StoreError

VERSION_TABLE = "eitherway_version"
"""Not Alembic's default name, so that the log can share a database with an app that uses it."""

HEAD = "0001_log"


def needs_upgrade(location: Location, revision: str | None) -> bool:
    """Revisions are numbered, so one past `HEAD` is a newer release's, and is refused."""
    if revision is not None and revision > HEAD:
        raise StoreError(
            location,
            f"a newer eitherway wrote it (format {revision})",
            "Upgrade eitherway. The store was not changed.",
        )
    return revision != HEAD
