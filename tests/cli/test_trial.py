import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import eitherway as ew
from eitherway._batch.target import load
from tests.support.processes import eitherway
from tests.support.server import answer, error

APP = """
import eitherway as ew

@ew.decision(prompt="Is it so?", mode="llm")
def inner(text: str) -> str:
    return "no"

@ew.decision(prompt="Route it.", cache=3600, max_disagreement=0.05, audit=1)
def route(text: str) -> ew.Ruling[str]:
    if text == "nested":
        inner(text)
    return ew.sure("refunds", rule="refund") if "refund" in text else ew.unsure("other")
"""


def says(**by_text):
    def reply(request):
        text = json.loads(request.body["messages"][-1]["content"])["text"]
        return answer(by_text.get(text[0], "billing"))

    return reply


@pytest.fixture(autouse=True)
def logged(server, folder):
    """The model said billing to all. That is right for a and c, wrong for b, and unknown for d."""
    Path("tried.py").write_text(APP)
    route = load("tried.py:route")
    for letter, calls, label in (("a", 2, "billing"), ("b", 12, "sales"), ("c", 3, "billing")):
        for number in range(calls):
            route.label(route(f"{letter}{number}").id, label)
    for text in ("d", "nested", "refund"):
        route.using(tags={"text": text})(text)
    ew.flush()
    eitherway("price", "openai:test", "--input", 1e6, "--output", 0)
    eitherway("price", "openai:new", "--input", 2e6, "--output", 0)
    server.requests.clear()


def trial(*options):
    done = eitherway("trial", "tried.py:route", "--json", *options)
    return json.loads(done.stdout) | {"status": done.returncode}


def everything_stored(home):
    with closing(sqlite3.connect(home / "eitherway.db")) as connection:
        return list(connection.iterdump())


def test_an_estimate_has_no_score_to_fail_under():
    done = eitherway("trial", "tried.py:route", "--estimate", "--fail-under", "0.9")
    assert (done.returncode, "--estimate" in done.stderr) == (2, True)


def test_it_says_what_got_better_and_worse_and_leaves_no_trace(server, home):
    stored = everything_stored(home)
    server.replies(says(a="sales", b="sales"))
    report = trial("--labelled", "--model", "openai:new")
    assert [report[key] for key in ("cases", "changed", "better", "worse")] == [17, 14, 12, 2]
    assert report["cost"] == {"before": 17 * 11, "after": 17 * 22}
    assert report["p_value"] == pytest.approx(2 * (1 + 14 + 91) / 2**14)
    assert not report["could_be_chance"]
    assert [case["input"]["text"] for case in report["worst"]] == ["a0", "a1"]
    assert min(report["median_seconds"].values()) > 0
    server.requests.clear()
    assert trial()["cases"] == 20
    assert len(server.requests) == 20  # No cache and no audit, and one from the inner decision.
    assert everything_stored(home) == stored


def test_without_a_label_the_logged_answer_is_the_best_known(server):
    server.replies(says(d="sales"))
    report = trial()
    assert (report["worse"], report["could_be_chance"]) == (1, True)
    assert report["judged_by"] == {"label": 17, "model": 3}
    assert "Worse: d" in eitherway("trial", "tried.py:route").stdout


def test_fail_under_and_an_export_with_no_store(server, home):
    eitherway("export", "route", "-o", "cases.jsonl")
    server.replies(says(b="sales"))
    options = ("trial", "tried.py:route", "cases.jsonl", "--labelled", "--fail-under", "100%")
    assert eitherway(*options, EITHERWAY_HOME="elsewhere").returncode == 0
    assert not Path("elsewhere").exists()
    server.replies(error(401))
    assert eitherway(*options, EITHERWAY_STORE="off").returncode == 1


@pytest.mark.parametrize("model", ["", "openai:refused"], ids=["none", "refused"])
def test_a_trial_that_got_no_answer_from_its_model_says_so_and_cannot_pass(server, model):
    server.replies(error(401))
    options = ("trial", "tried.py:route", "--fail-under", "0%")
    done = eitherway(*options, EITHERWAY_MODEL=model)
    assert (done.returncode, "answered none of the 19" in done.stderr) == (1, True)
    assert eitherway(*options, "--mode", "rule", EITHERWAY_MODEL=model).returncode == 0


def test_a_sample_is_the_same_each_time(server):
    def asked():
        server.requests.clear()
        assert trial("--sample", 5, "--labelled")["cases"] == 5
        return {request.body["messages"][-1]["content"] for request in server.requests}

    first = asked()
    assert (len(first), asked()) == (5, first)


def test_an_estimate_calls_no_model_and_follows_the_model_and_the_prompt(server):
    report = trial("--estimate")
    assert (report["cases"], report["model_calls"], report["cost"]) == (20, 19, 19 * 11)
    assert trial("--estimate", "--model", "openai:new")["cost"] == 19 * 22
    Path("tried.py").write_text(APP.replace("Route it.", "word " * 800))
    assert 19 * 1000 < trial("--estimate")["cost"] < 19 * 1200
    assert server.requests == []


def test_an_estimate_takes_the_length_of_a_new_reply_from_the_logged_ones():
    report = trial("--estimate", "--mode", "llm")
    assert (report["model_calls"], report["output_tokens"]) == (20, 20 * 7)
    route = load("tried.py:route").using(mode="rule")
    for number in range(20):
        route(f"e{number}")
    ew.flush()
    assert trial("--estimate")["output_tokens"] == 39 * 7


def test_it_obeys_a_pause_and_waits_out_an_outage(server):
    eitherway("pause", "route", "--tag", "text=d", "--force")
    server.replies(*[error(503)] * 4, answer("billing"))
    report = trial("--concurrency", 1)
    assert [case["after"]["reason"] for case in report["worst"]] == ["paused"]
    assert report["fell_back"]["after"] == 0


def test_a_case_that_cannot_be_run_is_reported_and_counts_as_wrong():
    record = {"decision": "route", "input": {"text": "c"}, "rule_value": "x", "label": "billing"}
    Path("cases.jsonl").write_text(f"{json.dumps(record)}\n{json.dumps(record | {'input': 1})}\n")
    report = trial("cases.jsonl")
    assert (report["failed"], report["better"], report["score"], report["status"]) == (1, 1, 0.5, 1)
