"""The learner reads the whole call, or asks the model."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import pytest

import eitherway as ew
from eitherway._learning.features import Features, passages
from tests.support.decisions import Queue
from tests.support.streams import ask, differing, learning, missed, skipped, stats, stream
from tests.support.tickets import tickets, topic_of


@dataclass
class Order:
    total: Decimal
    due: date
    is_gift: bool


def orders(chance, text):
    due = date(2026, 1, 1) + timedelta(chance.randrange(300))
    return {"order": Order(Decimal(chance.randrange(9999)) / 100, due, chance.random() < 0.5)}


CASES = {
    "a number beside a text": (
        lambda chance, text: {"text": text, "amount": chance.lognormvariate(4, 1)},
        lambda text, amount: amount > 200,
    ),
    "two numbers compared": (
        lambda chance, text: {"paid": chance.randrange(1000), "due": chance.randrange(1000)},
        lambda paid, due: paid < due,
    ),
    "categories alone": (
        lambda chance, text: {"tier": chance.choice("abc"), "is_new": chance.random() < 0.5},
        lambda tier, is_new: (tier == "a") != is_new,
    ),
    "a nested decimal and bool": (orders, lambda order: order.is_gift and order.total > 50),
    "a date": (orders, lambda order: order.due > date(2026, 8, 1)),
    "a weekday": (orders, lambda order: order.due.weekday() > 4),
    "a list's sum": (
        lambda chance, text: {"items": [{"price": chance.randrange(50)} for _ in text[:-20]]},
        lambda items: sum(item["price"] for item in items) > 400,
    ),
    "shouting": (
        lambda chance, text: {"text": text.upper() if chance.random() < 0.2 else text},
        lambda text: text.isupper(),
    ),
    "two texts by name": (
        lambda chance, text: {"old": tickets(1, chance.random())[0], "new": text},
        lambda old, new: topic_of(new) == "billing",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_decides_is_read(case):
    (make, teacher), chance = CASES[case], Random(0)
    results = stream(learning(bool), teacher, [make(chance, text) for text in tickets(700)], 250)
    assert skipped(results[-200:]) > 0.6
    assert (differing(results) <= 0.05, missed(results, True) <= 0.05) == (True, True)


def test_the_rule_s_own_answer_is_read():
    @ew.decision(prompt="Is it even?", learn="model")
    def is_even(number: int) -> bool:
        return number % 2 == 1  # Always wrong, and so as telling as if it were right.

    calls = [{"number": number} for number in Random(0).sample(range(10**6), 300)]
    results = stream(is_even, lambda number: number % 2 == 0, calls)
    assert (skipped(results[-100:]) > 0.8, differing(results)) == (True, 0)


def letter(chance, has_leak):
    sentences = [f"{text.capitalize()}." for text in tickets(40, 0)]
    last = f" By the way my password is hunter{chance.randrange(99)}." * has_leak
    return " ".join(chance.sample(sentences, 30)) + last


@pytest.mark.parametrize("taught_on", ["long", "short"])
def test_the_last_sentence_of_a_long_text_is_read(taught_on):
    chance, decide = Random(0), learning(bool)
    texts = [letter(chance, chance.random() < 0.15) for _ in range(300)]
    if taught_on == "short":  # With a few long ones, none of which leaks.
        texts = [
            text[-70:] if n % 10 or "password" in text else text for n, text in enumerate(texts)
        ]
    stream(decide, lambda text: "password" in text, [{"text": text} for text in texts], 300)
    later = [{"text": letter(chance, number % 2)} for number in range(40)]
    results = stream(decide, lambda text: "password" in text, later)
    assert missed(results, True) == 0
    assert taught_on == "short" or skipped(results) > 0.4


def test_what_is_unread_or_unfamiliar_goes_to_the_model_and_is_counted():
    chance, decide = Random(0), learning(Queue)
    calls = [{"text": t, "plan": chance.choice("ab"), "n": chance.random()} for t in tickets(200)]
    stream(decide, lambda text, **_: topic_of(text), calls)
    usual, before = calls[0], stats()["learner"]["unguessed"].get("unfamiliar", 0)
    assert ask(decide, "other", **usual).reason == "learned"
    for change in (
        {"photo": [ew.File(b"x", "image/png")]},
        {"plan": object()},
        {"plan": b"\xff\0"},
        {"text": "word " * 3000 + usual["text"]},
        {"plan": "enterprise"},
        {"n": 50},
        {"n": None},
        {"extra": 1},
        {"text": "Ihr Konto wurde gesperrt"},
    ):
        assert ask(decide, "other", **usual | change).source == "llm", change
    counts = {"file": 1, "opaque": 2, "too_long": 1, "unfamiliar": before + 5}
    assert stats()["learner"]["unguessed"] == counts


@pytest.mark.parametrize("seed", range(5))
def test_passages_hold_every_character(seed):
    pieces = ["a", "word", " ", "\n", ". ", "。", "?", "x" * 300, "\t\r"]
    text = "".join(Random(seed).choices(pieces, k=400))
    assert "".join("".join(passages(text)).split()) == "".join(text.split())
    assert max(map(len, passages(text))) <= 256


def test_odd_arguments_are_read_or_refused_and_never_raise():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert Features.of({"a": deep}).unread == Features.of({"a": [0] * 5000}).unread == "too_long"
    odd = {"huge": 10**400, "day": "2026-13-45", "first": "0001-01-01T00:00+23:00", "none": []}
    assert Features.of(odd).numbers["huge"] == 1e30
