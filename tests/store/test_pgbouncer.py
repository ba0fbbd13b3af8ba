"""Behind a pooler in transaction mode, a server's session is shared with other clients."""

from urllib.parse import quote

import psycopg
import pytest

import eitherway as ew
from eitherway.apps import coach
from tests.support.decisions import records, router
from tests.support.postgres import PGBOUNCER, pooled
from tests.support.processes import eitherway

pytestmark = pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")

SCHEMA = "Our App? 100%"


def query(url, statement):
    # PgBouncer itself keeps each client's name apart, if the client gives one.
    with psycopg.connect(url, autocommit=True, application_name="another") as connection:
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchall()


@pytest.mark.parametrize(
    ("parameter", "schema", "setting"),
    [
        (f"schema={quote(SCHEMA)}", SCHEMA, ""),
        (f"schema={quote(SCHEMA)}", SCHEMA, "ignore_startup_parameters = options"),
        # The pooler forgets all session state after each transaction.
        ("schema=app", "app", "server_reset_query_always = 1"),
        ("options=-csearch_path%3DApp,public", "app", "ignore_startup_parameters = options"),
    ],
)
def test_all_tables_are_in_the_schema_and_no_setting_leaks(
    postgres, monkeypatch, parameter, schema, setting
):
    direct = postgres.new_database()
    query(direct, f'CREATE SCHEMA "{schema}"')
    query(direct, f"ALTER DATABASE {direct.rpartition('/')[2]} SET synchronous_commit = off")
    with pooled(direct, setting) as url:
        before = query(url, "SHOW ALL")
        monkeypatch.setenv("EITHERWAY_STORE", f"{url}?{parameter}")
        route = router()
        outcome = route("refund")
        route.override(outcome.id, "other")
        route.label(outcome.id, "technical")
        assert [(r["override"], r["label"]) for r in records()] == [
            ({"value": "other"}, "technical")
        ]
        assert eitherway("mode", "route", "rule").returncode == 0
        assert "route: 1 call" in eitherway("stats").stdout
        assert list(coach.export_sets()) == []
        assert ew.flush()
        assert query(url, "SHOW ALL") == before
    ours = "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename ~ '^(eitherway|coach)_'"
    assert query(direct, ours) == [(schema,)]
    assert query(direct, f'SELECT count(*) FROM "{schema}".coach_version') == [(1,)]
