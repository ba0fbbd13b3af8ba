"""A pause and a cap hold for queued requests, for new processes, and while the store is away."""

import asyncio
import json
import threading

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._store import controls
from eitherway._store.live import state
from tests.support.decisions import on_store, records, router, store_mode
from tests.support.processes import eitherway, eventually
from tests.support.server import Held, answer


def pause(**tags):
    on_store(lambda sql: controls.pause(sql, "route", tags))


def restart():
    runtime.replace().close()


@pytest.fixture
def slow_store(monkeypatch):
    """No process reads the stored state until the test sets this event."""
    gate, read = threading.Event(), state.controls.read

    def held(sql):
        gate.wait(30)
        return read(sql)

    monkeypatch.setattr(state.controls, "read", held)
    yield gate
    gate.set()


@pytest.fixture
def outage(postgres, monkeypatch):
    """Call it to take the store away, and to start as a new process."""
    monkeypatch.setenv("EITHERWAY_STORE", postgres.new_database())

    def begin():
        restart()
        postgres.crash()

    yield begin
    postgres.start()


def test_requests_that_wait_on_a_dollar_budget_are_not_sent_after_a_pause(server):
    eitherway("price", "openai:test", "--input", 0, "--output", 1e6 / 7)
    server.replies(first := Held(answer("billing")))
    route = router(budget=ew.Budget(usd=100), deadline=60)

    async def burst():
        calls = asyncio.gather(*(route.acall(f"help {n}") for n in range(10)))
        await asyncio.to_thread(eventually, lambda: server.requests)
        pause()
        await asyncio.to_thread(eventually, lambda: runtime.active.controls_changes)
        first.gate.set()
        return await calls

    assert sorted(one.reason for one in asyncio.run(burst())) == ["paused"] * 9 + ["unsure"]
    assert ew.flush()
    [figures] = json.loads(eitherway("stats", "--json").stdout)["decisions"]
    assert (len(server.requests), figures["budget"]["spent"]["calls"]) == (1, 1)


@pytest.mark.parametrize(
    "options", [{}, {"mode": "llm", "parallel": True}, {"mode": "shadow"}, {"llm": "hook"}], ids=str
)
def test_a_first_call_asks_no_model_before_it_has_read_the_stored_state(
    server, slow_store, options
):
    hooks_run = []

    async def hook(call):
        hooks_run.append(call)

    pause()
    route = router(deadline=0.3, **options | ({"llm": hook} if "llm" in options else {}))
    assert route("help").source == "rule"
    assert route("refund").value == "billing"
    slow_store.set()
    assert ew.flush()
    assert (server.requests, hooks_run) == ([], [])


@pytest.mark.parametrize(("stored", "reason"), [("rule", "mode"), ("auto", "unsure")])
def test_a_first_call_that_waits_longer_follows_what_it_then_reads(
    server, slow_store, monkeypatch, stored, reason
):
    monkeypatch.setattr(state, "_FIRST_LOAD_SECONDS", {"file": 0})
    store_mode("route", stored)

    @ew.decision(prompt="Route it.", deadline=30)
    def route(text: str) -> str:
        slow_store.set()
        return "other"

    assert route("help").reason == reason


def test_a_process_that_starts_while_the_store_is_away_obeys_the_last_state_seen(server, outage):
    pause(tenant="acme")
    acme = router().using(tags={"tenant": "acme"})
    assert acme("help").reason == "paused"
    outage()
    assert (acme("help").reason, server.requests) == ("paused", [])
    assert router()("help").reason == "unsure"


def test_a_pause_that_has_ended_is_not_obeyed_while_the_store_is_away(server, outage):
    pause()
    assert router()("help").reason == "paused"
    on_store(lambda sql: controls.resume(sql, "route", {}))
    eventually(lambda: router()("help").reason == "unsure")
    outage()
    assert router()("help").reason == "unsure"


def test_a_pause_that_only_the_command_has_seen_is_obeyed(server, outage):
    router()("refund")
    restart()
    assert eitherway("pause", "route").returncode == 0
    outage()
    assert router()("help").reason == "paused"


def test_a_damaged_file_counts_as_away_and_a_deleted_one_as_new(server, home):
    pause()
    assert router()("help").reason == "paused"
    restart()
    (home / "eitherway.db").write_bytes(b"Not a database." * 100)
    assert router()("help").reason == "paused"
    restart()
    (home / "eitherway.db").unlink()
    assert router()("help").reason == "unsure"


@pytest.mark.parametrize("cap", [{"calls": 50}, {"usd": 55}], ids=str)
def test_a_process_spends_a_tenth_of_a_cap_that_it_cannot_read(server, outage, cap):
    eitherway("price", "openai:test", "--input", 0, "--output", 1e6 / 7)
    router()("refund")
    outage()
    outcomes = [router(budget=ew.Budget(**cap))(f"help {n}") for n in range(8)]
    assert [one.reason for one in outcomes] == ["unsure"] * 5 + ["over_budget"] * 3
    assert "store" in outcomes[-1].detail


def test_audits_that_can_demote_a_rule_go_on_to_the_cap_and_then_it_is_unchecked(server):
    route = router(budget=ew.Budget(calls=10), max_disagreement=0.05, audit=1)
    for _ in range(11):
        route("refund")
    assert [record["llm_result"] for record in records()].count("answered") == 10
    found = json.loads(eitherway("stats", "--json").stdout)
    assert "unchecked" in found["warnings"][0]
    assert "unchecked" in found["decisions"][0]["standings"][0]["outlook"]
