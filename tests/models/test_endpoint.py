"""The breaker, and the bound on calls in flight."""

import asyncio
import functools
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import eitherway as ew
from eitherway._models import breaker, http
from eitherway._models.app_loop import REPLIES_TO_TRUST
from eitherway._models.breaker import FAILURES_TO_OPEN, Breaker
from eitherway._models.semaphore import Semaphore
from tests.support.decisions import router
from tests.support.processes import eventually
from tests.support.server import Hangs, Held, ModelServer, answer, error


@pytest.fixture(autouse=True)
def long_cooldown(monkeypatch):
    """An open breaker stays open, however slowly a test runs."""
    monkeypatch.setattr(breaker, "COOLDOWN_SECONDS", 3600)


def test_an_outage_opens_the_breaker_for_that_endpoint_alone_and_says_so(server, caplog):
    server.replies(error(503, "Down for lunch"))
    route = router()
    for _ in range(FAILURES_TO_OPEN):
        route("help")
    sent = len(server.requests)
    outcome = route("help")
    assert (outcome.reason, outcome.usage.calls, len(server.requests)) == ("unavailable", 0, sent)
    assert "Down for lunch" in outcome.detail
    assert caplog.text.count("breaker of 'route'") == 1
    with ModelServer() as other:
        assert route.using(model=ew.Model("openai:test", base_url=other.url))("a").source == "llm"


@pytest.mark.parametrize("fault", [Hangs(), error(500)], ids=["timeout", "500"])
def test_one_decision_s_failures_do_not_shut_out_another(server, fault):
    sick, healthy = router(deadline=0.2), router(name="healthy", deadline=0.2)
    healthy.using(deadline=10)("loads the client")
    server.replies(fault)
    tickets = (f"ticket {number}" for number in range(100))
    eventually(lambda: "breaker" in sick(next(tickets)).detail)
    server.replies(answer("billing"))
    eventually(lambda: healthy("ticket 0").usage.calls == 1)


def test_one_input_s_failures_do_not_shut_out_another_and_closing_is_logged(server, caplog):
    server.replies(lambda request: error(500) if "poison" in str(request.body) else answer("other"))
    route = router()
    eventually(lambda: "breaker" in route("poison").detail)
    assert route("help").source == "llm"
    assert ["opened" in r.message for r in caplog.records if "breaker" in r.message] == [
        True,
        False,
    ]


@pytest.mark.parametrize("header", [{}, {"Retry_After": "1"}, {"Retry_After": "60"}], ids=str)
@pytest.mark.alone
def test_a_burst_at_a_rate_limited_server_shares_one_backoff(server, header):
    server.replies(error(429, **header))
    route = router(deadline=10)

    async def burst():
        return await asyncio.gather(*(route.acall(f"ticket {n}") for n in range(100)))

    outcomes = asyncio.run(burst())
    assert {outcome.reason for outcome in outcomes} == {"rate_limited"}
    assert len(server.requests) < 150
    assert max(outcome.elapsed for outcome in outcomes) < 7


def test_a_burst_is_answered_once_the_limit_lifts(server):
    first_request_at = functools.cache(time.monotonic)

    def reply(request):
        is_limited = time.monotonic() < first_request_at() + 0.5
        return error(429, Retry_After="0.5") if is_limited else answer("billing")

    server.replies(reply)
    with ThreadPoolExecutor(30) as pool:
        assert {o.source for o in pool.map(router(deadline=60), ["help"] * 30)} == {"llm"}


def test_one_key_s_rate_limit_does_not_hold_back_another(server):
    server.replies(error(429, Retry_After="600"), answer("billing"))
    first, second = (router(model=ew.Model("openai:test", api_key=key)) for key in "ab")
    assert [first("a").reason, second("b").reason, first("c").reason] == [
        "rate_limited",
        "unsure",
        "rate_limited",
    ]


def test_a_hanging_server_shuts_out_only_calls_that_are_no_more_patient(server):
    route = router()
    route("loads the client")
    server.replies(Hangs())
    eventually(lambda: route.using(deadline=0.1)("help").reason == "unavailable")
    server.replies(answer("billing"))
    assert route("help").source == "llm"


@pytest.mark.parametrize("reply", [error(400), answer(7)])
def test_a_server_that_replies_is_not_down(server, reply):
    server.replies(reply)
    route = router()
    assert all(route("help").usage.calls for _ in range(FAILURES_TO_OPEN * 2))


def test_one_outright_failure_does_not_make_impatient_timeouts_an_outage():
    slow = Breaker()
    slow.failed(0, "503", 1)
    for _ in range(FAILURES_TO_OPEN):
        slow.failed(0, "timeout", 1, timeout=0.1)
    assert (slow.blocks(0, 0.1, 1), slow.blocks(0, 10, 1)) == (True, False)


@pytest.mark.alone
def test_an_app_that_stalls_its_own_loop_opens_no_breaker_but_an_outage_still_does(server):
    route = router(deadline=0.3)

    async def main():
        for _ in range(REPLIES_TO_TRUST):
            await route.using(deadline=10).acall("help")
        server.replies(answer("billing", delay=0.02))
        calls = asyncio.gather(*(route.acall("help") for _ in range(FAILURES_TO_OPEN * 2)))
        await asyncio.sleep(0)
        time.sleep(0.3)
        await calls
        assert (await route.acall("help")).usage.calls == 1
        server.replies(Hangs())
        await asyncio.gather(*(route.acall("help") for _ in range(FAILURES_TO_OPEN)))
        await asyncio.sleep(0.1)
        assert (await route.acall("help")).reason == "unavailable"

    asyncio.run(main())


def test_shadow_calls_leave_room_for_callers(server, monkeypatch):
    monkeypatch.setattr(http, "_MAX_IN_FLIGHT", 4)
    held = Held(answer("billing"))
    server.replies(held, held, answer("technical"))
    route = router(model="openai:shared")
    for _ in range(10):
        route.using(mode="shadow")("help")
    eventually(lambda: len(server.requests) == 2)
    assert (route("help").value, len(server.requests)) == ("technical", 3)
    held.gate.set()


def test_one_probe_at_a_time_gets_through():
    down = Breaker()
    for _ in range(FAILURES_TO_OPEN):
        assert down.allow(0, 10, 1)
        down.failed(0, "down", 1)
    later = breaker.COOLDOWN_SECONDS
    assert [down.allow(now, 10, 1) for now in (later - 1, later, later)] == [False, True, False]
    assert down.allow(2 * later, 10, 1)  # The first probe never reported back.


def test_calls_in_flight_are_bounded_and_queueing_counts_against_the_deadline(server, monkeypatch):
    monkeypatch.setattr(http, "_MAX_IN_FLIGHT", 3)
    held = Held(answer("billing"))
    server.replies(held)
    route = router(model="openai:bounded")
    with ThreadPoolExecutor(10) as pool:
        outcomes = pool.map(route, ["help"] * 10)
        eventually(lambda: len(server.requests) == 3)
        queued = route.using(deadline=0.2)("help")
        assert (queued.reason, queued.usage.calls, len(server.requests)) == ("timeout", 0, 3)
        held.gate.set()
    assert {outcome.source for outcome in outcomes} == {"llm"}


@pytest.mark.alone
def test_calls_that_queue_behind_answered_ones_do_not_open_the_breaker(server, monkeypatch, caplog):
    monkeypatch.setattr(http, "_MAX_IN_FLIGHT", FAILURES_TO_OPEN)
    held = Held(answer("billing"))
    server.replies(*[held] * FAILURES_TO_OPEN, Hangs())
    route = router(model="openai:queued", deadline=30)

    async def burst():
        first = [asyncio.create_task(route.acall(f"first {n}")) for n in range(FAILURES_TO_OPEN)]
        await asyncio.to_thread(eventually, lambda: len(server.requests) == FAILURES_TO_OPEN)
        queued = [route.using(deadline=2).acall(f"next {n}") for n in range(FAILURES_TO_OPEN)]
        asyncio.get_running_loop().call_later(0.3, held.gate.set)
        return await asyncio.gather(*first, *queued)

    assert {outcome.reason for outcome in asyncio.run(burst())} == {"unsure", "timeout"}
    assert "breaker" not in caplog.text


def test_no_slot_is_lost_or_made_by_cancellations_on_many_loops():
    slots, holders, most = Semaphore(3), set(), []

    async def hold():
        await slots.acquire()
        holders.add(asyncio.current_task())
        try:
            most.append(len(holders))
            await asyncio.sleep(0.001)
        finally:
            holders.remove(asyncio.current_task())
            slots.release()

    async def crowd(seed):
        patience = random.Random(seed)
        waits = [asyncio.wait_for(hold(), patience.uniform(0, 0.1)) for _ in range(200)]
        await asyncio.gather(*waits, return_exceptions=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: asyncio.run(crowd(seed)), range(4)))
    assert (max(most), slots._free) == (3, 3)


@pytest.mark.alone
def test_the_tail_of_a_burst_does_not_open_the_breaker(server):
    route = router(deadline=1)
    route("warm up")
    server.replies(*[Hangs()] * 8, answer("billing", delay=0.5), answer("billing"))

    async def burst():
        return await asyncio.gather(*(route.acall("hello") for _ in range(9)))

    assert sorted(outcome.reason for outcome in asyncio.run(burst())) == [
        *["timeout"] * 8,
        "unsure",
    ]
    assert route("hello").source == "llm"


def test_a_timer_that_fires_late_does_not_hide_a_reply():
    found = Breaker()
    found.replied(now=10.5)
    found.timed_out(now=12, until=11, timeout=1, input_hash=0)
    assert found.failures == 0
