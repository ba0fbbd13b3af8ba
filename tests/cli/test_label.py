import csv
import json
from decimal import Decimal
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

import eitherway as ew
from tests.support.decisions import days_ago, deciding, on_store, records, router
from tests.support.processes import eitherway


def label(content, *options, name="labels.csv", decision="route"):
    assert ew.flush()
    Path(name).write_text(content)
    done = eitherway("label", decision, name, "--json", *options)
    return json.loads(done.stdout) | {"status": done.returncode, "said": done.stderr}


def labels():
    return [record["label"] for record in records()]


def test_the_last_label_wins_and_the_other_rows_are_reported(store):
    a, b, c = (router()(text).id for text in "abc")
    elsewhere = deciding(str, "x")().id
    rows = [f"{a},other", f"{b},billling", f"{a},billing", f"{elsewhere},other", "7,other", f"{c},"]
    report = label("\n".join(["ID,Label", *rows, ",other"]))
    assert (report["labelled"], report["blank"], report["status"]) == (1, 1, 1)
    assert [row["line"] for row in report["unmatched"]] == [5, 6]
    assert [row["line"] for row in report["invalid"]] == [3, 8]
    assert "line 3: 'billling' is not an answer of the decision. Did you mean" in report["said"]
    assert labels() == ["billing", None, None, None]
    assert label(f"id,human\n{a},technical", "--column", "human")["status"] == 0
    assert labels()[0] == "technical"


def test_a_tag_finds_every_call_that_has_it(store):
    for ticket in (42, "42", 42.0, 420, "T-1", None):
        router().using(tags=ticket and {"ticket": ticket})("help")
    report = label("ticket,label\n42,other\n42.0,billing\nT-1,other\nT-2,other", "--by", "ticket")
    assert labels() == ["billing", "other", "billing", None, "other", None]
    assert (report["labelled"], [row["line"] for row in report["unmatched"]]) == (4, [5])
    label('{"ticket": 420, "label": "technical"}', "--by", "ticket", name="labels.jsonl")
    assert labels()[3] == "technical"
    exported = json.dumps(records()[3] | {"label": "other"})
    label(exported, "--by", "ticket", name="export.jsonl")
    assert labels()[3] == "other"


class Ticket(BaseModel):
    queue: Literal["a", "b"]
    urgent: bool = False


@pytest.mark.parametrize(
    ("kind", "served", "right", "invalid"),
    [
        (bool, True, "TRUE", "maybe"),
        (int, 1250, "1 250", "1.5"),
        (float, 2.5, "2,5", "nan"),
        (Decimal, Decimal("19.90"), "19.9", "[]"),
        (Literal[1, 2], 2, "2", "3"),
        (Literal["1", "-2"], "-2", "'-2", "3"),
        (int | None, None, "null", "none at all"),
        (Ticket, Ticket(queue="a"), '{"queue": "a", "note": 1}', '{"queue": "a", "urgnt": true}'),
        (set[str], {"x", "y", "z"}, '["z", "x", "y"]', "x"),
        (Ticket, Ticket(queue="a"), '{"queue": "a"}', '{"queue": "c"}'),
    ],
)
def test_a_cell_is_read_as_the_answer_s_type(kind, served, right, invalid):
    decide = deciding(kind, served)
    with Path("typed.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "label"), (decide().id, right), (decide().id, invalid)])
    report = label(Path("typed.csv").read_text(), decision="rule")
    assert (report["labelled"], len(report["invalid"])) == (1, 1)
    (figures,) = json.loads(eitherway("stats", "--json").stdout)["decisions"]
    assert (figures["accuracy"]["labelled"], figures["accuracy"]["served"]) == (1, 1)


def test_a_decision_that_only_0_1_0_has_called_takes_labels_like_its_answers():
    text, number = deciding(str, "1", name="text")().id, deciding(int, 1, name="number")().id
    ew.flush()
    on_store(lambda sql: sql.run("DELETE FROM eitherway_deployments"))
    label(f"id,label\n{text},5", decision="text")
    label(f"id,label\n{number},5", decision="number")
    assert labels() == ["5", 5]


def test_an_export_goes_back_in_unchanged():
    decide = deciding(int | None, 1)
    first, second, _ = (decide().id for _ in range(3))
    decide.label(first, None)
    decide.label(second, 2)
    ew.flush()
    report = label(eitherway("export").stdout, name="export.jsonl", decision="rule")
    assert (report["labelled"], report["blank"]) == (2, 1)
    assert [bool(record["labelled_at"]) for record in records()] == [True, True, False]


def test_the_method_validates_and_needs_no_record_yet(store):
    route = router()
    outcome = route("help")
    route.label(outcome.id, "other")
    route.label(outcome.id, "billing")
    deciding(str).label(outcome.id, "another decision's")
    assert labels() == ["billing"]
    for arguments in ((outcome.id, "sales"), ("7", "other")):
        with pytest.raises(ValueError, match=r"ot an"):
            route.label(*arguments)


def test_prune_and_forget_take_a_label_with_its_record(store):
    route = router()
    with days_ago(10):
        old = route("old")
    for outcome in (old, route.using(tags={"user": 1})("mine"), route("kept")):
        route.label(outcome.id, "other")
    route.label("0" * 32, "other")
    ew.flush()
    eitherway("prune", "--days", 5)
    eitherway("forget", "--tag", "user=1")
    left = on_store(lambda sql: sql.read("SELECT record_id FROM eitherway_labels"))
    assert left == [(record["id"],) for record in records()] == [(outcome.id,)]


def test_replay_trusts_a_label_over_an_override():
    from eitherway._batch.target import load

    route = load("app.py:route")
    outcome = route("help")
    route.override(outcome.id, "wrong")
    route.label(outcome.id, "help")
    ew.flush()
    assert json.loads(eitherway("replay", "app.py:route", "--json").stdout)["score"] == 1


def test_null_is_none_even_where_text_is_an_answer():
    decide = deciding(str | None, name="route")
    label(f"id,label\n{decide().id},null")
    assert [(record["label"], bool(record["labelled_at"])) for record in records()] == [
        (None, True)
    ]
