"""The breaker and the backoff, on a clock that the test moves."""

import asyncio
from itertools import pairwise

import pytest

from eitherway._models.breaker import COOLDOWN_SECONDS, FAILURES_TO_OPEN
from eitherway._models.endpoint import MAX_ATTEMPTS, Clock, Endpoint
from eitherway._models.exchange import CallContext, Failure, Reply


class Simulation:
    """An endpoint whose server gives `failure`, or else an answer, after `latency` seconds."""

    def __init__(self, failure=None, latency=0.0):
        self.now, self.failure, self.latency, self.requests = 0.0, failure, latency, []
        self.endpoint = Endpoint("test", 10, Clock(lambda: self.now, self.sleep))

    async def sleep(self, seconds):
        self.now += seconds

    async def send_once(self):
        self.requests.append(self.now)
        self.now += self.latency
        if self.failure:
            raise self.failure
        return Reply("{}", None)

    def call(self, deadline=10.0):
        """The result, and the number of requests that it took."""
        context = CallContext(self.now + deadline)
        try:
            asyncio.run(self.endpoint.send("test", self.send_once, context))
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
