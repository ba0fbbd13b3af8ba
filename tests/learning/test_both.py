"""`learn="both"`: what people correct stays corrected."""

from dataclasses import dataclass
from random import Random
from typing import Literal

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._core.fakes import dry_run
from eitherway._store import controls, feedback
from tests.support.decisions import Queue, days_ago, on_store, records, router
from tests.support.processes import eitherway, eventually
from tests.support.server import answer
from tests.support.streams import ask, learning, skipped, stats, stream
from tests.support.tickets import tickets, topic_of

CALLS = [{"text": text} for text in tickets(300)]
LATER = [{"text": text} for text in tickets(120, seed=1)]


def mistaken(text):
    """A model that always sends one subject to the wrong queue."""
    return "technical" if text.endswith("double charge") else topic_of(text)


def correct_the_mistakes(decide, results, calls=CALLS, count=8):
    wrong = [o for (o, _), c in zip(results, calls, strict=True) if o.value != topic_of(**c)]
    for outcome in wrong[-count:]:
        decide.override(outcome.id, "billing")
    assert ew.flush()
    return {outcome.id for outcome in wrong[-count:]}


def served(decide, teacher=mistaken):
    return [
        (o, topic_of(**c)) for (o, _), c in zip(stream(decide, teacher, LATER), LATER, strict=True)
    ]


def test_with_no_feedback_it_behaves_as_model():
    def reasons(teacher):
        decide = learning(Queue, learn=teacher, name=teacher, audit=0)
        return [outcome.reason for outcome, _ in stream(decide, mistaken, CALLS)]

    assert reasons("both") == reasons("model")


def test_a_change_from_model_to_both_needs_a_fit_and_no_fresh_evidence():
    stream(learning(Queue, learn="model", name="route", audit=0), topic_of, CALLS)
    decide = learning(Queue, learn="both", name="route", audit=0)
    stream(decide, topic_of, LATER[:1])
    assert ew.flush()
    assert "learned" in {outcome.reason for outcome, _ in stream(decide, topic_of, LATER[1:9])}


@pytest.mark.parametrize("kind", ["label", "override", "verdict"])
def test_a_corrected_input_gets_its_answer_ahead_of_the_cache(store, server, kind):
    server.replies(answer("technical"))
    route = router(learn="both", cache=600)
    first = route("help")
    assert ew.flush()
    if kind == "verdict":
        on_store(lambda sql: feedback.set_verdict(sql, first.id, "rule"))
    else:
        getattr(route, kind)(first.id, "other")
    eventually(lambda: route("help").value == "other")
    assert records()[-1]["correction"] == {"labels": [first.id]}
    with runtime.temporary():  # Another process, from its first call.
        assert (route("help").value, route("help!").value) == ("other", "technical")


def test_the_latest_word_wins_and_forget_takes_it_back(server):
    server.replies(answer("technical"))
    route = router(learn="both")
    old, new = route.using(tags={"user": 1})("help"), route("help")
    route.label(new.id, "other")
    route.label(old.id, "billing")
    assert (ew.flush(), route("help").value) == (True, "billing")
    assert eitherway("forget", "--tag", "user=1").returncode == 0
    eventually(lambda: route("help").value == "other")


def test_a_correction_stays_in_its_partition_and_behind_rulings_and_accept(server):
    closed = set()

    def accept(queue, call):
        if queue in closed:
            raise ew.Reject("Closed.")
        return queue

    server.replies(answer("technical"))
    route = router(learn="both", partition="tenant", accept=accept)
    acme, zenith = (route.using(tags={"tenant": name}) for name in ("acme", "zenith"))
    for text in ("help", "refund"):
        route.override(acme(text).id, "other")
    assert ew.flush()
    assert [one.value for one in (acme("help"), zenith("help"), acme("refund"))] == [
        *("other", "technical", "billing")
    ]
    closed.add("other")
    assert acme("help").value == "technical"


def test_inputs_that_redact_makes_alike_do_not_share_a_correction():
    decide = learning(Queue, learn="both", redact=lambda r: r | {"input": {"text": "[hidden]"}})
    decide.label(ask(decide, "other", text="one").id, "billing")
    assert (ew.flush(), ask(decide, "other", text="two").value) == (True, "other")


@pytest.mark.parametrize("max_missed", [None, {"billing": 0.0001}])
def test_similar_inputs_follow_whether_or_not_it_skips(max_missed):
    decide = learning(Queue, learn="both", max_missed=max_missed, audit=1)
    labels = correct_the_mistakes(decide, stream(decide, mistaken, CALLS))
    results = served(decide)
    assert sum(outcome.value != right for outcome, right in results) <= 1
    assert skipped(results) == 0 if max_missed else skipped(results) > 0.6
    if max_missed:
        corrected = next(outcome for outcome, _ in results if outcome.reason == "corrected")
        assert (corrected.source, corrected.llm_value) == ("rule", "technical")
        [record] = [one for one in records() if one["id"] == corrected.id]
        assert (record["value"], {*record["correction"]["labels"]} <= labels) == ("billing", True)
    else:  # Audits are against the corrected answer, so they do not stop it.
        assert (stats()["learner"]["skips"], stats()["learner"]["differed"]) == (True, 0)


def test_a_number_that_only_people_go_by_is_learned():
    chance, decide = Random(0), learning(bool, learn="both")
    calls = [{"text": text, "amount": chance.random()} for text in tickets(400)]
    results = stream(decide, lambda text, amount: amount > 0.8, calls[:300])
    for (outcome, _), call in [*zip(results, calls, strict=False)][:100]:
        decide.label(outcome.id, call["amount"] > 0.5)
    assert ew.flush()
    later = zip(
        stream(decide, lambda text, amount: amount > 0.8, calls[300:]), calls[300:], strict=True
    )
    assert sum(outcome.value == (call["amount"] > 0.5) for (outcome, _), call in later) >= 93


@pytest.mark.parametrize("others_help", [False, True])
def test_one_careless_label_spoils_no_topic(others_help):
    decide = learning(Queue, learn="both", max_missed={"billing": 0.0001})
    results = stream(decide, teacher := mistaken if others_help else topic_of, CALLS)
    correct_the_mistakes(decide, results)
    parcel = next(o for (o, _), c in zip(results, CALLS, strict=True) if "parcel" in c["text"])
    decide.label(parcel.id, "billing")
    assert ew.flush()
    assert all(o.value == "other" for o, right in served(decide, teacher) if right == "other")


def test_labels_outlive_a_new_prompt_and_a_full_fit(monkeypatch):
    monkeypatch.setattr("eitherway._learning.refit.MAX_EXAMPLES", 150)
    decide = learning(Queue, learn="both")
    correct_the_mistakes(decide, stream(decide, mistaken, CALLS))
    decide = learning(Queue, learn="both", prompt="Choose.")
    stream(decide, mistaken, [{"text": text} for text in tickets(300, seed=2)])
    assert sum(outcome.value != right for outcome, right in served(decide)) <= 2


def test_no_number_of_new_labels_pushes_out_an_old_correction(monkeypatch):
    monkeypatch.setattr("eitherway._learning.refit.MAX_LABELS", 60)
    decide = learning(Queue, learn="both")
    correct_the_mistakes(decide, stream(decide, mistaken, CALLS))
    easy = [{"text": text} for text in tickets(150, seed=2) if mistaken(text) == topic_of(text)]
    for outcome, right in stream(decide, mistaken, easy):
        decide.label(outcome.id, right)
    assert ew.flush()
    assert sum(outcome.value != right for outcome, right in served(decide)) <= 2


@pytest.mark.parametrize("keeps", [True, False])
def test_retention_spares_labelled_calls_unless_told_not_to(store, keeps, monkeypatch):
    monkeypatch.setenv("EITHERWAY_KEEP_LABELLED", "on" if keeps else "off")
    decide = learning(Queue, learn="both")
    ew.configure(retention_days=365)
    with days_ago(100):
        old = [ask(decide, "other", text=text) for text in ("labelled", "plain")]
    decide.label(old[0].id, "billing")
    runtime.replace().close()
    ew.configure(retention_days=90)
    ask(decide, "other", text="new")
    eventually(lambda: len(records()) == 1 + keeps)
    assert ew.flush()
    assert ask(decide, "other", text="labelled").value == ("billing" if keeps else "other")
    assert eitherway("prune").returncode == 0
    assert old[0].id not in {record["id"] for record in records()}


def test_the_report_says_why_it_is_not_answering():
    stream(learning(Queue), topic_of, CALLS[:150])
    assert "within its limits" in stats()["learner"]["outlook"]
    on_store(lambda sql: controls.set_mode(sql, "decide", "llm"))
    assert (stats()["learner"]["skips"], "mode is llm" in stats()["learner"]["outlook"]) == (
        False,
        True,
    )
    ask(learning(Queue, learn=None), "other", text="help")
    assert "no longer has learn=" in stats()["learner"]["outlook"]


@pytest.mark.parametrize("seed", range(2))
def test_twenty_overrides_move_one_merchant_and_no_other(seed, monkeypatch):
    monkeypatch.delenv("EITHERWAY_ENCODER")
    chance, decide = Random(seed), learning(Literal["food", "travel", "shop"], learn="both")
    model = {"UBER EATS": "travel", "UBER TRIP": "travel", "LYFT RIDE": "travel"}
    model |= {"STARBUCKS": "food", "TARGET": "shop"}

    def pay(merchant):
        city = chance.choice(["SAN FRANCISCO CA", "NEW YORK NY", "AUSTIN TX"])
        text = f"{merchant} {chance.randrange(10**4)} {city}"
        return ask(decide, model[merchant], text=text, amount=chance.uniform(5, 90))

    calls = []
    for _ in range(3):  # So that the learner, and not the model, answers the last of them.
        calls += [(merchant, pay(merchant)) for merchant in chance.choices([*model], k=130)]
        assert ew.flush()
    for outcome in [outcome for merchant, outcome in calls if merchant == "UBER EATS"][-20:]:
        decide.override(outcome.id, "food")
    assert ew.flush()
    for merchant, right in (model | {"UBER EATS": "food"}).items():
        assert sum(pay(merchant).value == right for _ in range(10)) >= 9, merchant


def test_with_a_fill_the_person_s_very_answer_is_served():
    @dataclass
    class Discount:
        percent: Literal[0, 10, 50]

    def accept(discount, call):
        return call.args["price"] * (100 - discount.percent) / 100

    decide = learning(float, learn="both", answer=Discount, accept=accept)
    ask(decide, Discount(50), price=180)
    for price, said in ((100, 90.0), (200, 7.0)):
        decide.override(ask(decide, Discount(0), price=price).id, said)
    assert ew.flush()
    assert [ask(decide, Discount(0), price=price).value for price in (100, 200)] == [90, 200]


def test_a_later_override_outranks_a_label_and_a_set_has_no_order():
    decide = learning(Queue, learn="both")
    outcome = ask(decide, "other", ids={0, 8})  # These two collide, so their order is as given.
    decide.label(outcome.id, "billing")
    decide.override(outcome.id, "technical")
    assert (ew.flush(), ask(decide, "other", ids={*[8, 0]}).value) == (True, "technical")


def test_a_trial_does_not_judge_it_on_its_own_labels():
    decide = learning(Queue, learn="both")
    decide.label(ask(decide, "other", text="help").id, "billing")
    assert ew.flush()
    with dry_run("trial"):
        assert ask(decide, "other", text="help").value == "other"
