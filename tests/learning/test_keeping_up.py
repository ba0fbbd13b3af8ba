"""A learner under load, in an outage, and in a backfill."""

import asyncio
import csv
import json
import threading

import pytest

import eitherway as ew
from eitherway._learning.classifier import Classifier
from tests.support.decisions import Queue, records, router
from tests.support.processes import eitherway, eventually
from tests.support.server import Hangs, error
from tests.support.streams import learning, stats
from tests.support.tickets import knowing, learned_share, taught, tickets, topic_of


def test_a_call_does_not_queue_for_a_guess(server, monkeypatch):
    route, gate, predict = taught(server, deadline=600), threading.Event(), Classifier.predict
    monkeypatch.setattr(Classifier, "predict", lambda *call: gate.wait() and predict(*call))

    async def burst():
        calls = [asyncio.ensure_future(route.acall(text)) for text in tickets(100, seed=1)]
        for answered, call in enumerate(asyncio.as_completed(calls, timeout=60), 1):
            await call
            if answered == 60:  # All these were answered while the first guess was stuck.
                gate.set()

    try:
        asyncio.run(burst())
    finally:
        gate.set()
    assert stats()["learner"]["unguessed"]["busy"] >= 60


def test_a_long_deadline_holds_back_no_evidence(server):
    server.replies(knowing)
    route = router(learn="model", deadline=600)
    for text in tickets(150):
        route(text)
    eventually(lambda: route(tickets(1)[0]).reason == "learned")


@pytest.mark.parametrize(("reply", "reason"), [(error(400), "misconfigured"), (Hangs(), "timeout")])
def test_an_outage_gets_the_best_guess(server, reply, reason):
    route = taught(server, fallback="learner", max_missed={"other": 0.001})
    assert learned_share(route) == 0
    server.replies(reply)
    outcome = route.using(deadline=2)("why this double charge")
    assert (outcome.value, outcome.rule, outcome.source) == ("billing", "learned", "rule")
    assert (outcome.fell_back, outcome.reason in (reason, "error")) == (True, True)
    assert route.using(deadline=0.2)("invoice " * 5000).rule == "no-keyword"
    assert any(record["ruling"] for record in records())


def test_with_no_fit_the_fallback_is_still_the_rule_s():
    with ew.testing.force_failure("unavailable"):
        assert learning(Queue, fallback="learner")(text="help").value is None


def test_a_backfill_learns_as_it_goes_from_a_sorted_file(server, tmp_path):
    server.replies(knowing)
    (code := tmp_path / "routing.py").write_text(
        "from tests.support.decisions import router\nroute = router(learn='model')\n"
    )
    texts = sorted(tickets(600), key=topic_of)
    (rows := tmp_path / "rows.csv").write_text("\n".join(["text", *texts]))
    done = eitherway("run", f"{code}:route", rows, "-o", out := tmp_path / "out.csv", "--json")
    counts = {one["reason"]: one["calls"] for one in json.loads(done.stdout)["answers"]}
    assert counts["learned"] > 350
    results = [
        (row["text"], row["value"])
        for row in csv.DictReader(out.read_text("utf-8-sig").splitlines())
    ]
    assert results == [(text, topic_of(text)) for text in texts]
