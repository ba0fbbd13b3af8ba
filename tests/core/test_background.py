"""Shadow calls and audits under load."""

import pytest

import eitherway as ew
from eitherway._core.runtime import background
from tests.support.decisions import records, router, store_mode
from tests.support.processes import eventually
from tests.support.server import Held, answer


@pytest.mark.parametrize("backlog_of", ["another decision", "the same decision"])
def test_a_full_backlog_for_another_model_does_not_starve_audits(server, monkeypatch, backlog_of):
    monkeypatch.setattr(background, "MAX_PENDING", 1000)
    held = Held(answer("billing"))
    server.replies(lambda request: held if request.body["model"] == "slow" else answer("technical"))
    route = router(max_disagreement=0.05, audit=1, deadline=600)
    busy = route if backlog_of == "the same decision" else router(name="busy", deadline=600)
    for _ in range(1100):
        busy.using(model="openai:slow", mode="shadow")("help")
    try:
        eventually(lambda: route("refund").reason == "demoted")
    finally:
        ew.configure(mode="rule")
        held.gate.set()


@pytest.mark.parametrize("switch", ["stored", "variable"])
@pytest.mark.parametrize("capacity", [512, 2])
def test_the_off_switch_stops_queued_work(server, monkeypatch, switch, capacity):
    monkeypatch.setattr("eitherway._models.http._MAX_IN_FLIGHT", capacity)
    server.replies(held := Held(answer("billing")))
    route, in_flight = router(mode="shadow", deadline=600), min(64, capacity // 2)
    for _ in range(300):
        route("help")
    eventually(lambda: len(server.requests) == in_flight)
    if switch == "stored":
        store_mode("route", "rule")
        eventually(lambda: route._planner.plan(None).policy.mode == "rule")
    else:
        monkeypatch.setenv("EITHERWAY_MODE", "rule")
    held.gate.set()
    results = [record["llm_result"] for record in records()]
    assert len(server.requests) == results.count("answered") == in_flight
    assert results.count("cancelled") == 300 - in_flight


def test_the_backlog_is_bounded_in_bytes(server, monkeypatch, caplog):
    monkeypatch.setattr(background, "MAX_BYTES", 2_000_000)
    server.replies(held := Held(answer("billing")))
    route = router(mode="shadow", deadline=600)
    for _ in range(30):
        route("x" * 100_000)
    held.gate.set()
    assert 5 <= sum(record["compare_chance"] for record in records()) <= 10
    assert "skipped" in caplog.text


@pytest.mark.parametrize(("is_shared", "compared"), [(False, range(15, 25)), (True, [50])])
def test_an_excluded_argument_counts_unless_every_call_shares_it(
    server, monkeypatch, is_shared, compared
):
    monkeypatch.setattr(background, "MAX_BYTES", 2_000_000)
    server.replies(held := Held(answer("billing")))

    @ew.decision(prompt="Route it.", mode="shadow", exclude="pages", deadline=600)
    def route(pages: list[str]) -> str:
        return "other"

    every = [[str(number) * 10_000 for number in range(10)] for _ in range(50)]
    for pages in every:
        route(every[0] if is_shared else pages)
    held.gate.set()
    assert sum(record["compare_chance"] for record in records()) in compared


def test_a_batch_of_large_rows_waits_for_room_and_skips_no_comparison(server, monkeypatch):
    monkeypatch.setattr(background, "MAX_BYTES", 2_000_000)
    server.replies(answer("billing", delay=0.05))
    assert len(list(router(mode="shadow").map(["x" * 50_000] * 100, concurrency=4))) == 100
    assert {record["llm_result"] for record in records()} == {"answered"}
