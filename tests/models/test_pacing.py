"""`Model(rpm=)`, on a clock that the test moves."""

import asyncio

import pytest

import eitherway as ew
from eitherway._models.endpoint import Clock, Endpoint
from eitherway._models.exchange import CallContext, Failure, Reply, Request
from tests.support.decisions import router

REQUEST = Request(None, ({"role": "user", "content": "help"},), None, None)


class Paced:
    """A provider behind an endpoint that allows one request a second."""

    account = server = None

    def __init__(self, reply_seconds=0.0):
        self.now, self.waits, self.reply_seconds = 0.0, [], reply_seconds
        self.endpoint = Endpoint("test", 100, Clock(lambda: self.now, self.sleep))

    async def sleep(self, seconds):
        self.waits.append(seconds)

    def should_wait(self, request):
        return False

    async def complete(self, request):
        self.now += self.reply_seconds
        return Reply("", None)

    def send(self, deadline, **options):
        context = CallContext(self.now + deadline, **options)
        asyncio.run(self.endpoint.send("test", self, REQUEST, context, rpm=60))


def test_a_burst_is_spaced_and_what_cannot_go_in_time_is_refused_without_waiting():
    paced = Paced()
    for _ in range(4):
        paced.send(deadline=3.5)
    with pytest.raises(Failure, match="rpm=60") as refused:
        paced.send(deadline=3.5)
    paced.send(deadline=10)  # The refused call took no turn.
    assert (paced.waits, refused.value.reason) == ([0, 1, 2, 3, 4], "rate_limited")


def test_a_turn_that_leaves_no_time_for_the_reply_is_refused():
    paced = Paced(reply_seconds=0.5)
    paced.send(deadline=10)
    with pytest.raises(Failure):
        paced.send(deadline=0.9)
    paced.send(deadline=1.3)


def test_idle_time_is_not_saved_up():
    paced = Paced()
    paced.send(deadline=10)
    paced.now = 100
    paced.send(deadline=10)
    paced.send(deadline=10)
    assert paced.waits == [0, 0, 1]


def test_background_work_books_no_turn_ahead():
    paced = Paced()
    paced.send(deadline=10)

    async def sleep(seconds):
        if not paced.waits[1:]:  # A caller comes while the background call waits.
            paced.waits.append("background")
            await paced.endpoint.send("test", paced, REQUEST, CallContext(1.5), rpm=60)
        elif paced.waits[-1] == "background":
            return paced.waits.append(seconds)
        paced.now += seconds
        return None

    paced.endpoint._sleep = sleep
    paced.send(deadline=10, in_background=True)
    assert (paced.waits, paced.now) == ([0, "background", 1], 2)


def test_over_a_socket_the_overflow_goes_to_the_next_model(server):
    slow = ew.Model("openai:slow", rpm=1)
    assert [router(model=slow)("help").reason for _ in range(2)] == ["unsure", "rate_limited"]
    assert router(model=[slow, "openai:other"])("help").model == "openai:other"
    assert len(server.requests) == 2
