"""What holds users' input is its owner's alone."""

import os
import sqlite3
import stat
import sys
from contextlib import closing

import pytest

import eitherway as ew
from eitherway import plugin
from eitherway._core import runtime
from eitherway._learning.formats import saved
from tests.support.decisions import on_store, records, router
from tests.support.processes import eitherway, run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX modes")


@pytest.fixture(autouse=True, params=[0o022, 0o002], ids=oct)
def umask(request):
    before = os.umask(request.param)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def store_modes(folder):
    router()("refund")
    assert records()
    return [mode(file) for file in folder.glob("*.db*")]


def test_a_new_store_is_private_and_its_folder_is_left_alone(tmp_path):
    tmp_path.chmod(0o755)
    ew.configure(store=f"sqlite:///{tmp_path}/log.db")
    assert (store_modes(tmp_path), mode(tmp_path)) == ([0o600] * 3, 0o755)


@pytest.mark.parametrize(("before", "after"), [(0o644, (0o600, 0o700)), (0o660, (0o660, 0o775))])
def test_a_store_in_use_becomes_private_unless_a_group_shares_it(home, before, after):
    on_store(lambda sql: None)
    (home / "eitherway.db").chmod(before)
    home.chmod(0o775)
    with closing(sqlite3.connect(home / "eitherway.db")) as older_release:
        older_release.execute("DELETE FROM eitherway_modes").connection.commit()
        assert (store_modes(home), mode(home)) == ([after[0]] * 3, after[1])


def test_an_empty_home_becomes_private(home):
    home.mkdir()
    assert (store_modes(home), mode(home)) == ([0o600] * 3, 0o700)


@pytest.mark.parametrize("kind", ["has a file", "has a folder", "is like /tmp", "is ."])
def test_a_home_that_others_use_keeps_its_mode_and_all_of_ours_is_private(home, kind, monkeypatch):
    home.mkdir()
    home.chmod(before := 0o1777 if kind == "is like /tmp" else 0o755)
    if kind == "is .":
        monkeypatch.chdir(home)
    elif kind.startswith("has"):
        (home / "theirs").touch() if kind == "has a file" else (home / "theirs").mkdir()
    assert store_modes(home) == [0o600] * 3
    (home / "old").mkdir()
    folders = [mode(plugin.data_folder(name)) for name in ("old", "new")]
    assert (folders, mode(home)) == ([0o700] * 2, before)


def test_another_connection_drops_no_lock_of_the_process(home):
    on_store(lambda sql: None)
    runtime.replace().close()
    leave_wal = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute(sys.argv[2])"
    with closing(sqlite3.connect(file := home / "eitherway.db")) as held:
        held.execute("SELECT * FROM eitherway_modes")
        file.chmod(0o644)
        on_store(lambda sql: None)
        done = run([sys.executable, "-c", leave_wal, file, "PRAGMA journal_mode = DELETE"])
    assert "locked" in done.stderr


@pytest.mark.parametrize("exists", [False, True])
def test_an_export_and_a_learned_file_are_private(tmp_path, exists):
    router()("refund")
    assert ew.flush()
    files = [tmp_path / "log.jsonl", tmp_path / "route.learned"]
    for file in files if exists else ():
        file.touch()
    assert eitherway("export", "-o", files[0]).returncode == 0
    saved.write(files[1], b"")
    assert [*map(mode, files)] == [0o600] * 2
