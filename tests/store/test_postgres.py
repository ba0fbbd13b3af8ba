"""What only a server can do to the log."""

import json
import time
from urllib.parse import quote

import psycopg
import pytest

import eitherway as ew
from eitherway._store.db import app_tables
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sql import Sql
from tests.support.decisions import records, router, summaries
from tests.support.postgres import Postgres
from tests.support.processes import eitherway


def test_thirty_seconds_without_the_server_cost_no_answer_and_no_record(postgres, server, caplog):
    with Postgres() as own:
        ew.configure(store=own.new_database())
        route, ids = router(), []

        def load(seconds):
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                outcomes = [route("help"), *(route("refund") for _ in range(20))]
                assert [outcome.reason for outcome in outcomes] == ["unsure"] + ["sure"] * 20
                ids.extend(outcome.id for outcome in outcomes)
                time.sleep(0.02)

        load(2)
        own.crash()
        with pytest.raises(OSError, match="server runs"):
            route.override(ids[0], "billing")
        load(30)
        own.start()
        load(1)
        assert sorted(record["id"] for record in records()) == sorted(ids)
        assert summaries()[0].calls == len(ids)
        assert "wait in memory" in caplog.text


def test_a_commit_whose_reply_is_lost_is_not_counted_twice(store, monkeypatch):
    run, lost = Sql.run, []

    def losing_the_first_commit(sql, statement, *parameters):
        changed = run(sql, statement, *parameters)
        if statement == "COMMIT" and not lost:
            lost.append(statement)
            raise StoreError(store, "the connection broke", "", "away")
        return changed

    monkeypatch.setattr(Sql, "run", losing_the_first_commit)
    router()("refund")
    assert (len(records()), summaries()[0].calls, lost) == (1, 1, ["COMMIT"])


def test_a_record_that_the_database_refuses_costs_no_other(postgres):
    url = postgres.new_database("ENCODING LATIN1 TEMPLATE template0 LOCALE 'C'")
    ew.configure(store=url)
    route = router()
    for text in ("refund é", "refund 返金", "refund"):
        route(text)
    assert [record["input"]["text"] for record in records()] == ["refund é", "refund"]
    assert summaries()[0].calls == 2
    stats = json.loads(eitherway("stats", "--json", EITHERWAY_STORE=url).stdout)
    assert stats["dropped_records"] == 1


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg", "postgresql+psycopg2"])
def test_the_usual_spellings_of_its_url(postgres, scheme):
    ew.configure(store=postgres.new_database().replace("postgresql", scheme))
    router()("refund")
    assert len(records()) == 1


def test_an_override_gives_up_on_a_lock_that_lasts(postgres, monkeypatch):
    monkeypatch.setattr("eitherway._store.db.connection.LOCK_TIMEOUT_SECONDS", 0)
    ew.configure(store=(url := postgres.new_database()))
    route = router()
    with app_tables.opened(url) as connection:
        connection.exec_driver_sql("LOCK TABLE eitherway_overrides")
        with pytest.raises(OSError, match="holds a lock"):
            route.override("0" * 32, "billing")


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 password=hunter2",
        "postgresql://me:hunter2/x@127.0.0.1:1/log",
        "postgresql://me:x@hunter2@127.0.0.1:1/log",
        "mysql://127.0.0.1:1/log?password=x@hunter2",
    ],
)
def test_a_malformed_address_shows_no_password(location):
    done = eitherway("stats", EITHERWAY_STORE=location)
    assert (done.returncode, "hunter2" in done.stderr) == (2, False)


@pytest.mark.parametrize("schema", ["public", "Our App"])
def test_a_url_written_for_prisma(postgres, schema):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute('CREATE SCHEMA "Our App"')
        ew.configure(store=f"{url}?schema={quote(schema)}&pgbouncer=true&connection_limit=1")
        router()("refund")
        assert len(records()) == 1
        where = "SELECT schemaname FROM pg_tables WHERE tablename = 'eitherway_records'"
        assert connection.execute(where).fetchall() == [(schema,)]


@pytest.mark.parametrize(("query", "fix"), [("schema=no", "Create the schema"), ("x=1", "libpq's")])
def test_a_parameter_that_cannot_work_says_what_to_write(postgres, query, fix):
    done = eitherway("stats", EITHERWAY_STORE=f"{postgres.new_database()}?{query}")
    assert (done.returncode, fix in done.stderr) == (2, True)
