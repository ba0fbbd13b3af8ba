"""What the host gives an app, as a stranger's package would use it."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import text

import eitherway as ew
from eitherway import plugin
from tests.support.decisions import router
from tests.support.processes import eitherway_process, script_command

MIGRATION = """
from alembic import op
revision, down_revision = {revision!r}, {before!r}
def upgrade():
    op.execute({sql!r})
"""
APP = """
from eitherway.plugin import App, Problem, say

def commands():
    import typer
    group = typer.Typer(help="Keeps notes.")
    group.command("show")(lambda: say("a  \\x1b[31mnote"))
    @group.command()
    def fail():
        raise Problem("No such note.")
    return group

app = App(title="Notes", commands=commands)
"""


def migrate(folder, revision, before, sql):
    folder.mkdir(exist_ok=True)
    source = MIGRATION.format(revision=revision, before=before, sql=sql)
    (folder / f"{revision}.py").write_text(source)


@pytest.fixture
def notes(tmp_path):
    migrate(tmp_path / "revisions", "0001_notes", None, "CREATE TABLE notes (n INTEGER)")
    return plugin.Database("notes", tmp_path / "revisions")


def rows(database, query="SELECT * FROM notes"):
    with database.reading() as connection:
        return connection.execute(text(query)).all()


def test_a_new_revision_keeps_the_data_and_an_old_app_refuses_it(store, notes):
    with notes.writing() as connection:
        connection.execute(text("INSERT INTO notes VALUES (1)"))
    migrate(notes.migrations, "0002_text", "0001_notes", "ALTER TABLE notes ADD body TEXT")
    assert rows(notes) == [(1, None)]
    (notes.migrations / "0002_text.py").unlink()
    with pytest.raises(OSError, match=r"a newer notes wrote it \(format 0002_text\)"):
        rows(notes)


def test_misnamed_revisions_are_refused_before_they_are_applied(store, notes):
    (notes.migrations / "0001_notes.py").rename(notes.migrations / "0001_first.py")
    with pytest.raises(ValueError, match="Name it as its file"):
        rows(notes)
    (notes.migrations / "0001_first.py").rename(notes.migrations / "first.py")
    with pytest.raises(ValueError, match="holds no revision"):
        rows(notes)


def test_a_write_is_all_or_nothing_and_writers_take_turns(store, notes):
    def count_up(fail):
        with notes.writing() as connection:
            seen = connection.scalar(text("SELECT count(*) FROM notes"))
            connection.execute(text("INSERT INTO notes VALUES (:n)"), {"n": seen})
            if fail:
                raise KeyError

    with pytest.raises(KeyError):
        count_up(fail=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, [False] * 12))
    assert sorted(rows(notes)) == [(n,) for n in range(12)]


def test_processes_that_start_together_migrate_once(store, notes, tmp_path):
    code = f"""
    from pathlib import Path
    from eitherway.plugin import Database
    with Database("notes", Path({str(notes.migrations)!r})).writing() as connection:
        connection.exec_driver_sql("INSERT INTO notes VALUES (1)")
    """
    command = script_command(tmp_path, code)
    processes = [subprocess.Popen(command) for _ in range(3)]
    assert [process.wait(60) for process in processes] == [0, 0, 0]
    assert len(rows(notes)) == 3


def test_the_log_s_view(store, notes):
    with ew.testing.force_answer("technical"):
        outcome = router().using(tags={"user_id": 7})("my screen")
    assert ew.flush()
    (row,) = rows(notes, "SELECT * FROM eitherway_log")
    assert row._fields == (
        *("id", "created_at", "decision", "version", "mode", "source", "reason", "rule", "score"),
        *("elapsed", "input", "rule_value", "llm_value", "agrees", "surface", "details", "model"),
        *("detail", "tags", "label", "override"),
    )
    assert (row.id, row.source, bool(row.agrees)) == (outcome.id, "llm", False)
    assert [*map(json.loads, (row.llm_value, row.tags))] == ["technical", {"user_id": 7}]
    assert abs(datetime.fromisoformat(str(row.created_at)) - datetime.now(UTC)).seconds < 600


def test_modes_in_their_order_of_precedence(store, monkeypatch):
    route = router(mode="shadow")
    assert (plugin.stored_mode(route), plugin.mode_in_force(route)) == (None, "shadow")
    plugin.store_mode(route, "llm")
    assert (plugin.stored_mode(route), plugin.mode_in_force(route)) == ("llm", "llm")
    assert plugin.mode_in_force(route.using(mode="hybrid")) == "hybrid"
    monkeypatch.setenv("EITHERWAY_MODE", "rule")
    assert plugin.mode_in_force(route.using(mode="hybrid")) == "rule"
    plugin.store_mode(route, None)
    assert plugin.stored_mode(route) is None
    with pytest.raises(ValueError, match="Did you mean 'hybrid'"):
        plugin.store_mode(route, "hybird")


def test_with_the_log_off_an_app_keeps_its_data_in_the_default(notes, home, monkeypatch):
    monkeypatch.setenv("EITHERWAY_STORE", "off")
    assert plugin.data_folder("notes") == home / "notes"
    plugin.store_mode(router(), "llm")
    assert (rows(notes), plugin.mode_in_force(router())) == ([], "llm")
    assert {".gitignore", "eitherway.db", "notes"} <= {file.name for file in home.iterdir()}


@pytest.mark.parametrize("module", ["alembic", "sqlalchemy"])
def test_a_database_without_its_extra_says_how_to_get_it(notes, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    for connect in (notes.reading, notes.writing):
        with pytest.raises(plugin.Problem, match=r"'notes'.*pip install 'eitherway\[app-tables]'"):
            connect()


def test_an_app_adds_commands_and_a_missing_extra_says_how_to_get_it(tmp_path):
    (tmp_path / "notes_app.py").write_text(APP)
    (tmp_path / "notes-1.dist-info").mkdir()
    (tmp_path / "notes-1.dist-info/METADATA").write_text(
        "Name: notes\nVersion: 1\nProvides-Extra: charts\n"
    )
    (tmp_path / "notes-1.dist-info/entry_points.txt").write_text(
        "[eitherway.apps]\nnotes=notes_app:app\ncharts=not_installed:app\nbad=notes_app:say"
    )

    def run(*arguments):
        done = eitherway_process(*arguments, PYTHONPATH=tmp_path)
        return done.returncode, (done.stdout + done.stderr).strip()

    assert run("notes", "show") == (0, r"a  \x1b[31mnote")
    assert run("notes", "fail") == (2, "Error: No such note.")
    assert run("charts", "draw", "--help") == (
        2,
        "Error: The app 'charts' needs an extra: pip install 'notes[charts]'",
    )
    assert "is not an eitherway.plugin.App" in run("bad")[1]
    assert "Keeps notes." in run("--help")[1]
