import contextlib
import sqlite3
from pathlib import Path

from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

import eitherway as ew
from eitherway._store import database, migrations, record, tables
from eitherway._store.connection import with_store
from tests.support.decisions import records, router
from tests.support.processes import eitherway


def dump(file):
    with contextlib.closing(sqlite3.connect(file)) as connection:
        return ["".join(statement.split()) for statement in connection.iterdump()]


def test_the_migrations_lead_to_the_tables(store):
    folder = Path(migrations.__file__).parent
    assert ScriptDirectory(folder).get_heads() == [migrations.HEAD]
    with database.opened(store) as connection:
        options = {"version_table": migrations.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []
    assert tuple(tables.records.c.keys()) == record.COLUMNS


def test_the_writer_s_new_file_is_what_the_migrations_make(tmp_path):
    with database.opened(tmp_path / "migrated.db"):
        pass
    with_store(tmp_path / "new.db", lambda sql: None)
    assert dump(tmp_path / "new.db") == dump(tmp_path / "migrated.db")


def test_a_newer_store_is_refused_untouched(store, caplog):
    with database.opened(store) as connection:
        connection.exec_driver_sql("UPDATE eitherway_version SET version_num = '9999_future'")
        connection.commit()
        assert router()("refund").value == "billing"
        assert not ew.flush()
        assert "Upgrade eitherway" in caplog.text
        for words in (["log"], ["stats"], ["prune"], ["console"], ["mode", "route", "llm"]):
            done = eitherway(*words)
            assert (done.returncode, "9999_future" in done.stderr) == (2, True)
        assert not any(connection.execute(t.select()).all() for t in tables.metadata.sorted_tables)
        assert connection.exec_driver_sql("SELECT * FROM eitherway_version").all() == [
            ("9999_future",)
        ]


def test_a_running_process_stops_writing_once_a_newer_one_has_migrated(store):
    route = router()
    route("refund")
    assert ew.flush()
    with_store(store, lambda sql: sql.run("UPDATE eitherway_version SET version_num = '9999'"))
    route("refund")
    assert not ew.flush()


def test_a_store_of_the_first_format_opens_whole(store):
    with database._engine(store).connect() as connection:
        config = Config(
            attributes={"connection": connection, "version_table": migrations.VERSION_TABLE}
        )
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0001_log")
        connection.exec_driver_sql(
            "INSERT INTO eitherway_records (id, created_at, decision, mode, source, reason, rule, "
            "trust, elapsed, compare_chance, rule_value) VALUES "
            f"('{'f' * 32}', 1e9, 'route', 'auto', 'rule', 'sure', 'refund', 'sure', 1, 0, '7')"
        )
        connection.commit()
    router()("refund")
    assert [(r["value"], bool(r["basis"])) for r in records()] == [("billing", True), (7, False)]
