"""Giving the right answer on a record's page, and what the page says of corrections."""

import json

import pytest
from pydantic import BaseModel

import eitherway as ew
from tests.console.visiting import listed, words
from tests.support.decisions import deciding, on_store, records, router


class Plan(BaseModel):
    weight: int


def give(visitor, outcome, **form):
    assert ew.flush()
    return visitor.post(f"/records/{outcome.id}/answer", data=form)


def test_it_is_an_override_and_replaces_a_label_but_never_adds_one(visitor):
    route = router(mode="rule")
    plain, labelled = route("a"), route("b")
    route.label(labelled.id, "billing")
    for outcome in (plain, labelled):
        give(visitor, outcome, choice='"billing"')
        give(visitor, outcome, choice='"technical"')
    assert [(r["override"]["value"], r["label"]) for r in records()] == [
        ("technical", None),
        ("technical", "technical"),
    ]
    view = on_store(lambda sql: sql.read("SELECT override, label FROM eitherway_log ORDER BY id"))
    assert view == [('"technical"', None), ('"technical"', '"technical"')]


@pytest.mark.parametrize(
    ("kind", "served", "right", "stored", "wrong"),
    [
        (bool | None, True, {"choice": "null"}, None, {"choice": '"maybe"'}),
        (float, 1.0, {"typed": " 2.5 "}, 2.5, {"typed": "much"}),
        (str, "a", {"typed": "12\r\n3"}, "12\n3", {"typed": " "}),
        (Plan, Plan(weight=1), {"typed": '{"weight": 2}'}, {"weight": 2}, {"typed": "{}"}),
    ],
)
def test_it_must_be_of_the_decision_s_type(visitor, kind, served, right, stored, wrong):
    outcome = deciding(kind, served, mode="rule")()
    assert give(visitor, outcome, **wrong).status_code == 400
    assert records()[0]["override"] is None
    give(visitor, outcome, **right)
    assert records()[0]["override"] == {"value": stored}
    assert "Saved: the right answer is" in words(visitor, f"/records/{outcome.id}")


def test_a_record_links_to_the_labels_that_it_relied_on(visitor):
    route = router(mode="rule")
    teacher, pupil = route("first"), route("second")
    route.label(teacher.id, "technical")
    assert ew.flush()
    correction = json.dumps({"labels": [teacher.id, "0" * 32]})
    update = "UPDATE eitherway_records SET correction = ?, unguessed = 'too_long' WHERE id = ?"
    on_store(lambda sql: sql.run(update, correction, pupil.id))
    assert listed(visitor, f"/records/{pupil.id}") == [teacher.id]
    page = words(visitor, f"/records/{pupil.id}")
    for expected in ("first labelled technical", "since been removed", "too long to read"):
        assert expected in page
