import contextlib
import sqlite3
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

import eitherway as ew
from eitherway._store import database, migrations, record, sqlite, tables
from eitherway._store.errors import StoreError
from tests.support.decisions import router


def dump(file):
    with contextlib.closing(sqlite3.connect(file)) as connection:
        return ["".join(statement.split()) for statement in connection.iterdump()]


def test_the_migrations_lead_to_the_tables(tmp_path):
    folder = Path(migrations.__file__).parent
    assert ScriptDirectory(folder).get_heads() == [migrations.HEAD]
    with database.opened(tmp_path / "log.db") as connection:
        options = {"version_table": migrations.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []
    assert tuple(tables.records.c.keys()) == record.RULE_COLUMNS + record.MODEL_COLUMNS


def test_the_writer_s_new_file_is_what_the_migrations_make(tmp_path):
    with database.opened(tmp_path / "migrated.db"):
        pass
    with contextlib.closing(sqlite.connect(tmp_path / "new.db", wait=0)) as connection:
        sqlite.create_log(connection)
    assert dump(tmp_path / "new.db") == dump(tmp_path / "migrated.db")


def test_a_newer_store_is_refused_untouched(home, caplog):
    file = home / "eitherway.db"
    with database.opened(file) as connection:
        connection.exec_driver_sql("UPDATE eitherway_version SET version_num = '9999_future'")
        connection.commit()
    before = file.read_bytes()
    assert router()("refund").value == "billing"
    assert not ew.flush()
    assert "Upgrade eitherway" in caplog.text
    with pytest.raises(StoreError, match="9999_future"), database.opened(file):
        pass
    assert file.read_bytes() == before
    file.unlink()
