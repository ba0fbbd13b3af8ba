import json
import os
import subprocess

import pytest

import eitherway as ew
from eitherway._store import controls, feedback, removal
from eitherway.testing import force_answer
from tests.support.decisions import days_ago, on_store, records, router, summaries
from tests.support.processes import eitherway, eventually, script_command
from tests.support.server import Held, answer

pytestmark = pytest.mark.usefixtures("store")


def rows_in(table):
    return on_store(lambda sql: sql.read(f"SELECT count(*) FROM {table}"))[0][0]


def with_all_attached(route):
    """A divergence with an override and a verdict."""
    with force_answer("billing"):
        outcome = route("a private matter")
    assert ew.flush()
    route.override(outcome.id, "technical")
    on_store(lambda sql: feedback.set_verdict(sql, outcome.id, "neither"))


def test_a_logging_process_prunes_by_itself_in_batches(monkeypatch, tmp_path):
    monkeypatch.setenv("EITHERWAY_RETENTION_DAYS", "off")
    route = router()
    with days_ago(91):
        for _ in range(removal.BATCH * 2 + 1):
            route("refund")
    with days_ago(89):
        kept = route("refund")
    assert ew.flush()
    # A process prunes once a minute, so the old records must all be there when it starts.
    command = script_command(tmp_path, "route('refund'); sys.stdin.read()")
    environment = os.environ | {"EITHERWAY_RETENTION_DAYS": "90"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment):
        eventually(lambda: len(records()) == 2)
    assert records()[0]["id"] == kept.id
    assert summaries()[0].calls == 2


@pytest.mark.parametrize(("setting", "left"), [("7", 1), ("off", 3), ("ninety", 3), ("0", 3)])
def test_retention_is_configurable_and_a_typo_deletes_nothing(monkeypatch, setting, left):
    monkeypatch.setenv("EITHERWAY_RETENTION_DAYS", setting)
    for age in (1000, 8, 6):
        with days_ago(age):
            router()("refund")
    assert ew.flush()
    eitherway("prune")
    assert len(records()) == left


def test_prune_takes_all_that_is_attached_and_nothing_of_an_app_s():
    ew.configure(retention_days="off")
    with days_ago(100):
        with_all_attached(router(mode="shadow"))
    on_store(lambda sql: sql.run("CREATE TABLE workouts AS SELECT 0 AS created_at"))
    on_store(lambda sql: controls.set_mode(sql, "route", "llm"))
    assert "Would remove 1 record" in eitherway("prune", "--dry-run").stdout
    assert json.loads(eitherway("prune", "--json").stdout)["removed"] == 1
    emptied = [f"eitherway_{name}" for name in ("records", "overrides", "verdicts", "counts")]
    assert [rows_in(table) for table in emptied] == [0, 0, 0, 0]
    assert (rows_in("workouts"), rows_in("eitherway_modes")) == (1, 1)


def test_forget_removes_one_person_whole(home):
    route = router()
    with_all_attached(route.using(tags={"user_id": 42}))
    route.using(tags={"plan": "pro", "user_id": "42"})("refund")
    others = [
        {"user_id": 420},
        {"user_id": 142},
        {"other_user_id": 42},
        {"user_id": 1, "n": 42},
        None,
    ]
    for tags in others:
        route.using(tags=tags)("refund")
    assert ew.flush()
    assert (
        "Would remove 2 records" in eitherway("forget", "--tag", "user_id=42", "--dry-run").stdout
    )
    assert "Removed 2 records" in eitherway("forget", "--tag", "user_id=42").stdout
    assert [record["tags"] or None for record in records()] == others
    assert (rows_in("eitherway_overrides"), rows_in("eitherway_verdicts")) == (0, 0)
    assert (summaries()[0].calls, summaries()[0].compared) == (5, 0)
    assert not any(b"a private matter" in file.read_bytes() for file in home.glob("*"))


@pytest.mark.parametrize("name", ["zoë@example.com", 'a"b\\c', "100%", "a_b", "x'; --?!", "a=b"])
def test_a_tag_is_matched_as_text(name):
    for tag in (name, name.upper() + "x", "axb", "1000"):
        router().using(tags={"user": tag})("refund")
    assert ew.flush()
    eitherway("forget", "--tag", f"user={name}")
    assert len(left := [record["tags"]["user"] for record in records()]) == 3
    assert name not in left


def test_a_comparison_that_ends_later_does_not_bring_a_forgotten_record_back(server):
    server.replies(held := Held(answer("billing")))
    router(mode="shadow", deadline=60).using(tags={"user_id": 1})("a private matter")
    eventually(lambda: rows_in("eitherway_records"))
    eitherway("forget", "--tag", "user_id=1")
    held.gate.set()
    assert (records(), rows_in("eitherway_counts")) == ([], 0)


@pytest.mark.parametrize(
    ("stored", "typed", "others"),
    [
        (42.0, "42", [420, 42.5, "042"]),
        (42, "42.0", [142, "42.00"]),
        (1e21, "1000000000000000000000", [1e20]),
        (2**63 + 1, str(2**63 + 1), [2**63]),
        (0.5, "0.50", [5]),
        (True, "True", [1]),
        ("007", "007", [7, "7"]),
    ],
)
def test_forget_finds_a_value_however_it_is_written(store, stored, typed, others):
    for value in (stored, *others):
        router().using(tags={"user_id": value})("refund")
    assert ew.flush()
    assert eitherway("forget", "--tag", f"user_id={typed}").returncode == 0
    assert [record["tags"]["user_id"] for record in records()] == others


def test_forget_reaches_the_override_of_a_record_whose_redact_failed(store):
    route = router(redact=lambda record: 1 / 0)
    for user in ("ada@example.com", "bob@example.com"):
        route.override(route.using(tags={"user": user, "n": 1.0})("refund").id, "other")
    assert [record["tags"] for record in records()] == [{}, {}]
    assert "example" not in str(on_store(lambda sql: sql.read("SELECT * FROM eitherway_records")))
    assert eitherway("forget", "--tag", "user=ada@example.com", "--tag", "n=1").returncode == 0
    kept = on_store(lambda sql: sql.read("SELECT record_id FROM eitherway_overrides"))
    assert kept == [(record["id"],) for record in records()]
    assert len(kept) == 1
