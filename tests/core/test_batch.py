"""`map` and `amap`."""

import asyncio
import contextlib
import contextvars
import threading
import time
from itertools import count, islice

import pytest
import trio

import eitherway as ew
from eitherway._core.ask import batch_retry
from eitherway._core.batch import READ_AHEAD
from eitherway._models import breaker
from tests.support.decisions import records, router
from tests.support.processes import eventually
from tests.support.server import Held, Raw, answer, error


def blocking(decision, rows, **options):
    return list(decision.map(rows, **options))


async def collect(decision, rows, options):
    return [outcome async for outcome in decision.amap(rows, **options)]


def under_asyncio(decision, rows, **options):
    return asyncio.run(collect(decision, rows, options))


def under_trio(decision, rows, **options):
    return trio.run(collect, decision, rows, options)


@pytest.fixture(params=[blocking, under_asyncio, under_trio])
def outcomes_of(request):
    return request.param


@pytest.fixture(autouse=True)
def short_cooldown(monkeypatch):
    monkeypatch.setattr(breaker, "COOLDOWN_SECONDS", 0.2)


def text_of(request):
    return request.body["messages"][-1]["content"]


def failing_for(seconds, failure):
    """From the first request on."""
    until = []

    def reply(request):
        until.append(time.monotonic() + seconds)
        return failure if time.monotonic() < until[0] else answer("billing")

    return reply


def test_rows_run_at_once_and_come_out_in_order(server, outcomes_of):
    first = Held(answer("technical"))

    def reply(request):
        if len(server.requests) == 30:
            first.gate.set()
        return first if '"0"' in text_of(request) else answer("billing")

    server.replies(reply)
    outcomes = outcomes_of(router(deadline=60), map(str, range(30)), concurrency=3)
    assert [outcome.value for outcome in outcomes] == ["technical"] + ["billing"] * 29
    assert server.connections <= 6  # Three each, if the app's loop took over from the library's.


def test_a_row_is_a_mapping_of_arguments_or_the_one_argument(outcomes_of):
    @ew.decision(prompt="Add.", mode="rule")
    def add(a: int, /, b: int = 10) -> int:
        return a + b

    @ew.decision(prompt="Count.", mode="rule")
    async def size(ticket: dict[str, int]) -> int:
        return len(ticket)

    rows = [1, {"a": 1, "b": 2}, {"a": 2, "another": "column"}]
    assert [outcome.value for outcome in outcomes_of(add, rows)] == [11, 3, 12]
    rows = [{"x": 1, "y": 2}, {"ticket": {"x": 1}}]
    assert [outcome.value for outcome in outcomes_of(size, rows)] == [2, 1]
    with pytest.raises(TypeError, match=r"no value for text.*keys are: txt"):
        outcomes_of(router(), [{"txt": "help"}])


def test_using_and_the_caller_s_context_reach_each_row(outcomes_of):
    tenant = contextvars.ContextVar("tenant")

    class Desk:
        @ew.decision(prompt="Say.")
        def whose(self, text: str) -> str:
            return tenant.get()

    tenant.set("acme")
    (outcome,) = outcomes_of(Desk().whose.using(mode="rule", tags={"job": 1}), ["help"])
    assert (outcome.value, outcome.reason, records()[0]["tags"]) == ("acme", "mode", {"job": 1})


def test_nothing_is_paid_for_until_it_is_wanted(server):
    inputs = count()
    with contextlib.closing(router().map(map(str, inputs), concurrency=4)) as outcomes:
        assert next(inputs) == 0
        next(outcomes)
        read = next(inputs)
        time.sleep(0.2)
        assert next(inputs) == read + 1
    assert len(server.requests) <= read


def test_a_slow_row_holds_the_input_back():
    gate, read = threading.Event(), []

    @ew.decision(prompt="Say.", mode="rule")
    def echo(number: int) -> int:
        if number == 0:
            gate.wait(1)
            read.append(next(inputs))
        return number

    inputs = count()
    with contextlib.closing(echo.map(inputs, concurrency=4)) as outcomes:
        assert [outcome.value for outcome in islice(outcomes, 3)] == [0, 1, 2]
    assert read[0] <= READ_AHEAD + 4


def test_an_exception_is_raised_in_its_turn():
    @ew.decision(prompt="Divide.", mode="rule")
    def divide(number: int) -> int:
        return 6 // number

    def broken_input():
        yield from (3, 2)
        raise OSError

    for rows, raised in (([3, 2, 0, 1], ZeroDivisionError), (broken_input(), OSError)):
        outcomes = divide.map(rows)
        assert (next(outcomes).value, next(outcomes).value) == (2, 3)
        with pytest.raises(raised):
            next(outcomes)


def test_amap_takes_an_async_input_and_cancels_its_requests_when_closed(server):
    server.replies(lambda r: answer("billing") if '"0"' in text_of(r) else Held(answer("other")))

    async def rows():
        for number in count():
            yield str(number)

    async def main():
        async with contextlib.aclosing(router(deadline=600).amap(rows(), concurrency=3)) as results:
            assert (await anext(results)).value == "billing"
        async with asyncio.timeout(30):  # The server holds every request that is not cancelled.
            await asyncio.gather(*others(), return_exceptions=True)
        return others()

    def others():
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert asyncio.run(main()) == set()
    eventually(lambda: server.connections <= 1)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("help", {}, "not a str"),
        ({"text": "help"}, {}, "not a dict"),
        ([], {"concurrency": 0}, "from 1 to"),
        ([], {"max_wait": -1}, "seconds"),
    ],
)
def test_a_mistake_raises_at_once(rows, options, message):
    for method in (router().map, router().amap):
        with pytest.raises((TypeError, ValueError), match=message):
            method(rows, **options)


@pytest.mark.parametrize("failure", [error(503), error(429), error(429, Retry_After=1)])
def test_a_batch_waits_out_a_short_outage_with_one_record_a_row(server, outcomes_of, failure):
    server.replies(failing_for(1, failure))
    outcomes = outcomes_of(router(), map(str, range(100)))
    assert {outcome.reason for outcome in outcomes} == {"unsure"}
    logged = records()
    assert (len(logged), sum(r["usage"]["calls"] for r in logged)) == (100, len(server.requests))
    assert len(server.requests) < 300


@pytest.mark.alone
def test_a_wait_past_the_deadline_is_kept(server):
    server.replies(error(429, Retry_After=3), answer("billing"))
    (outcome,) = blocking(router(deadline=2), ["help"])
    assert (outcome.reason, outcome.usage.calls, outcome.elapsed > 3) == ("unsure", 2, True)


@pytest.mark.alone
def test_a_batch_keeps_to_rpm_and_loses_no_row(server):
    server.replies(lambda r: answer("billing", delay=1.5 if "slow" in text_of(r) else 0))
    route = router(model=ew.Model("openai:test", rpm=1200), deadline=4)
    rows = ["quick", "quick", "slow"] * 30
    assert {o.reason for o in blocking(route, rows, concurrency=90)} == {"unsure"}
    assert len(server.requests) == len(rows)


@pytest.mark.alone
def test_a_wait_that_would_leave_little_of_the_deadline_starts_a_new_one(server):
    server.replies(error(429, Retry_After=3), answer("billing", delay=1.5))
    (outcome,) = blocking(router(deadline=4), ["help"])
    assert (outcome.reason, outcome.usage.calls) == ("unsure", 2)


@pytest.mark.alone
def test_a_row_that_has_had_an_answer_waits_for_its_next_turn(server):
    server.replies(answer("nonsense"), answer("billing"))
    (outcome,) = blocking(router(model=ew.Model("openai:test", rpm=60), deadline=5), ["help"])
    repair = server.requests[1].body["messages"]
    assert (outcome.reason, "nonsense" in str(repair)) == ("unsure", True)


def test_a_hook_that_says_its_model_is_down_is_tried_again():
    tries = count()

    async def hook(call):
        if next(tries) < 2:
            raise ew.Unavailable
        return "billing"

    assert blocking(router(llm=hook), ["help"])[0].value == "billing"


@pytest.mark.alone
def test_past_the_limit_rows_fall_back_without_each_waiting(server):
    server.replies(error(503))
    outcomes = blocking(router(), map(str, range(200)), concurrency=4, max_wait=1)
    assert {outcome.reason for outcome in outcomes} == {"unavailable"}
    assert sum(outcome.elapsed > 1 for outcome in outcomes) <= 8


@pytest.mark.parametrize(
    "failure",
    [
        error(401),
        error(429, Retry_After=3000),
        Raw(429, {"error": {"code": "insufficient_quota"}}),
    ],
)
def test_what_waiting_cannot_mend_is_not_waited_for(server, failure):
    server.replies(failure)
    outcomes = blocking(router(deadline=1), map(str, range(40)), max_wait=600)
    assert all(outcome.fell_back for outcome in outcomes)


def test_a_row_that_alone_fails_is_given_up(server, monkeypatch):
    monkeypatch.setattr(batch_retry, "_MAX_PAUSE_SECONDS", 0.2)
    server.replies(lambda r: error(500) if '"0"' in text_of(r) else answer("billing", delay=0.05))
    rows = router().map(map(str, count()), concurrency=2, max_wait=600)
    with contextlib.closing(rows):
        assert [outcome.reason for outcome in islice(rows, 2)] == ["unavailable", "unsure"]


def test_a_forced_failure_is_not_waited_for():
    with ew.testing.force_failure("unavailable"):
        assert blocking(router(), ["help"], max_wait=600)[0].reason == "unavailable"
