"""Calls that differ in what the arguments do not say: tenants, lists of choices and servers."""

import json
from typing import Literal

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._learning import loader
from eitherway._store import learners
from tests.support.decisions import Queue, on_store, records, router
from tests.support.processes import eitherway, eventually
from tests.support.server import ModelServer, answer
from tests.support.streams import ask, learning, skipped, stats, stream
from tests.support.tickets import feed, knowing, learned_share, taught, tickets, topic_of

CALLS = [{"text": text} for text in tickets(150)]
LATER = [{"text": text} for text in tickets(20, seed=1)]


def desks(**options):
    class Desk:
        def __init__(self, tenant):
            self.tenant = tenant

        @ew.decision(prompt=lambda call: call.args["self"].tenant, learn="model", **options)
        def route(self, text: str) -> Queue | None:
            return None

    return Desk("acme").route, Desk("zenith").route


def test_a_hook_that_sees_self_is_never_skipped_without_a_partition(caplog):
    acme, _ = desks()
    assert skipped(stream(acme, topic_of, CALLS + LATER, 75)) == 0
    assert "partition=" in stats()["learner"]["outlook"]
    assert "A hook can see self" in caplog.text


def test_an_empty_partition_says_that_nothing_separates_them_and_keeps_the_log():
    stream(desks()[0], topic_of, CALLS)
    acme, _ = desks(partition=lambda call: "")
    stream(acme, topic_of, LATER[:1])
    assert skipped(stream(acme, topic_of, LATER)) > 0.5


def test_tenants_share_nothing(store):
    acme, zenith = desks(partition=lambda call: call.args["self"].tenant)
    stream(acme, topic_of, CALLS)
    swapped = {"billing": "other", "other": "technical", "technical": "billing"}
    assert skipped(stream(zenith, lambda text: swapped[topic_of(text)], CALLS, 150)) == 0
    for desk, teacher in ((acme, topic_of), (zenith, lambda text: swapped[topic_of(text)])):
        results = stream(desk, teacher, LATER)
        assert skipped(results) > 0.5
        assert all(outcome.value == expected for outcome, expected in results)
    assert "acme" not in json.dumps(records())
    assert stats()["learner"]["partitions_skipping"] == 2


def test_a_call_with_no_partition_is_never_guessed_or_cached(server, caplog):
    server.replies(knowing)
    route = router(learn="model", partition="tenant", cache=60)
    feed(acme := route.using(tags={"tenant": "acme"}), 150)
    assert (learned_share(acme) > 0.5, learned_share(route), learned_share(route)) == (True, 0, 0)
    assert route(tickets(20, 99)[0]).reason == "unsure"
    assert "no argument or tag named 'tenant'" in caplog.text


def test_partitions_share_no_cached_reply_and_no_earned_standing(server):
    server.replies(answer("other"))
    route = router(partition="tenant", cache=60, max_disagreement=0.2)
    acme, zenith = (route.using(tags={"tenant": name}) for name in ("acme", "zenith"))
    assert [one("help").reason for one in (acme, acme, zenith)] == ["unsure", "cached", "unsure"]
    assert feed(acme, 60)[-1][1].reason == "earned"
    assert zenith("help me").reason == "unsure"


def test_forget_reaches_one_partition_and_leaves_the_others(store):
    decide = learning(Queue, partition="tenant")
    acme, zenith = (decide.using(tags={"tenant": name}) for name in ("acme", "zenith"))
    for one in (acme, zenith):
        stream(one, topic_of, CALLS, 150)
    assert eitherway("forget", "--tag", "tenant=acme").returncode == 0
    assert len(on_store(lambda sql: learners.of_decision(sql, "decide"))) == 1
    assert len(on_store(lambda sql: sql.read("SELECT 1 FROM eitherway_fits"))) == 1
    assert skipped(stream(zenith, topic_of, LATER)) > 0.5
    assert skipped(stream(acme, topic_of, LATER)) == 0


def test_idle_partitions_leave_memory_and_come_back(monkeypatch):
    monkeypatch.setattr(loader, "MAX_BYTES", 2 * 2**20)
    monkeypatch.setattr(loader, "_MIN_IDLE_SECONDS", 0)
    decide = learning(Queue, partition="tenant")
    for tenant in range(6):
        stream(decide.using(tags={"tenant": tenant}), topic_of, CALLS, 150)
    [trainer] = runtime.active._trainers.values()
    assert sum(learner.fit is not None for learner in trainer._all()) == 2
    first = decide.using(tags={"tenant": 0})
    eventually(lambda: ask(first, topic_of(**CALLS[0]), **CALLS[0]).reason == "learned")


def test_a_changed_list_needs_fresh_evidence(server):
    listed = ["billing", "technical", "other"]
    server.replies(knowing)
    feed(decide := _listing(lambda call: listed), 150)
    assert learned_share(decide) > 0.5
    listed.reverse()
    assert learned_share(decide) > 0.5
    listed.append("invoices")
    server.replies(answer("invoices"))
    assert {decide(text).value for text in tickets(20, 5)} == {"invoices"}
    assert ew.flush()
    assert '"enum": ["other", "technical", "billing", "invoices"]' in json.dumps(
        server.requests[-1].body
    )


def _listing(choices, **options):
    @ew.decision(prompt="Route.", choices=choices, **{"learn": "model", **options})
    def decide(text: str) -> str | None:
        return None

    return decide


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        (lambda call: ["a"], "invalid"),
        (lambda call: [], "error"),
        (lambda call: "billing", "error"),
    ],
)
def test_an_answer_off_the_list_or_a_bad_list_falls_back(server, choices, reason):
    server.replies(answer("billing"))
    assert _listing(choices, learn=None)("help").reason == reason


def test_a_list_for_each_call_stores_no_learners():
    decide = _listing(lambda call: ["other", call.args["text"]])
    stream(decide, lambda text: "other", CALLS)
    assert on_store(lambda sql: learners.of_decision(sql, "decide")) == []


def test_choices_need_an_answer_that_is_text():
    with pytest.raises(TypeError, match="must be a str"):
        learning(Literal[1, 2], choices=lambda call: ["1"])


def test_two_servers_behind_one_name_are_two_models(server):
    route = taught(server)
    with ModelServer() as second:
        second.replies(answer("other"))
        elsewhere = route.using(
            model=ew.Model("openai:test", base_url=f"{second.url}/v1", api_key="none")
        )
        feed(elsewhere, 1)
        assert {outcome.source for _, outcome in feed(elsewhere, 20)} == {"llm"}
    assert learned_share(route) > 0.5
