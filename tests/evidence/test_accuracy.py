import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from pydantic import BaseModel

import eitherway as ew
from eitherway._base import settings
from eitherway._store import feedback
from eitherway._store.queries import Selection, read_records
from tests.support.decisions import days_ago, deciding, on_store, router
from tests.support.processes import eitherway
from tests.support.server import answer, error


def stats(*options):
    assert ew.flush()
    return json.loads(eitherway("stats", "--json", *options).stdout)


def figures(*options):
    return stats(*options)["decisions"][0]


def calls(route, text, times, *, model, label=None):
    with ew.testing.force_answer(model):
        ids = [route(text).id for _ in range(times)]
    if label:
        on_store(
            lambda sql: feedback.add_labels(sql, "route", dict.fromkeys(ids, json.dumps(label)))
        )
    return ids


def test_each_side_is_judged_on_the_labelled_calls_that_it_answered(store):
    route = router()
    calls(route, "refund", 3, model="other", label="billing")
    calls(route, "help", 8, model="technical", label="technical")
    calls(route, "help", 1, model="billing", label="other")
    overridden, judged = calls(route, "help", 2, model="technical")
    route.override(overridden, "billing")
    ew.flush()
    on_store(lambda sql: feedback.set_verdict(sql, judged, "rule"))
    with days_ago(3):
        calls(route, "legal", 5, model="other", label="billing")
    found = figures("--since", "1d")
    assert found["accuracy"] == {"labelled": 12, "served": 11 / 12, "rule": 4 / 12, "model": 8 / 9}
    unsure, sure = found["rules"]
    assert sure["accuracy"] == {"labelled": 3, "served": 1, "rule": 1, "model": None}
    same = unsure["accuracy_details"]["same_calls"]
    assert (same["calls"], same["better"]) == (9, "model")
    assert same["p_value"] == pytest.approx(2 * 10 / 2**9)
    assert found["confusions"] == [{"label": "other", "served": "billing", "calls": 1}]
    assert "64.7% of the served answers" in eitherway("stats").stdout


def test_a_rule_with_no_answer_and_a_redacted_answer_are_not_wrong():
    abstains = deciding(int | None, name="a")
    hidden = deciding(int, 1, name="b", redact=lambda record: {})
    with ew.testing.force_answer(1):
        for decide in (abstains, hidden):
            decide.label(decide().id, 1)
    assert [found["accuracy"] for found in stats()["decisions"]] == [
        {"labelled": 1, "served": 1, "rule": None, "model": 1},
        {"labelled": 1, "served": None, "rule": None, "model": None},
    ]


class Address(BaseModel):
    city: str


class Order(BaseModel):
    total: float
    to: Address


def test_a_structured_answer_is_totalled_field_by_field(store):
    decide = deciding(Order, Order(total=1, to=Address(city="Oslo")))
    with ew.testing.force_answer({"total": 1.0, "to": {"city": "Rome"}}):
        decide.label(decide().id, {"total": 2, "to": {"city": "Rome"}})
        decide()
    found = {
        one["field"]: (one["agreed"], one["compared"], one["accuracy"])
        for one in figures()["fields"]
    }
    assert found == {
        "total": (2, 2, {"labelled": 1, "served": 0, "rule": 0, "model": 0}),
        "to.city": (0, 2, {"labelled": 1, "served": 1, "rule": 0, "model": 1}),
    }
    assert "to.city" in eitherway("stats").stdout


@pytest.mark.parametrize(
    ("unsure", "sure", "warnings"), [("billing", "billing", 2), ("other", "other", 0)]
)
def test_labels_that_contradict_a_standing_are_warned_of(unsure, sure, warnings):
    route = router(max_disagreement=0.05, audit=0, mode="llm")
    calls(route, "help", 90, model="other", label=unsure)
    calls(route, "refund", 10, model="other", label=sure)
    found = stats()["warnings"]
    assert len(found) == warnings
    if warnings:
        assert (
            "'no-keyword' of 'route' is earned and skips the model, but is wrong on 100%"
            in found[0]
        )
        assert (
            "'refund' of 'route' was demoted for differing from the model, but is right" in found[1]
        )


@pytest.mark.parametrize(
    "change",
    [
        {"version": "2"},
        {"max_disagreement": None},
        {"max_disagreement": 0.2},
        {"model": "openai:new"},
    ],
)
def test_a_standing_is_current_only_under_the_code_that_it_is_for(store, server, change):
    options = {"max_disagreement": 0.05, "audit": 0}
    server.replies(answer("other"))
    for _ in range(4):
        router(**options).using(mode="llm")("refund")
    assert [row["standing"] for row in figures()["standings"]] == ["demoted"]
    router(**options | change)("legal")
    found = figures()
    assert (found["standings"], found["standing_changes"][0]["outdated"]) == ([], True)
    router(**options)("legal")
    assert [row["standing"] for row in figures()["standings"]] == ["demoted"]


def test_calls_that_were_never_billed_do_not_lower_the_cost_avoided(store, server):
    eitherway("price", "openai:test", "--input", 1e6, "--output", 0)
    route = router()
    route("help"), route("refund"), route("refund")
    server.replies(error(503))
    assert "breaker" in [route(f"help {number}") for number in range(20)][-1].detail
    assert figures()["cost"] == {
        "known": 11,
        "unknown_calls": 0,
        "unpriced_models": [],
        "avoided": 22,
    }


def test_cache_hits_prove_no_side_better(server):
    route = router(cache=60)
    server.replies(answer("technical"))
    for _ in range(20):
        route.label(route("help").id, "technical")
    same = figures()["accuracy_details"]["same_calls"]
    assert (same["calls"], same["better"]) == (1, None)


@pytest.mark.parametrize(
    ("annotation", "served", "chosen", "is_same"),
    [
        (Decimal, Decimal("1.5"), Decimal("1.50"), True),
        (Decimal, Decimal("12345678901234567.01"), Decimal("12345678901234567.02"), False),
        (dict[str, Decimal], {"net": Decimal("1.5")}, {"net": Decimal("1.50")}, True),
        (tuple[str, Decimal], ("net", Decimal(2)), ("net", Decimal("2.0")), True),
        (set[int], {0, 8}, [8, 0], True),
        (datetime, datetime(2026, 1, 1, 12, tzinfo=UTC), "2026-01-01T13:00:00+01:00", True),
        (bool | int, 1, True, False),
    ],
)
def test_overrides_and_accuracy_agree_on_what_the_same_answer_is(
    annotation, served, chosen, is_same
):
    decide = deciding(annotation, served, mode="rule")
    call = decide().id
    decide.override(call, chosen)
    decide.label(call, chosen)
    found = figures()
    assert (found["overridden"], found["accuracy"]["served"]) == (not is_same, is_same)
    for kind in ("overridden", "served_wrong", "rule_wrong"):
        listed = read_records(settings.current().store, Selection(kinds=(kind,)))
        assert len(list(listed)) == (not is_same)
