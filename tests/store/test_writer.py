"""Logging never blocks or changes an answer, and loses nothing that it can keep."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import time

import pytest

import eitherway as ew
from eitherway._store.live import record_queue
from tests.support.decisions import records, router, summaries
from tests.support.processes import PRELUDE, PYTHON, eitherway, run, run_quietly, script_command

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX limits and signals")


def query(home, sql):
    with contextlib.closing(sqlite3.connect(home / "eitherway.db")) as connection:
        return connection.execute(sql).fetchall()


@contextlib.contextmanager
def locked(home):
    assert ew.flush()
    with contextlib.closing(sqlite3.connect(home / "eitherway.db")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def test_a_locked_store_holds_100_000_records_and_loses_none(home):
    route = router()
    route("refund")
    with locked(home):
        assert all(route("refund").reason == "sure" for _ in range(100_000))
        assert not ew.flush(timeout=0.3)
    assert ew.flush()
    assert query(home, "SELECT count(*) FROM eitherway_records") == [(100_001,)]


def test_past_the_bound_records_are_dropped_counted_and_warned_of(home, monkeypatch, caplog):
    monkeypatch.setattr(record_queue, "MAX_RECORDS", 100)
    route = router()
    route("refund")
    with locked(home):
        for _ in range(500):
            route("refund")
    kept = len(records()) - 1
    assert 100 <= kept <= 200  # The batch in the writer's hand is beside the bound.
    assert f'"dropped_records": {500 - kept}' in eitherway("stats", "--json").stdout
    assert "dropping records" in caplog.text


def test_a_folder_that_cannot_be_made_is_retried(home, caplog):
    home.write_text("a file is in the way")
    assert router()("refund").value == "billing"
    assert not ew.flush()
    assert "EITHERWAY_HOME" in caplog.text
    home.unlink()
    assert len(records()) == 1


def test_a_file_that_is_no_database_is_left_alone(home, caplog):
    home.mkdir()
    (home / "eitherway.db").write_text("precious " * 1000)
    assert router()("refund").value == "billing"
    assert not ew.flush()
    assert "Move the file aside" in caplog.text
    assert (home / "eitherway.db").read_text() == "precious " * 1000
    (home / "eitherway.db").unlink()


@posix
def test_a_read_only_folder_changes_no_answer_and_exit_owns_up(tmp_path, home):
    home.mkdir(mode=0o555)
    code = """
    import encodings.ascii
    if os.geteuid() == 0:  # Root may write anywhere.
        os.seteuid(65534)
    print(route("refund").value)
    """
    done = run(script_command(tmp_path, code))
    assert (done.returncode, done.stdout) == (0, "refunds\n")
    assert "could not be logged: 1." in done.stderr
    assert "Make its folder writable" in done.stderr


@posix
def test_a_full_disk_changes_no_answer_and_loses_nothing_once_there_is_room(tmp_path, home):
    code = """
    import resource
    route("refund"), ew.flush()
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, unlimited[1]))
    print({route("refund " * 20).value for _ in range(5000)}, ew.flush())
    resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    print(ew.flush())
    """
    done = run(script_command(tmp_path, code))
    assert done.stdout == "{'refunds'} False\nTrue\n"
    assert "Free some disk space" in done.stderr
    assert query(home, "PRAGMA integrity_check") == [("ok",)]
    assert len(records()) == 5001


@posix
@pytest.mark.alone
def test_kill_9_loses_at_most_the_last_second(tmp_path, home):
    code = """
    until = time.time() + 2
    while time.time() < until:
        print(time.time(), route("refund").id)
        sum(range(5000))  # The app keeps the GIL busy.
    sys.stdout.flush()
    os.kill(os.getpid(), 9)
    """
    calls = [line.split() for line in run(script_command(tmp_path, code)).stdout.splitlines()]
    due = {id for at, id in calls if float(at) < float(calls[-1][0]) - 1}
    assert due
    assert query(home, "PRAGMA integrity_check") == [("ok",)]
    assert due <= {id for (id,) in query(home, "SELECT id FROM eitherway_records")}


def test_processes_that_start_together_share_a_new_store(store, tmp_path):
    code = f"""
    time.sleep(max(0, {time.time() + 2} - time.time()))
    for _ in range(3000): route("refund")
    assert ew.flush()
    """
    command = script_command(tmp_path, code)
    processes = [subprocess.Popen(command, stderr=subprocess.PIPE) for _ in range(5)]
    assert [process.communicate(timeout=60)[1] for process in processes] == [b""] * 5
    assert len(records()) == summaries()[0].calls == 15_000


def test_an_old_sqlite_s_limit_on_parameters_is_kept(monkeypatch):
    def limited(*args, connect=sqlite3.connect, **kwargs):
        connection = connect(*args, **kwargs)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        return connection

    monkeypatch.setattr(sqlite3, "connect", limited)
    route = router()
    for _ in range(500):
        route("refund")
    assert len(records()) == 500


def test_an_exit_handler_that_runs_after_ours_is_logged_too():
    code = "import atexit; atexit.register(lambda: route('refund'))\n" + PRELUDE
    assert run([*PYTHON, "-c", code]).stderr == ""
    assert len(records()) == 1


def test_a_deleted_store_is_made_again(home):
    route = router()
    route("refund")
    assert ew.flush()
    shutil.rmtree(home)
    outcome = route("refund")
    assert [record["id"] for record in records()] == [outcome.id]


def test_the_default_folder_ignores_itself_in_git(tmp_path, monkeypatch):
    monkeypatch.delenv("EITHERWAY_HOME")
    monkeypatch.chdir(tmp_path)
    run_quietly(
        tmp_path,
        "route('refund'); os.mkdir('a'); os.chdir('a')\n"
        "ew.configure(thinking=False); route('refund'); ew.flush(); assert not os.listdir()",
    )
    assert sorted(os.listdir(".eitherway")) == [".gitignore", "eitherway.db"]  # noqa: PTH208
    assert (tmp_path / ".eitherway/.gitignore").read_text() == "*\n"


def test_a_folder_with_other_things_in_it_is_not_hidden_from_git(home):
    home.mkdir()
    (home / "app.py").touch()
    router()("refund")
    assert len(records()) == 1
    assert not (home / ".gitignore").exists()


def test_the_store_can_be_moved_or_turned_off(tmp_path, home):
    route = router()
    ew.configure(store="off")
    route.override(route("refund").id, "other")
    ew.configure(store=f"sqlite:///{tmp_path}/odd name%20/log.db")
    route("refund")
    assert len(records()) == 1
    assert (tmp_path / "odd name%20/log.db").exists()
    assert not home.exists()
