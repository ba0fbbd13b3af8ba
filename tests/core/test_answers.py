"""Prose, answers of none, and hooks with a client of their own."""

import json

import pytest

import eitherway as ew
from tests.support.decisions import deciding, records, router
from tests.support.processes import eitherway
from tests.support.server import Says, answer


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("The parcel is late.", "The parcel is late."),
        ('<think>Hm.</think>\nIt sends {"id": 3} and fails.', 'It sends {"id": 3} and fails.'),
        ("42", "42"),
        ('{"value": "Wrapped."}', "Wrapped."),
        ('Sure!\n```json\n{"value": "Wrapped."}\n```', "Wrapped."),
        ('"He said \\"hi\\""', 'He said "hi"'),
        ('```json\n"Fenced."\n```', "Fenced."),
        ('"Late", she said, and "lost"', '"Late", she said, and "lost"'),
        ('Here is the JSON:\n{"summary": "Wrong key."}', None),
        ('{"value": "Broken', None),
        ('{"summary": "Wrong key."}', None),
        ("<think>Never ends", None),
        ("  ", None),
    ],
)
def test_prose_is_taken_plain_or_wrapped(server, reply, value):
    server.replies(Says(reply))
    outcome = deciding(str, compare=None)()
    assert (outcome.value, outcome.reason) == (value, "unsure" if value else "invalid")


def test_a_compared_string_and_a_cut_off_one_are_no_prose(server):
    server.replies(Says("I think that it is billing."))
    assert deciding(str)().reason == "invalid"
    server.replies(Says("The parcel", "cut_off"))
    assert deciding(str, compare=None)().reason == "invalid"


@pytest.mark.parametrize("accept", [None, lambda found, call: found and found.upper()])
def test_the_model_may_say_that_there_is_none(server, accept):
    order = deciding(str | None, "PO-1", answer=str | None, accept=accept)
    server.replies(answer(None), answer("PO-1"))
    none, found = order(), order()
    assert (none.value, none.source, none.divergence.agrees) == (None, "llm", False)
    assert (found.value, found.divergence.agrees) == ("PO-1", True)
    assert "null" in server.requests[0].body["messages"][0]["content"]
    assert (records()[0]["value"], records()[0]["llm_result"]) == (None, "answered")


@pytest.mark.parametrize(("rule", "fix"), [(str, "allow None"), (int | None, "needs accept")])
def test_an_optional_answer_must_be_the_rule_s_type(rule, fix):
    with pytest.raises(TypeError, match=fix):
        deciding(rule, answer=str | None)


def test_a_hook_is_credited_with_what_it_reports_and_with_nothing_else(server):
    async def llm(call):
        if call.args["text"] != "silent":
            call.report(model="anthropic:claude-haiku-5-5", input_tokens=1000, output_tokens=10)
        return await call.ask("Route it.", str) if call.args["text"] == "both" else "billing"

    route = router(llm=llm)
    assert [route(text).usage.tokens for text in ("silent", "own", "both")] == [0, 1010, 1028]
    assert [record["model"] for record in records()] == [
        None,
        "anthropic:claude-haiku-5-5",
        "openai:test",
    ]
    assert (
        eitherway("price", "anthropic:claude-haiku-5-5", "--input", 1000, "--output", 0).returncode
        == 0
    )
    cost = json.loads(eitherway("stats", "--json").stdout)["decisions"][0]["cost"]
    assert (cost["known"], cost["unpriced_models"]) == (2, ["openai:test"])


def test_unavailable_opens_the_hook_s_breaker(monkeypatch, caplog):
    monkeypatch.setattr("eitherway._models.breaker.COOLDOWN_SECONDS", 600)
    runs = []

    async def llm(call):
        runs.append(call)
        raise ew.Unavailable("503 from our gateway")

    outcomes = [router(llm=llm)(f"ticket {number}") for number in range(8)]
    assert ({outcome.reason for outcome in outcomes}, len(runs)) == ({"unavailable"}, 5)
    assert "503 from our gateway" in outcomes[-1].detail
    assert ("opened" in caplog.text, "Traceback" in caplog.text) == (True, False)
