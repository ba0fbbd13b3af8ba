"""What the apps keep of their users' data is closed to the machine's other users."""

import os
import sys

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from eitherway.apps import coach, compose, modgen
from eitherway.apps.coach._web import upload
from eitherway.apps.compose import _issues
from eitherway.apps.modgen._serve.app import create_app
from tests.support.coach import done, strong_file
from tests.support.processes import run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(*paths):
    assert paths
    return [path.name for path in paths if path.stat().st_mode & 0o077]


def test_compose_s_reports_kept_screens_and_harvest(home):
    _issues.report(trace="x" * 300_000, title="A request", reporter="user")
    intent = "a volunteer form with name and phone"
    compose.keep(intent, compose.generate(intent)["draft_plan"])
    written = [path for path in (home / "compose").rglob("*") if path.stat().st_size]  # No lock.
    assert (len(written), open_to_others(*written)) == (6, [])


def test_a_training_log_that_waits_for_its_preview(home, tmp_path):
    log = strong_file(tmp_path, done(0))
    coach.import_log(log, unit="kg")
    app = FastAPI()
    app.include_router(upload.router)
    TestClient(app).post("/1/import", files={"file": log.read_bytes()}, follow_redirects=False)
    assert open_to_others(*(home / "coach/uploads").iterdir()) == []


def test_a_module_s_own_database(tmp_path):
    (tmp_path / "shop.sql").write_text("CREATE TABLE customer (id integer PRIMARY KEY, name text)")
    modgen.build(tmp_path / "shop.sql", tmp_path / "served")
    create_app(tmp_path / "served", None)
    modgen.build(tmp_path / "shop.sql", tmp_path / "code", mode="code")
    code = "from app.database import open_database; open_database().dispose()"
    assert run([sys.executable, "-c", code], tmp_path / "code").returncode == 0
    databases = list(tmp_path.glob("[sc]*/*.db"))
    assert (len(databases), open_to_others(*databases)) == (2, [])
