"""The kinds of answer that a learner gives: fields, None, and what `accept` makes of a fill."""

import json
from dataclasses import dataclass
from random import Random
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import eitherway as ew
from tests.support.decisions import Queue, records
from tests.support.processes import eitherway
from tests.support.streams import ask, differing, learning, skipped, stats, stream
from tests.support.tickets import tickets, topic_of

CALLS = [{"text": text} for text in tickets(400)]


class Routing(BaseModel):
    queue: Queue
    is_urgent: bool
    flags: set[Literal["polite", "repeat"]]
    stars: int = Field(ge=1, le=2)


def routing(text, amount):
    flags = {flag for flag, word in (("polite", "please"), ("repeat", "yesterday")) if word in text}
    return Routing(
        queue=topic_of(text), is_urgent=amount > 0.7, flags=flags, stars=1 + (amount > 0.3)
    )


def test_each_field_is_learned_from_its_own_arguments():
    chance, decide = Random(0), learning(Routing, max_missed={"flags=polite": 0.04})
    calls = [{"text": text, "amount": chance.random()} for text in tickets(800)]
    results = stream(decide, routing, calls, 300)
    assert (skipped(results[-200:]) > 0.6, differing(results) <= 0.05) == (True, True)
    limits = {one["answer"]: one["max_missed"] for one in stats()["learner"]["answers"]}
    assert (limits["flags=polite"], limits["is_urgent=true"]) == (0.04, 0.05)


@dataclass
class Found:
    queue: Queue


@dataclass
class Problem:
    queue: Literal["billing", "technical"]


@pytest.mark.parametrize(
    ("kind", "make"), [(Literal["billing", "technical"], str), (Problem, Problem)]
)
def test_none_is_an_answer_where_the_model_may_give_it(kind, make):
    def teacher(text):
        return None if topic_of(text) == "other" else make(topic_of(text))

    results = stream(learning(kind, answer=kind | None), teacher, CALLS, 200)
    assert differing(results) == 0
    assert skipped([one for one in results[-200:] if one[1] is None]) > 0.5


def test_an_answer_that_redact_removed_is_not_taken_for_none():
    decide = learning(
        Queue, answer=Queue | None, redact=lambda record: record | {"llm_value": None}
    )
    assert skipped(stream(decide, topic_of, CALLS, 200)) == 0


def test_free_text_is_refused_by_name():
    class Explained(BaseModel):
        found: Found
        why: str

    with pytest.raises(TypeError, match="field 'why' is free text"):
        learning(Explained)


@pytest.mark.parametrize("teacher", ["model", "labels"])
def test_it_learns_the_fill_and_every_guess_passes_through_accept(teacher):
    frozen = set()

    def accept(found, call):
        if found.queue in frozen:
            raise ew.Reject("Frozen.")
        return found.queue.upper()

    decide = learning(str, answer=Found, accept=accept, learn=teacher)
    for outcome, found in stream(decide, lambda text: Found(topic_of(text)), CALLS[:150], 150):
        decide.label(outcome.id, found.queue.upper())
    assert ew.flush()
    frozen.add("billing")
    results = stream(decide, lambda text: Found(topic_of(text)), CALLS[150:190])
    served = {(found.queue, outcome.reason, outcome.value) for outcome, found in results}
    assert ("technical", "learned", "TECHNICAL") in served
    assert {one for one in served if one[0] == "billing"} == {("billing", "rejected", None)}


def test_redact_reaches_the_fill():
    def redact(record):
        return record | {"llm_value": None}

    decide = learning(int, answer=Found, accept=lambda found, call: 1, redact=redact)
    ask(decide, Found("billing"), text="help")
    assert "billing" not in json.dumps(records())


def test_a_decision_with_no_rule_shows_no_figures_about_it():
    stream(learning(Queue), topic_of, CALLS[:200])
    assert (stats()["has_rule"], "Agreement" in eitherway("stats").stdout) == (False, False)
