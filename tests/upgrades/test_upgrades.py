import json
import shutil
from datetime import date
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import eitherway as ew
from eitherway._base import settings
from eitherway._batch.target import load
from eitherway._console.app import create_app
from eitherway._store.db import migrations
from eitherway._store.db.connection import read_store as read_log
from eitherway.apps import coach, compose
from tests.support.decisions import on_store
from tests.support.processes import eitherway
from tests.upgrades.reading import KEPT, printed, read_files, read_store

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    monkeypatch.setenv("EITHERWAY_HOME", str(folder / "home"))
    monkeypatch.setenv("EITHERWAY_RETENTION_DAYS", "off")
    return folder


@pytest.fixture(params=["sqlite", "postgres"])
def expected(request, stored, monkeypatch):
    """Makes the old store of each database the current one, and gives what it held."""
    if request.param == "sqlite":
        return json.loads((stored / "expected.json").read_text())
    url = request.getfixturevalue("postgres").new_database()
    with pytest.importorskip("psycopg").connect(url) as connection:
        connection.execute((stored / "postgres/store.sql").read_bytes())
    (stored / "home/eitherway.db").unlink()
    monkeypatch.setenv("EITHERWAY_STORE", url)
    return json.loads((stored / "postgres/expected.json").read_text())


def assert_holds(found, expected, where):
    """A later release may add fields, and must keep every one that there was."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for place, value in enumerate(expected):
            assert_holds(found[place], value, f"{where}[{place}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3), where
    else:
        assert found == expected, where


@pytest.mark.parametrize("is_migrated", [False, True])
def test_everything_reads_back_as_it_did(stored, expected, is_migrated):
    if is_migrated:
        on_store(lambda sql: None)
    found = read_store(stored)
    if expected.keys() - found.keys():  # The files are kept once, beside the SQLite store.
        pytest.importorskip("onnxruntime")
        found |= read_files(stored)
    assert_holds(found, expected, stored.name)


@pytest.mark.parametrize("stored", FORMATS[:2], ids=lambda path: path.name, indirect=True)
def test_reading_leaves_the_log_to_the_release_that_wrote_it(stored, expected, tmp_path):
    store, app = settings.current().store, stored / "app.py"
    before = read_log(store, migrations.revision)
    learn = ["learn", "route", "--max-disagreement", 0.3, "--encoder", "none", "-o", tmp_path / "f"]
    replays = [["replay", f"{app}:{name}"] for name in {r["decision"] for r in expected["records"]}]
    for words in (
        *(["log"], ["stats"], ["export"], ["price"], ["mode", "route"], learn),
        *(["prune", "--days", 1, "--dry-run"], ["forget", "--tag", "user=1", "--dry-run"]),
        *(["calibrate", "route", "--max-disagreement", 0.3], ["coach", "export"], *replays),
    ):
        assert "cannot be used" not in eitherway(*words).stderr, words
        assert read_log(store, migrations.revision) == before, words
    client, record = TestClient(create_app(store), "http://localhost"), expected["records"][0]["id"]
    for path in ("", "decision?name=route", "divergences", "calls", f"records/{record}"):
        client.get(f"/{path}").raise_for_status()
        assert read_log(store, migrations.revision) == before, path
    assert before < migrations.revisions()[-1].stem


def test_a_rule_keeps_what_it_earned(stored, expected):
    route = load(f"{stored}/app.py:route")
    with ew.testing.force_answer("billing"):
        assert [route(text).reason for text in ("a refund", "hello")] == ["earned", "unsure"]
    assert ew.flush()


def test_new_data_goes_in_beside_the_old(stored, expected):
    route = load(f"{stored}/app.py:route")
    with ew.testing.force_answer("technical"):
        outcome = route("hello")
    route.override(outcome.id, "legal")
    workout = coach.plan_workout("squat", day=date(2026, 3, 23))
    assert ew.flush()
    records = {record["id"]: record for record in printed("log", "-n", 1000)}
    assert records[outcome.id]["override"]["value"] == "legal"
    old = [records[record["id"]] for record in expected["records"]]
    assert_holds(old, expected["records"], "records")
    assert workout["id"] not in [one["id"] for one in expected["workouts"]]


@pytest.mark.parametrize("stored", FORMATS[1:], ids=lambda path: path.name, indirect=True)
def test_a_learner_a_pause_and_a_kept_screen_still_work(stored, expected, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")
    is_money, topic = (load(f"{stored}/app.py:{name}") for name in ("is_money", "topic"))
    with ew.testing.force_answer(False):
        assert ew.flush()
        outcome = is_money("About my invoice")
    assert (outcome.reason, outcome.value) == ("learned", True)
    with ew.testing.force_answer("billing"):
        assert topic.using(tags={"user": 1})("Hello").reason == "paused"
    assert compose.generate(KEPT)["match"].startswith("kept-")


@pytest.mark.parametrize("stored", FORMATS[2:], ids=lambda path: path.name, indirect=True)
def test_a_correction_and_an_edited_stock_screen_still_work(stored, expected, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")
    is_urgent = load(f"{stored}/app.py:is_urgent")
    with ew.testing.force_answer(False):
        is_urgent("acme", "Hello")
        assert ew.flush()
        answers = [is_urgent(tenant, "Nobody can sign in").value for tenant in ("acme", "other")]
    assert answers == [True, False]
    assert "Phone" in compose.render_html(compose.generate("our contact page")["messages"])
