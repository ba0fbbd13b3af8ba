"""Older stores are migrated, and newer ones are used as far as is safe."""

from unittest import mock

import pytest
from sqlalchemy import inspect

import eitherway as ew
from eitherway._core import runtime
from eitherway._store import record
from eitherway._store.db import app_tables, migrations
from tests.support.decisions import on_store, records, router, store_mode
from tests.support.processes import eitherway, eventually, run_quietly


@pytest.fixture
def migrate(tmp_path, monkeypatch):
    """Migrates the store as a release with other revisions would."""

    def as_release(revisions, **scripts):
        for name, script in scripts.items():
            revisions = [*revisions, tmp_path / f"{name.removeprefix('r')}.sql"]
            revisions[-1].write_text(script)
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "revisions", lambda: revisions)
            on_store(lambda sql: None)

    return as_release


def revision(store):
    with app_tables._engine(store).connect() as connection:
        return connection.exec_driver_sql("SELECT * FROM eitherway_version").scalar_one()


def test_a_record_has_a_field_for_each_column(store):
    with app_tables.opened(store) as connection:
        columns = inspect(connection).get_columns("eitherway_records")
    assert {column["name"] for column in columns} == set(record.COLUMNS)


def test_a_store_of_the_first_revision_opens_whole(store, migrate):
    migrate(migrations.revisions()[:1])
    with app_tables._engine(store).begin() as connection:
        connection.exec_driver_sql(
            "INSERT INTO eitherway_records (id, created_at, decision, mode, source, reason, rule, "
            "trust, elapsed, compare_chance, rule_value) VALUES "
            f"('{'f' * 32}', 1e9, 'route', 'auto', 'rule', 'sure', 'refund', 'sure', 1, 0, '7')"
        )
    router()("refund")
    assert [(r["value"], bool(r["basis"])) for r in records()] == [("billing", True), (7, False)]


def test_a_migration_that_fails_changes_nothing(store, migrate):
    store_mode("route", "llm")
    with pytest.raises(OSError, match="nowhere"):
        migrate(
            migrations.revisions(), r0998_bad="DELETE FROM eitherway_modes;\nDROP TABLE nowhere"
        )
    assert revision(store) == migrations.revisions()[-1].stem
    assert on_store(lambda sql: sql.read("SELECT mode FROM eitherway_modes")) == [("llm",)]


def test_after_an_additive_migration_older_processes_log_and_obey(store, server, migrate, tmp_path):
    route = router()
    route("refund")
    assert ew.flush()
    migrate(
        migrations.revisions(),
        r0999_more="ALTER TABLE eitherway_records ADD COLUMN more TEXT;\n"
        "ALTER TABLE eitherway_modes ADD COLUMN share {float};\n",
    )
    assert eitherway("mode", "route", "rule").returncode == 0
    assert run_quietly(tmp_path, "print(route('help').reason)") == "mode\n"  # One that starts now.
    last = eventually(lambda: (outcome := route("refund")).reason == "mode" and outcome)
    logged = records()
    assert (logged[-1]["id"], sum(r["input"] == {"text": "help"} for r in logged)) == (last.id, 1)
    assert (eitherway("stats").returncode, revision(store)) == (0, "0999_more")


def test_after_a_breaking_migration_nothing_is_written_but_the_off_switch_holds(
    store, server, migrate, caplog
):
    route = router()
    route("refund")
    assert ew.flush()
    store_mode("route", "rule")
    migrate(migrations.revisions(), r9999_future="")
    route("refund")
    assert not ew.flush()
    assert "Upgrade eitherway" in caplog.text
    runtime.replace().close()
    assert route("help").reason == "mode"
    for words in (["log"], ["stats"], ["prune"], ["console"], ["mode", "route", "llm"]):
        done = eitherway(*words)
        assert (done.returncode, "9999_future" in done.stderr) == (2, True)
    with app_tables._engine(store).connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM eitherway_records").scalar() == 1
    assert revision(store) == "9999_future"


def test_the_off_switch_holds_while_a_migration_cannot_be_applied(store, server, tmp_path):
    store_mode("route", "rule")
    (failing := tmp_path / "0999_failing.sql").write_text("DROP TABLE nowhere")
    with mock.patch.object(
        migrations, "revisions", return_value=[*migrations.revisions(), failing]
    ):
        assert router()("help").reason == "mode"
