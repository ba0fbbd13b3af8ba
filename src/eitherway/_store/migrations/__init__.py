"""Alembic's revisions. They are append-only: a released one never changes."""

VERSION_TABLE = "eitherway_version"
"""Not Alembic's default name, so that the log can share a database with an app that uses it."""

HEAD = "0001_log"
