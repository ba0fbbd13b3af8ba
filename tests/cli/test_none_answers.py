"""`replay` and `trial` where the model may answer None."""

import json
from pathlib import Path

import pytest

import eitherway as ew
from eitherway._batch.target import load
from eitherway._store import feedback
from tests.support.decisions import on_store, records
from tests.support.processes import eitherway
from tests.support.server import answer

APP = """
import eitherway as ew

@ew.decision(prompt="Which product?", answer=str | None, mode="llm", %s)
def product(text: str) -> ew.Ruling[str | None]:
    return %s
"""
TARGET = "products.py:product"
NO_TEXT = "redact=lambda record: record | {'input': {'text': 'x'}}"
NO_ANSWER = "redact=lambda record: record | {'llm_value': None}"


def log(server, options="", ruling="'tv'", texts="abcdefghij"):
    """The model names the product of the first text, and says that the others have none."""
    Path("products.py").write_text(APP % (options, ruling))
    server.replies(answer("tv"), answer(None))
    product = load(TARGET)
    for text in texts:
        product(text)
    ew.flush()


def report(command, *arguments):
    return json.loads(eitherway(command, TARGET, *arguments, "--json").stdout)


@pytest.mark.parametrize("options", ["", NO_TEXT])
@pytest.mark.parametrize("file", [[], ["cases.jsonl"]])
def test_the_model_s_none_is_an_answer(server, options, file):
    log(server, options)
    eitherway("export", "-o", "cases.jsonl")
    assert report("replay", *file)["score"] == 0.1
    assert report("trial", *file, "--mode", "rule")["score"] == 0.1
    assert report("trial", *file)["score"] == 0.9


def test_cached_answers_do_not_vouch_for_the_old_rule(server):
    log(server, "cache=3600", texts="abbbbbbbbb")
    assert report("replay")["score"] == 0.5
    assert report("trial", "--mode", "rule")["score"] == 0.1


@pytest.mark.parametrize(("ruling", "score"), [("ew.sure(None)", 0.9), ("None", None)])
def test_a_rule_s_none_is_an_answer_where_it_skips_the_model(server, ruling, score):
    log(server, ruling=ruling)
    assert report("replay")["score"] == score


@pytest.mark.parametrize(("options", "judged"), [("", 10), (NO_ANSWER, 0)])
def test_an_answer_that_redact_removed_is_not_none(server, options, judged):
    log(server, options)
    last = records()[-1]["id"]
    on_store(lambda sql: feedback.set_verdict(sql, last, "model"))
    agreement = report("replay")["agreement"]
    assert (agreement["model"]["records"], agreement["people"]["records"]) == (judged, bool(judged))
    tried = report("trial", "--mode", "rule")
    assert (tried["judged"], tried["changed"]) == (judged, 9 if judged else 0)
