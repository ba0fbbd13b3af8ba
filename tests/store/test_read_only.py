"""Reading needs no right to write."""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._store import counts
from eitherway._store.db.connection import read_store
from eitherway._store.prices import Price, set_price
from tests.support.decisions import router
from tests.support.processes import eitherway, run

# The first run imports all that is needed, since the other user may not be able to.
AS_ANOTHER_USER = """
import contextlib, io, os, sys
from eitherway._cli import execute
with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
    execute(sys.argv[2:])
os.environ["EITHERWAY_HOME"] = sys.argv[1]
if os.geteuid() == 0:  # Root may write anywhere.
    os.setuid(65534)
execute(sys.argv[2:])
"""


@pytest.fixture
def folder():
    """One that other users can reach."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def as_another_user(folder, *arguments):
    return run([sys.executable, "-c", AS_ANOTHER_USER, folder, *arguments])


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX modes")
@pytest.mark.parametrize("folder_mode", [0o555, 0o777], ids=oct)
@pytest.mark.parametrize("left_over", [[], ["-wal"], ["-wal", "-shm"]], ids=str)
def test_a_store_that_cannot_be_written_is_read_whole(home, folder, left_over, folder_mode):
    outcome = router()("refund")
    assert ew.flush()
    with closing(sqlite3.connect(home / "eitherway.db")) as connection:
        if not left_over:
            connection.execute("PRAGMA wal_checkpoint(FULL)")
    for suffix in ("", *left_over):
        run(["cp", home / f"eitherway.db{suffix}", folder])  # Here it would drop SQLite's locks.
        (folder / f"eitherway.db{suffix}").chmod(0o444)
    folder.chmod(folder_mode)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    done = as_another_user(folder, "export")
    assert (done.stderr, json.loads(done.stdout)["id"]) == ("", outcome.id)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX modes")
def test_another_user_s_private_store_says_whose_it_is(home, folder):
    router()("refund")
    assert ew.flush()
    runtime.replace().close()
    Path(shutil.copy(home / "eitherway.db", folder)).chmod(0)
    folder.chmod(0o755)
    done = as_another_user(folder, "log")
    assert (done.returncode, "user who owns it" in done.stderr) == (2, True)


def test_reading_makes_no_store(store, home):
    assert read_store(store, counts.decisions) == []
    assert eitherway("stats").returncode == 0
    assert not read_store(store, lambda sql: sql.has_table("eitherway_version"))
    assert not home.exists()


def test_a_reader_cannot_write(store):
    router()("refund")
    assert ew.flush()
    for price in (Price(1, 2), None):
        with pytest.raises(OSError, match="only for reading"):
            read_store(store, lambda sql, price=price: set_price(sql, "a:b", price))
