"""What `learn=` does to a call."""

import asyncio
import collections
import enum
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel

import eitherway as ew
from eitherway._base import extras
from eitherway._learning.classifier import Classifier
from eitherway._store import controls
from tests.support.decisions import Queue, on_store, records, router
from tests.support.processes import eitherway, eventually
from tests.support.server import answer, error
from tests.support.tickets import feed, knowing, learned_share, taught, text_in, tickets, topic_of


class Colour(enum.Enum):
    BILLING, TECHNICAL, OTHER = "billing", "technical", "other"


class Ticket(BaseModel):
    body: str


def define(annotation, argument=str, **options):
    def rule(text):
        return None

    rule.__annotations__ = {"text": argument, "return": annotation}
    return ew.decision(**{"prompt": "Decide.", "learn": "model", **options})(rule)


def test_it_learns_to_skip_the_model_and_is_audited(store, server):
    route = taught(server, audit=0.5)
    before, outcomes = len(server.requests), feed(route, 100, seed=1)
    learned = [(text, one) for text, one in outcomes if one.reason == "learned"]
    assert len(learned) > 80
    assert all((one.value, one.source) == (topic_of(text), "rule") for text, one in learned)
    audits = [r for r in records() if r["reason"] == "learned" and r["divergence"]]
    assert 25 < len(audits) < 65
    assert len(server.requests) - before == 100 - len(learned) + len(audits)


def test_rulings_stay_in_front_and_the_fallback_is_the_rules(server):
    route = taught(server)
    assert [route(f"{word} my crash").reason for word in ("refund", "legal")] == ["sure", "final"]
    assert route.using(mode="llm")("help my frozen app").source == "llm"
    assert route.using(mode="rule")("help my frozen app").value == "other"
    server.replies(error(400))
    for text in ("天气", "", "\0\ud83d", "zzz " * 10**6):
        outcome = route(text)
        assert (outcome.value, outcome.rule, outcome.fell_back) == ("other", "no-keyword", True)


@pytest.mark.parametrize("annotation", [Colour | None, str | None, bool | None])
def test_each_kind_of_choice(server, annotation):
    convert = {Colour | None: Colour, str | None: str}.get(annotation, "billing".__eq__)
    if annotation == bool | None:
        server.replies(lambda request: answer(topic_of(text_in(request)) == "billing"))
    else:
        server.replies(knowing)
    feed(decide := define(annotation), 150)
    learned = [(t, one.value) for t, one in feed(decide, 20, seed=1) if one.reason == "learned"]
    assert len(learned) > 10
    assert all(value == convert(topic_of(text)) for text, value in learned)


def test_text_inside_an_argument_is_read():
    decide = define(Queue | None, Ticket, llm=(_by_body), prompt=None)
    for text in tickets(150):
        decide(Ticket(body=text))
    ew.flush()
    assert learned_share(lambda text: decide(Ticket(body=text))) > 0.5


async def _by_body(call):
    return topic_of(call.args["text"].body)


@pytest.mark.parametrize("annotation", [int, float, list[str], Ticket, date, Literal["a"] | int])
def test_what_is_no_choice_is_refused(annotation):
    with pytest.raises(TypeError, match="learning is for a choice"):
        define(annotation)


def test_other_mistakes_are_refused_at_definition(monkeypatch):
    with pytest.raises(ValueError, match="Did you mean 'labels'"):
        define(Queue, learn="label")
    with pytest.raises(TypeError, match="none outside exclude="):
        define(Queue, exclude=["text"])
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"eitherway\[learn\]"):
        define(Queue)


def test_accept_can_veto_a_guess(server):
    closed = set()

    def accept(queue, call):
        if queue in closed:
            raise ew.Reject("That queue is closed.")
        return queue

    route = taught(server, accept=accept, repairs=0)
    closed.add("billing")
    reasons = {(topic_of(text), one.reason) for text, one in feed(route, 30, seed=1)}
    assert ("technical", "learned") in reasons
    assert {reason for topic, reason in reasons if topic == "billing"} == {"rejected"}


def test_a_learner_that_raises_or_hangs_costs_only_its_skips(server, monkeypatch, caplog):
    route, release = taught(server, deadline=2), threading.Event()
    monkeypatch.setattr(Classifier, "predict", lambda *_: 1 / 0)
    assert route("help my crash").value == "technical"
    assert "ZeroDivisionError" in caplog.text

    async def beside_the_loop():
        call = asyncio.ensure_future(route.acall("help my crash"))
        await asyncio.sleep(0.05)
        assert not call.done()  # This loop has run on, while the guess has not ended.
        return await call

    monkeypatch.setattr(Classifier, "predict", lambda *_: release.wait())
    try:
        assert asyncio.run(beside_the_loop()).source == "llm"
    finally:
        release.set()


def test_a_pause_stops_its_answers_since_nothing_could_check_them(server):
    route = taught(server)
    on_store(lambda sql: controls.pause(sql, "route", {"tenant": "acme"}))
    acme = route.using(tags={"tenant": "acme"})
    eventually(lambda: acme("天气").reason == "paused")
    assert (learned_share(acme), learned_share(route) > 0.5) == (0, True)


def test_its_audits_go_on_to_the_cap_and_then_it_is_unchecked(server):
    route = taught(server, audit=1, budget=ew.Budget(calls=160))
    assert learned_share(route) > 0.5
    assert ew.flush()
    [figures] = json.loads(eitherway("stats", "--json").stdout)["decisions"]
    assert (len(server.requests), "unchecked" in figures["learner"]["outlook"]) == (160, True)


def test_flush_is_safe_while_other_threads_make_copies():
    route, done = router(learn="model"), threading.Event()

    def make_copies():
        copies = collections.deque(maxlen=200)
        while not done.is_set():
            copies.append(route.using(deadline=1, model="openai:other"))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor() as pool:
        pool.submit(make_copies)
        try:
            assert all(ew.flush() for _ in range(10))
        finally:
            done.set()
            sys.setswitchinterval(interval)


def test_it_says_so_with_the_log_off(server, caplog):
    ew.configure(store="off")
    assert router(learn="model")("help").source == "llm"
    assert "cannot learn" in caplog.text
