"""The first promise: an answer by the deadline.

The model hangs for ever, so a call ends only when its own timer fires. The slack is generous, yet
under the second by which a late timer would miss.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.decisions import router
from tests.support.processes import eventually
from tests.support.server import Drips, Hangs, Held, answer, error

pytestmark = pytest.mark.alone

DEADLINE, SLACK = 0.4, 0.6


def assert_on_time(outcome, started):
    assert (outcome.value, outcome.reason, outcome.fell_back) == ("other", "timeout", True)
    assert DEADLINE * 0.9 <= time.monotonic() - started < DEADLINE + SLACK


def blocking(route):
    started = time.monotonic()
    outcome = route.using(deadline=DEADLINE)("help")
    assert_on_time(outcome, started)
    return outcome


async def awaited(route):
    started = time.monotonic()
    outcome = await route.using(deadline=DEADLINE).acall("help")
    assert_on_time(outcome, started)
    return outcome


@pytest.fixture(params=[blocking, lambda route: asyncio.run(awaited(route))], ids=["sync", "async"])
def call_on_time(request, server):
    router(name="warm")("help")  # The first request imports the HTTP client.
    return request.param


@pytest.mark.parametrize("reply", [Hangs(), Drips()], ids=["hangs", "drips"])
def test_a_slow_server(server, call_on_time, reply):
    server.replies(reply)
    assert call_on_time(router()).usage.calls == 1


def test_a_parallel_request(server, call_on_time):
    server.replies(Hangs())
    assert call_on_time(router(mode="llm", parallel=True)).usage.calls == 1


def test_a_request_on_an_app_s_long_lived_loop(server):
    route = router()

    async def main():
        for _ in range(50):
            await route.acall("help")
        server.replies(Hangs())
        await awaited(route)

    asyncio.run(main())


def test_a_retry(server, call_on_time):
    server.replies(error(500), Hangs())
    assert call_on_time(router()).usage.calls == 2


def test_a_repair(server, call_on_time):
    server.replies(answer(7), Hangs())
    assert call_on_time(router()).usage.calls == 2


def test_a_hook_that_hangs(call_on_time):
    async def llm(call):
        await asyncio.sleep(600)

    call_on_time(router(llm=llm))


def test_a_hook_that_is_slow_to_stop(call_on_time):
    async def llm(call):
        try:
            await asyncio.sleep(600)
        finally:
            await asyncio.sleep(DEADLINE + SLACK)

    call_on_time(router(llm=llm))


def test_a_hook_s_requests_share_one_deadline(server, call_on_time):
    async def llm(call):
        return [await call.ask("Route it.", str) for _ in range(2)]

    server.replies(answer("billing"), Hangs())
    assert call_on_time(router(llm=llm)).usage.calls == 2


def test_a_call_that_waits_in_the_queue(server, call_on_time, monkeypatch):
    monkeypatch.setattr("eitherway._models.http._MAX_IN_FLIGHT", 1)
    held, route = Held(answer("billing")), router(model="openai:busy", deadline=30)
    server.replies(held)
    with ThreadPoolExecutor() as pool:
        pool.submit(route, "help")
        try:
            eventually(lambda: server.requests[-1].body["model"] == "busy")
            assert call_on_time(route).usage.calls == 0
        finally:
            held.gate.set()
