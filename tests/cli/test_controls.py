"""Roll-outs and pauses, set by command and obeyed by a running process."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import eitherway as ew
from eitherway import plugin
from eitherway._base import settings
from eitherway._core import runtime
from eitherway._models import http
from eitherway._store import controls
from tests.support.decisions import on_store, records, router
from tests.support.processes import eitherway, eventually, run_quietly
from tests.support.server import Held, answer

USERS = range(1000)


def command(*arguments):
    """Runs it, and waits until this process has seen the change."""
    router().using(mode="rule")("starts the reader")
    done = eitherway(*arguments, "--force")
    assert done.returncode == 0, done.stderr
    state = runtime.active.open_store(settings.current().store).state
    state.read_soon()
    eventually(lambda: state.controls == on_store(controls.read))
    return done


def users_in(route):
    with ew.testing.force_answer("billing"):
        return {u for u in USERS if route.using(tags={"user_id": u})("help").source == "llm"}


def test_a_roll_out_takes_its_share_and_raising_it_drops_nobody(store):
    route = router(mode="llm")
    command("mode", "route", "rule")
    done = command("mode", "route", "auto", "--share", "10%", "--by", "user_id")
    assert "auto for 10% of calls by user_id, and rule for the rest" in done.stdout
    few = users_in(route)
    command("mode", "route", "auto", "--share", "0.5")
    many = users_in(route)
    assert (70 < len(few) < 130, 450 < len(many) < 550, few < many) == (True, True, True)
    command("mode", "route", "rule")
    assert users_in(route) == set()


def test_every_process_picks_the_same_users_however_the_id_is_typed(server, tmp_path):
    command("mode", "route", "rule", "--share", "50%", "--by", "user_id")
    code = """
    print(*(u for u in range(40) if route.using(tags={"user_id": str(u)})("help").source == "llm"))
    """
    there = {int(user) for user in run_quietly(tmp_path, code).split()}
    assert there == users_in(router()) & set(range(40))
    assert 5 < len(there) < 35


def test_a_call_without_the_tag_is_outside(server):
    command("mode", "route", "llm", "--share", "100%", "--by", "user_id")
    route = router(mode="rule")
    for tags in (None, {"tenant": 1}, {"user_id": None}, {"user_id": 0}):
        route.using(tags=tags)("help")
    assert [(r["mode"], r["mode_set_by"]) for r in records()[1:]] == [
        *[("rule", "outside_rollout")] * 3,
        ("llm", "inside_rollout"),
    ]
    assert plugin.mode_in_force(route.using(tags={"user_id": 0})) == "llm"


@pytest.mark.parametrize(
    "arguments",
    [
        "auto --share 10%",
        "auto --by user_id",
        "--share 10% --by user_id",
        "auto --share 10 --by user_id",
        "auto --share 1 --by user_id",
        "auto --share 1.0 --by user_id",
        "--clear --share 10% --by user_id",
    ],
)
def test_a_roll_out_that_is_not_whole_changes_nothing(arguments):
    assert eitherway("mode", "route", *arguments.split(), "--force").returncode == 2
    assert json.loads(eitherway("mode", "route", "--json").stdout) == {
        "decision": "route",
        "mode": None,
    }


def test_mode_warns_of_calls_that_set_their_own(store, server):
    router()("help")
    ew.flush()
    assert "Warning" not in eitherway("mode", "route", "rule").stderr
    router().using(mode="llm")("help")
    ew.flush()
    warning = eitherway("mode", "route", "rule").stderr
    assert "1 recent call got the mode llm from using(mode=)" in warning
    assert "eitherway pause" in warning


def test_a_pause_beats_every_mode_and_resume_ends_it(store, server, monkeypatch):
    command("pause", "route")
    route = router(audit=1, parallel=True)
    outcome = route.using(mode="llm")("help")
    assert (outcome.source, outcome.reason, outcome.fell_back) == ("rule", "paused", False)
    assert (route("refund").reason, route.using(mode="shadow")("help").reason) == ("sure", "mode")
    monkeypatch.setenv("EITHERWAY_MODE", "hybrid")
    runtime.replace().close()  # Even a new process's first call obeys it.
    assert (route("help").reason, ew.flush(), server.requests) == ("paused", True, [])
    assert "'route' is paused for all calls" in eitherway("stats").stdout
    assert "not paused" in command("resume", "route").stdout
    assert route("help").source == "llm"


def test_a_tag_s_pause_spares_other_calls_and_outlasts_the_whole_one(store, server):
    def reasons():
        tags = ({"tenant": 42, "user": 1}, {"tenant": "42"}, {"tenant": 7}, None)
        return [router().using(tags=one)("help").reason for one in tags]

    command("pause", "route", "--tag", "tenant=42")
    command("pause", "route", "--tag", "tenant=42")
    command("pause", "route")
    assert reasons() == ["paused"] * 4
    assert "eitherway resume route --tag tenant=42" in command("resume", "route").stdout
    assert reasons() == ["paused", "paused", "unsure", "unsure"]
    assert "no pause for just tenant=7" in command("resume", "route", "--tag", "tenant=7").stderr
    done = command("resume", "route", "--tag", "tenant=42", "--json")
    assert (json.loads(done.stdout)["pauses"], reasons()) == ([], ["unsure"] * 4)


def test_ending_a_roll_out_says_so():
    for ending in ("auto", "--clear"):
        command("mode", "route", "llm", "--share", "1%", "--by", "user_id")
        assert "ends the roll-out of llm for 1%" in command("mode", "route", ending).stderr
        assert "roll-out" not in command("mode", "route", ending).stderr


@pytest.mark.parametrize("mode", ["auto", "shadow"])
def test_a_pause_stops_calls_that_are_queued(server, monkeypatch, mode):
    monkeypatch.setattr(http, "capacity", lambda: 1)
    server.replies(held := Held(answer("billing")))
    route = router(mode=mode, deadline=60).using(tags={"tenant": "acme"})
    with ThreadPoolExecutor() as pool:
        for number in range(4):
            pool.submit(route, f"help {number}")
        eventually(lambda: server.requests)
        command("pause", "route", "--tag", "tenant=acme")
        held.gate.set()
    results = sorted(record["llm_result"] for record in records() if record["tags"])
    assert results == ["answered", *["paused" if mode == "auto" else "cancelled"] * 3]
    assert len(server.requests) == 1
