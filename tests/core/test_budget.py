"""`budget=`."""

import asyncio
import json
import subprocess
from datetime import UTC, datetime
from unittest import mock

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._store import budgets
from tests.support.decisions import on_store, records, router
from tests.support.processes import eitherway, eventually, script_command
from tests.support.server import Hangs, Says, answer, error


def cost_a_dollar(model="openai:test"):
    """The test server reports 7 output tokens."""
    eitherway("price", model, "--input", 0, "--output", 1e6 / 7)


def reasons(route, calls):
    return [route(f"help {number}").reason for number in range(calls)]


def spent(decision="route"):
    assert ew.flush()
    return on_store(budgets.balances)[decision].spent


def test_once_it_is_spent_the_rule_answers_also_after_a_restart(store, server, caplog):
    route = router(budget=ew.Budget(calls=5))
    assert reasons(route, 7) == ["unsure"] * 5 + ["over_budget"] * 2
    warnings = [message for message in caplog.messages if "budget" in message]
    assert [("80% used" in w, "It is spent" in w) for w in warnings] == [
        (True, False),
        (False, True),
    ]
    runtime.replace().close()
    outcome = route("help")
    assert (outcome.reason, outcome.source, outcome.fell_back) == ("over_budget", "rule", True)
    assert "0 of 5 requests left" in outcome.detail
    assert (len(server.requests), route("refund").reason) == (5, "sure")


def test_dollars_are_counted_as_the_model_reports_them(store, server):
    cost_a_dollar()
    assert reasons(router(budget=ew.Budget(usd=3)), 5) == ["unsure"] * 3 + ["over_budget"] * 2
    assert spent() == pytest.approx((3, 3))
    [figures] = json.loads(eitherway("stats", "--json").stdout)["decisions"]
    assert (figures["budget"]["left"], figures["cost"]["unknown_calls"]) == (
        {"usd": 0, "calls": None},
        0,
    )


def test_repairs_count_and_errors_cost_no_dollars(server):
    cost_a_dollar()
    server.replies(error(503), Says("No idea."), answer("billing"))
    router(budget=ew.Budget(usd=100))("help")
    assert spent() == pytest.approx((2, 3))


@pytest.mark.alone
def test_a_request_that_times_out_keeps_its_estimate(server):
    cost_a_dollar()
    server.replies(answer("billing"), Hangs())
    route = router(budget=ew.Budget(usd=100))
    assert (route("help").reason, route.using(deadline=1)("help").reason) == ("unsure", "timeout")
    eventually(lambda: server.connections == 0)
    assert spent() == pytest.approx((2, 2))


def test_decisions_share_a_budget_by_its_name(store, server):
    shared = ew.Budget(calls=2, name="support")
    one, other = router(name="one", budget=shared), router(name="other", budget=shared)
    alone = router(name="alone", budget=ew.Budget(calls=2))
    found = [decision("help").reason for decision in (one, other, one, alone)]
    assert found == ["unsure", "unsure", "over_budget", "unsure"]


@pytest.mark.parametrize(
    ("per", "start", "end"),
    [
        ("hour", "2028-02-29T23:00", "2028-03-01T00:00"),
        ("day", "2028-02-29T00:00", "2028-03-01T00:00"),
        ("month", "2028-02-01T00:00", "2028-03-01T00:00"),
        ("month", "2028-12-01T00:00", "2029-01-01T00:00"),
    ],
)
def test_it_renews_with_each_utc_period(server, per, start, end):
    start, end = (datetime.fromisoformat(t).replace(tzinfo=UTC).timestamp() for t in (start, end))
    route, found = router(budget=ew.Budget(calls=1, per=per)), []
    for now in (start, end - 1, end):
        with mock.patch.object(budgets, "time", mock.Mock(time=lambda now=now: now)):
            found.append(route("help"))
    assert [outcome.reason for outcome in found] == ["unsure", "over_budget", "unsure"]
    assert f"{datetime.fromtimestamp(end, UTC):%Y-%m-%d %H:%M}" in found[1].detail


@pytest.mark.parametrize("options", [{"mode": "shadow"}, {"audit": 1}], ids=["shadow", "audit"])
def test_background_work_stops_before_served_calls_do(server, options):
    route = router(budget=ew.Budget(calls=10), **options)
    for _ in range(20):
        route("refund")
    assert [record["llm_result"] for record in records()].count("over_budget") == 12
    assert reasons(route.using(mode="auto"), 3) == ["unsure", "unsure", "over_budget"]


def test_a_dollar_cap_needs_a_price(server):
    route = router(budget=ew.Budget(usd=5))
    outcome = route("help")
    assert (outcome.reason, server.requests) == ("misconfigured", [])
    assert "eitherway price openai:test" in outcome.detail
    cost_a_dollar()
    eventually(lambda: route("help").reason == "unsure")


def test_hits_are_free_and_still_served_once_it_is_spent(server):
    route = router(budget=ew.Budget(calls=1), cache=60)
    assert [route(text).reason for text in "aba"] == ["unsure", "over_budget", "cached"]


def test_a_hook_pays_for_each_question_and_none_for_a_hit(server):
    async def hook(call):
        await call.ask("The same every time.", str)
        return await call.ask(call.args["text"], str)

    route = router(llm=hook, budget=ew.Budget(calls=3), cache=60)
    assert [route(text).reason for text in "aabc"] == ["unsure", "cached", "unsure", "over_budget"]
    assert (len(server.requests), spent().calls) == (3, 3)


@pytest.mark.parametrize("budget", [ew.Budget(calls=2), ew.Budget(usd=2)], ids=["calls", "usd"])
def test_a_hook_with_its_own_client_is_held_to_it(budget):
    cost_a_dollar("openai:own")
    runs = []

    async def hook(call):
        runs.append(call.report(model="openai:own", input_tokens=1, output_tokens=7))
        return "billing"

    assert reasons(router(llm=hook, budget=budget), 3) == ["unsure", "unsure", "over_budget"]
    assert len(runs) == 2


def test_a_hook_that_reports_an_unpriced_model_is_misconfigured_from_then_on():
    async def hook(call):
        call.report(model="openai:own", input_tokens=1, output_tokens=7)
        return "billing"

    assert reasons(router(llm=hook, budget=ew.Budget(usd=2)), 2) == ["unsure", "misconfigured"]


def test_with_the_store_off_a_process_counts_for_itself(server, monkeypatch):
    monkeypatch.setenv("EITHERWAY_STORE", "off")
    assert reasons(router(budget=ew.Budget(calls=2)), 3) == ["unsure", "unsure", "over_budget"]


def test_with_the_store_away_a_process_counts_on_and_tells_it_later(postgres, server, monkeypatch):
    monkeypatch.setenv("EITHERWAY_STORE", postgres.new_database())
    route = router(budget=ew.Budget(calls=30))
    assert (reasons(route, 1), spent().calls) == (["unsure"], 1)
    postgres.crash()
    try:
        assert reasons(route, 5) == ["unsure"] * 3 + ["over_budget"] * 2
    finally:
        postgres.start()
    eventually(ew.flush)
    assert (spent().calls, reasons(route, 1)) == (4, ["unsure"])


def test_a_cold_burst_does_not_run_past_a_dollar_cap(server):
    cost_a_dollar()
    server.replies(answer("billing", delay=0.1))
    route = router(budget=ew.Budget(usd=20), deadline=30)

    async def burst():
        return await asyncio.gather(*(route.acall(f"help {n}") for n in range(100)))

    found = [outcome.reason for outcome in asyncio.run(burst())]
    assert (found.count("unsure"), found.count("over_budget")) == (20, 80)


@pytest.mark.parametrize("cap", ["calls=60", "usd=60"])
def test_four_processes_keep_to_one_cap(store, server, tmp_path, cap):
    cost_a_dollar()
    server.replies(answer("billing", delay=0.02))
    code = f"""
    @ew.decision(prompt="Route it.", budget=ew.Budget({cap}), deadline=60)
    def capped(text: str) -> str:
        return "other"

    async def main():
        async def caller():
            return [(await capped.acall("help")).reason for _ in range(10)]
        print(*sum(await asyncio.gather(*(caller() for _ in range(8))), []))

    from eitherway._store.live import ledger
    ledger._TIMEOUT_SECONDS = 10  # A busy machine must not pass for a store that is away.
    capped.using(mode="rule")("starts the log")
    ew.flush()
    print("ready", flush=True)
    input()
    asyncio.run(main())
    """
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = script_command(tmp_path, code)
    processes = [subprocess.Popen(command, text=True, **pipes) for _ in range(4)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 4
    for process in processes:
        print(file=process.stdin, flush=True)
    found = [word for process in processes for word in process.communicate(timeout=120)[0].split()]
    assert (len(found), set(found)) == (320, {"unsure", "over_budget"})
    assert len(server.requests) == found.count("unsure") == spent("capped").calls == 60
