"""The breaker and the backoff, on a clock that the test moves."""

import asyncio
from itertools import pairwise

import pytest

from eitherway._models.breaker import COOLDOWN_SECONDS, FAILURES_TO_OPEN
from eitherway._models.endpoint import MAX_ATTEMPTS, Clock, Endpoint
from eitherway._models.exchange import CallContext, Failure, Reply, Request


class Simulation:
    """An endpoint whose server gives `failure`, or else an answer, after `latency` seconds."""

    def __init__(self, failure=None, latency=0.0):
        self.now, self.failure, self.latency, self.requests = 0.0, failure, latency, []
        self.endpoint = Endpoint("test", 10, Clock(lambda: self.now, self.sleep))

    async def sleep(self, seconds):
        self.now += seconds

    account = server = None

    def should_wait(self, request):
        return False

    async def complete(self, request):
        self.requests.append(self.now)
        self.now += self.latency
        if self.failure:
            raise self.failure
        return Reply("{}", None)

    def call(self, deadline=10.0, text="help"):
        """The result, and the number of requests that it took."""
        context = CallContext(self.now + deadline)
        request = Request("", ({"role": "user", "content": text},), None, None)
        try:
            asyncio.run(self.endpoint.send("test", self, request, context))
        except Failure as failure:
            return failure.reason, len(context.attempts)
        return "answered", len(context.attempts)


def test_the_breaker_opens_probes_after_its_cooldown_and_closes():
    server = Simulation(Failure("unavailable", "down"))
    for _ in range(FAILURES_TO_OPEN):
        assert server.call() == ("unavailable", MAX_ATTEMPTS)
    server.failure = None
    server.now += COOLDOWN_SECONDS - 0.01
    assert server.call() == ("unavailable", 0)
    server.now += 0.02
    assert [server.call(), server.call()] == [("answered", 1)] * 2


def test_pauses_are_jittered_and_grow():
    pauses = []
    for _ in range(200):
        server = Simulation(Failure("unavailable", "down"))
        server.call()
        pauses.append([later - earlier for earlier, later in pairwise(server.requests)])
    first, second = zip(*pauses, strict=True)
    assert len(set(first)) == 200
    assert max(first) <= 0.1 < max(second) <= 0.2


@pytest.mark.parametrize("reason", ["unavailable", "rate_limited"])
@pytest.mark.parametrize(("retry_after", "latency"), [(0, 0), (0, 0.4), (0.3, 0.1), (1.5, 0)])
def test_no_pause_or_retry_runs_past_the_deadline(reason, retry_after, latency):
    for _ in range(20):
        server = Simulation(Failure(reason, "no", retry_after=retry_after), latency)
        assert server.call(deadline=1)[0] == reason
        assert server.now <= 1
        assert all(b - a >= retry_after for a, b in pairwise(server.requests))


@pytest.mark.parametrize("retry_after", [0, 1, 600, float("inf")])
def test_calls_in_turn_do_not_keep_waiting_for_a_server_that_always_says_429(retry_after):
    server = Simulation(Failure("rate_limited", "no", retry_after=retry_after))
    assert {server.call()[0] for _ in range(100)} == {"rate_limited"}
    assert len(server.requests) < 20
    assert server.now < 15  # For all hundred, each with ten seconds to spare.


def test_retry_after_holds_for_every_call_and_then_ends():
    server = Simulation(Failure("rate_limited", "no", retry_after=30))
    assert server.call() == ("rate_limited", 1)
    server.failure = None
    assert (server.call(), server.now) == (("rate_limited", 0), 0)
    assert (server.call(deadline=40), server.now) == (("answered", 1), 30)
    assert (server.call(), server.now) == (("answered", 1), 30)


def test_a_spent_quota_is_tried_again_soon():
    server = Simulation(Failure("rate_limited", "quota", retry_after=float("inf")))
    for _ in range(20):
        server.call()
    server.failure, server.now = None, server.now + 7
    assert server.call() == ("answered", 1)


def test_failures_on_a_few_inputs_block_only_those_and_on_many_block_all():
    server = Simulation(Failure("unavailable", "down"))
    for _ in range(FAILURES_TO_OPEN):
        server.call(text="poison")
    assert server.call(text="poison") == ("unavailable", 0)
    for number in range(FAILURES_TO_OPEN - 1):
        assert server.call(text=str(number)) == ("unavailable", MAX_ATTEMPTS)
    assert server.call(text="new") == ("unavailable", 0)
