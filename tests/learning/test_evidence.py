"""What may and may not make a learner skip."""

import asyncio
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._store import learners
from tests.support.decisions import Queue, on_store, router
from tests.support.processes import eitherway, eventually
from tests.support.server import Hangs, Held, answer, error
from tests.support.tickets import (
    TOPICS,
    feed,
    knowing,
    learned_share,
    taught,
    text_in,
    tickets,
    topic_of,
)


def learner():
    assert ew.flush()
    return json.loads(eitherway("stats", "route", "--json").stdout)["decisions"][0]["learner"]


def is_odd(text):
    """True of a quarter of the texts, by nothing that a learner could see."""
    return random.Random(text).random() < 0.25


@pytest.mark.parametrize(
    "change", [{"prompt": "Sort it."}, {"model": "openai:new"}, {"version": 2}]
)
@pytest.mark.parametrize("teacher", ["model", "labels"])
def test_a_change_stops_the_skipping_until_fresh_evidence(server, change, teacher):
    def teach(route, seed):
        for text, outcome in feed(route, 150, seed):
            route.label(outcome.id, topic_of(text))
        ew.flush()

    server.replies(knowing)
    teach(old := router(learn=teacher), seed=0)
    assert learned_share(old) > 0.5
    changed = router(learn=teacher, **change)
    assert {outcome.reason for _, outcome in feed(changed, 20, seed=1)} == {"unsure"}
    assert learned_share(changed) == 0
    teach(changed, seed=2)
    assert learned_share(changed, seed=3) > 0.5


def test_a_stray_call_to_another_model_changes_nothing(server):
    route = taught(server)
    before = learner()
    assert route.using(model="openai:stray")(tickets(1)[0]).reason == "unsure"
    assert learner() == before
    assert learned_share(route) > 0.5


def test_a_hook_s_models_are_kept_apart(server):
    async def llm(call):
        return await call.ask(json.dumps(dict(call.args)), Queue)

    server.replies(lambda r: answer("other") if r.body["model"] == "new" else knowing(r))
    route = router(learn="model", llm=llm)
    feed(other := route.using(model="openai:new"), 1)
    feed(route, 150)
    assert learned_share(other) == 0
    feed(other, 100, seed=1)
    assert learned_share(route) > 0.5


def test_calls_that_their_callers_cancel_count_as_timeouts(server):
    server.replies(lambda r: Hangs() if is_odd(text_in(r)) else knowing(r))
    route, texts = router(learn="model", deadline=60), tickets(240)

    async def impatient():
        calls = [asyncio.ensure_future(route.acall(text)) for text in texts]
        await asyncio.wait([c for c, t in zip(calls, texts, strict=True) if not is_odd(t)])

    asyncio.run(impatient())
    assert (learner()["examples"] > 200, learner()["skips"]) == (True, False)


def test_turning_it_on_uses_the_log_so_far(server):
    server.replies(knowing)
    feed(router(mode="shadow"), 150)
    route = router(learn="model")
    assert ew.flush()
    assert learned_share(route) > 0.5


@pytest.mark.parametrize("cache", [None, 60])
def test_repeats_and_cache_hits_are_no_evidence(server, cache):
    server.replies(knowing)
    route = router(learn="model", cache=cache)
    for round_ in range(15):
        for text in tickets(20):
            assert route(text if cache else f"{' ' * round_}{text}").reason != "learned"
        ew.flush()
    assert learned_share(route) == 0


def wrong(request):
    return answer("technical" if topic_of(text_in(request)) == "other" else "other")


def test_a_noisy_model_is_never_skipped(server):
    server.replies(lambda r: wrong(r) if is_odd(text_in(r)) else knowing(r))
    route = router(learn="model")
    reasons = {outcome.reason for seed in range(6) for _, outcome in feed(route, 100, seed)}
    assert reasons == {"unsure"}


def test_disagreements_that_are_still_on_their_way_are_waited_for(server):
    gate = threading.Event()
    server.replies(lambda r: Held(wrong(r), gate) if is_odd(text_in(r)) else knowing(r))
    route, texts = router(learn="model", deadline=60), tickets(240)
    with ThreadPoolExecutor(100) as pool:
        calls = [pool.submit(route, text) for text in texts]
        try:
            quick = [call for call, text in zip(calls, texts, strict=True) if not is_odd(text)]
            eventually(lambda: all(call.done() for call in quick))
            assert not learner()["skips"]
            eventually(lambda: on_store(lambda sql: learners.of_decision(sql, "route"))[0].held_by)
            with runtime.temporary():  # Another process.
                assert not learner()["skips"]
        finally:
            gate.set()
    assert (learner()["examples"] > 200, learner()["skips"]) == (True, False)


@pytest.mark.parametrize(
    ("failure", "fails", "skips"),
    [
        ("timeout", is_odd, False),
        ("invalid", is_odd, False),
        ("unavailable", is_odd, True),
        ("timeout", tickets(250)[100:160].__contains__, True),  # An outage.
    ],
)
def test_a_failure_differs_if_it_could_hide_a_disagreement(failure, fails, skips):
    route = router(learn="model")
    for text in tickets(250):
        answering = ew.testing.force_answer(topic_of(text))
        with ew.testing.force_failure(failure) if fails(text) else answering:
            route.using(mode="llm")(text)
    with ew.testing.force_answer("other"):
        ew.flush()
        assert (learned_share(route) > 0) == skips


def test_audits_stop_it_when_the_model_changes_its_mind_and_it_learns_anew(store, server, caplog):
    route, swapped = taught(server, audit=1), {"billing": "technical", "technical": "billing"}
    server.replies(lambda r: answer(swapped.get(topic_of(text_in(r)), "other")))
    feed(route, 15, seed=1)
    assert "It has stopped" in caplog.text
    assert (learner()["skips"], learned_share(route)) == (False, 0)
    for seed in (2, 3, 4):
        feed(route, 100, seed)
    learned = [(t, one.value) for t, one in feed(route, 30, seed=5) if one.reason == "learned"]
    assert len(learned) > 15
    assert all(value == swapped.get(topic_of(text), "other") for text, value in learned)


def test_a_stream_sorted_by_topic_proves_nothing(server):
    server.replies(knowing)
    route = router(learn="model")
    for text in sorted(tickets(200), key=topic_of):
        route(text)
    assert (learner()["skips"], "come in runs" in learner()["outlook"]) == (False, True)


def test_labels_let_it_pass_the_model(store, server):
    server.replies(answer("billing"))
    route = router(learn="labels")
    outcomes = feed(route, 150)
    assert learned_share(route) == 0
    for text, outcome in outcomes:
        route.label(outcome.id, topic_of(text))
    ew.flush()
    server.replies(error(400))
    before, outcomes = len(server.requests), feed(route, 100, seed=1)
    learned = [(text, one) for text, one in outcomes if one.reason == "learned"]
    assert {one.value for text, one in learned if one.value == topic_of(text)} == set(TOPICS)
    assert len(server.requests) - before <= 100 - len(learned)  # No audits.
    for _, outcome in learned[:20]:
        route.label(outcome.id, "other" if outcome.value == "billing" else "billing")
    assert (learner()["skips"], learner()["differed"]) == (False, 20)


def test_a_rule_does_not_earn_on_what_the_learner_leaves(server):
    route = taught(server)
    assert learned_share(route) > 0.5
    before = json.loads(eitherway("stats", "--json").stdout)["decisions"][0]["standings"]
    assert {route(f"天气 {n}").reason for n in range(30)} == {"unsure"}
    assert ew.flush()
    assert json.loads(eitherway("stats", "--json").stdout)["decisions"][0]["standings"] == before
