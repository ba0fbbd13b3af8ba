"""`import`: past answers as a learner's first examples."""

import json
import random
from pathlib import Path

import pytest

import eitherway as ew
from eitherway._base.rng import generator
from eitherway._batch.target import load
from eitherway._store import imports
from tests.support.chats import FORMS, write_lines
from tests.support.decisions import on_store, records
from tests.support.processes import eitherway, eventually
from tests.support.streams import ask, differing, skipped, stats, stream

APP = """
import re
from typing import Literal
import eitherway as ew

def redact(record):
    return record | {"input": {"text": re.sub(r"[0-9]{4}", "#", record["input"]["text"])}}

@ew.decision(prompt="Route it.", exclude=["secret"], %s)
def route(text: str, secret: str = "") -> Literal[%s] | None:
    if text == "crash":
        raise LookupError(secret)
"""
TOPICS = [f"t{number}" for number in range(40)]
WORDS = {
    topic: [f"{random.Random(topic + w).getrandbits(40):x}" for w in "abcdef"] for topic in TOPICS
}
TOPIC_OF = {word: topic for topic, words in WORDS.items() for word in words}


def calls(count, seed):
    """Many words, so that a few hundred calls are too few to learn them from."""
    chance = random.Random(seed)
    return [
        {"text": f"{chance.choice([*TOPIC_OF])} is {chance.choice('pqrs')} {chance.randrange(999)}"}
        for _ in range(count)
    ]


def teacher(text):
    return TOPIC_OF[text.split()[0]]


PAST = [{**call, "a": teacher(**call), "user": n % 50} for n, call in enumerate(calls(1000, 0))]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")
    generator.seed(0)
    yield
    generator.seed()


def define(options='learn="model"'):
    Path("learns.py").write_text(APP % (options, ", ".join(map(repr, TOPICS))))
    return load("learns.py:route")


def bring(rows, *options, name="past.jsonl"):
    write_lines(name, rows)
    done = eitherway("import", "learns.py:route", name, "--answer", "a", *options, "--json")
    return json.loads(done.stdout)


def stored():
    query = f"SELECT {', '.join(imports.Import._fields)} FROM eitherway_imports"
    return [imports.Import(*row) for row in on_store(lambda sql: sql.read(query))]


def test_imports_teach_and_fresh_calls_confirm_them(store):
    route = define()
    assert bring(PAST)["added"] == 1000
    assert skipped(first := stream(route, teacher, calls(50, 1))) == 0
    later = stream(route, teacher, calls(300, 2))
    assert (skipped(later[-100:]) > 0.7, differing(later) <= 0.05) == (True, True)
    figures = stats()
    assert (figures["calls"], figures["learner"]["imported"]) == (len(first + later), 1000)
    assert len(records()) == 350
    assert eitherway("import", "learns.py:route", "--remove").returncode == 0
    assert stats()["learner"]["examples"] < 350
    assert skipped(stream(route, teacher, calls(50, 3))) < 0.4


def test_imports_that_the_model_contradicts_are_never_served():
    route = define()
    bring([row | {"a": TOPICS[TOPICS.index(row["a"]) - 1]} for row in PAST])
    results = stream(route, teacher, calls(300, 2))
    assert sum(outcome.value != answer for outcome, answer in results) <= 3


def test_importing_twice_adds_nothing_but_a_repeated_row_counts(store):
    define()
    rows = [PAST[0], PAST[0], PAST[1]]
    assert bring(rows)["added"] == 3
    again = bring([*rows[::-1], PAST[2]], "--tag", "user", name="copy.jsonl")
    assert (again["added"], again["already_there"], bring(rows)["added"]) == (1, 3, 0)
    assert all(one.tags for one in stored())
    assert "past.jsonl" in eitherway("import", "learns.py:route", "pst.jsonl", "--remove").stderr
    eitherway("import", "learns.py:route", "past.jsonl", "--remove")
    assert [one.file for one in stored()] == ["copy.jsonl"]


def test_redact_and_exclude_apply_and_bad_rows_are_named():
    define('learn="model", redact=redact')
    rows = [
        {"text": "card 4242", "secret": "hunter2", "a": "T1"},
        {"text": "crash", "secret": "hunter2", "a": "t1"},
        {"text": "x", "a": "t99"},
        {"text": "x", "a": None},
    ]
    report = bring(rows)
    assert (report["added"], report["blank"], [r["line"] for r in report["bad_rows"]]) == (
        1,
        1,
        [2, 3],
    )
    assert [(one.input, one.answer) for one in stored()] == [('{"text":"card #"}', '"t1"')]
    assert "hunter2" not in str([report, stored()])


def test_forget_and_prune_reach_imports_and_the_fits_that_hold_them(store):
    route = define()
    bring(PAST[:200], "--tag", "user")
    stream(route, teacher, calls(1, 1))
    fits = "SELECT count(*) FROM eitherway_fits"
    assert on_store(lambda sql: sql.read(fits)) == [(1,)]
    ew.configure(store="off")  # Or this process would refit at once.
    assert "Removed 4 records" in eitherway("forget", "--tag", "user=7").stdout
    ew.configure(store=None)
    assert (len(stored()), on_store(lambda sql: sql.read(fits))) == (196, [(0,)])
    assert eitherway("prune", "--days", "1").returncode == 0
    assert len(stored()) == 196
    eitherway("prune", "--days", "0")
    assert stored() == []


def test_an_imported_label_is_served_only_in_its_partition():
    route = define('learn="both", partition="tenant"')
    row = {"text": "the one", "a": "t1", "right": "t2", "tenant": "acme"}
    assert "--tag COLUMN" in bring([row])["bad_rows"][0]["why"]
    assert bring([row], "--label", "right", "--tag", "tenant")["labelled"] == 1
    acme, other = (route.using(tags={"tenant": name}) for name in ("acme", "other"))
    eventually(lambda: ask(acme, "t1", text="the one").value == "t2")
    assert ask(other, "t1", text="the one").value == "t1"


@pytest.mark.parametrize("form", FORMS)
def test_a_chat_log_gives_the_texts_without_their_template(form):
    define()
    write_lines("log.jsonl", [FORMS[form](n, r["text"], r["a"]) for n, r in enumerate(PAST[:20])])
    assert eitherway("import", "learns.py:route", "log.jsonl", "--tag", "user_id").returncode == 0
    found = {(json.loads(one.input)["text"], json.loads(one.answer)) for one in stored()}
    assert found == {(row["text"], row["a"]) for row in PAST[:20]}
    assert "Removed 1 record" in eitherway("forget", "--tag", "user_id=7").stdout


def test_a_decision_that_does_not_learn_is_told_so():
    write_lines("past.jsonl", PAST[:1])
    done = eitherway("import", "app.py:route", "past.jsonl", "--answer", "a")
    assert (done.returncode, 'Add learn="both"' in done.stderr) == (2, True)
