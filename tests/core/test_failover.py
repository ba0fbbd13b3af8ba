"""A list of models."""

import asyncio
import json

import pytest

import eitherway as ew
from eitherway._models.breaker import FAILURES_TO_OPEN
from tests.support.decisions import records, router
from tests.support.processes import eitherway
from tests.support.server import Hangs, Raw, Says, answer, error

BOTH = ["openai:small", "openai:large"]


def serve(server, **by_model):
    server.replies(lambda request: by_model[request.body["model"]])


def asked(server):
    return [request.body["model"] for request in server.requests]


def sure_at(probability_log, value):
    def reply(request):
        body = answer(value).body(request)
        tokens = ['{"value": "', value, '"}']
        logprobs = [{"token": token, "logprob": probability_log} for token in tokens]
        body["choices"][0]["logprobs"] = {"content": logprobs}
        return Raw(200, body)

    return reply


def test_the_second_is_not_asked_when_the_first_answers(server):
    outcome = router(model=BOTH)("help")
    assert (outcome.model, outcome.reason, asked(server)) == ("openai:small", "unsure", ["small"])


@pytest.mark.parametrize(
    ("fault", "requests"),
    [
        (error(503), 1),
        (error(429, retry_after=1), 1),
        (error(401), 1),
        (Says(None, "content_filter"), 1),
        (Says("No idea."), 2),
        (answer("other"), 2),
        (answer("technical"), 1),
    ],
    ids=["down", "limited", "misconfigured", "refused", "invalid", "rejected", "accept raises"],
)
def test_the_next_is_asked_whatever_the_fault(server, fault, requests):
    def accept(queue, call):
        if queue == "other":
            raise ew.Reject("Choose a real queue.")
        return {"billing": "billing"}[queue]

    serve(server, small=fault, large=answer("billing"))
    outcome = router(model=BOTH, accept=accept)("help")
    assert (outcome.value, outcome.model, outcome.fell_back) == ("billing", "openai:large", False)
    assert asked(server) == ["small"] * requests + ["large"]


def test_a_misconfigured_model_is_warned_of_though_the_next_answers(server, caplog):
    serve(server, small=error(401, "Bad key"), large=answer("billing"))
    router(model=BOTH)("help")
    assert "openai:small cannot be used, so the next model is asked" in caplog.text


def test_an_unsure_answer_goes_to_the_next_and_leaves_no_confidence_behind(server):
    server.replies(sure_at(-0.01, "other"), sure_at(-2, "other"), answer("billing"))
    route = router(model=[ew.Model("openai:small", min_confidence=0.9), "openai:large"])
    sure, unsure = route("one"), route("two")
    assert (sure.model, round(sure.confidence, 2)) == ("openai:small", 0.99)
    assert (unsure.model, unsure.value, unsure.confidence) == ("openai:large", "billing", None)


def test_if_all_fail_the_reason_is_the_last_one_s(server):
    serve(server, small=error(503), large=Says(None, "content_filter"))
    outcome = router(model=BOTH)("help")
    assert (outcome.reason, outcome.model, outcome.fell_back) == ("refused", None, True)


@pytest.mark.parametrize("how", ["blocking", "async", "parallel", "timeout past the deadline"])
def test_a_first_model_that_hangs_leaves_the_next_time_to_answer(server, how):
    serve(server, small=Hangs(), large=answer("billing"))
    first = ew.Model("openai:small", timeout=60 if "timeout" in how else None)
    route = router(
        model=[first, "openai:large"], deadline=3, mode="llm", parallel=how == "parallel"
    )
    outcome = asyncio.run(route.acall("help")) if how == "async" else route("help")
    assert outcome.model == "openai:large"
    [record] = records()
    assert [attempt["result"] for attempt in record["attempts"]] == ["timeout", "answered"]


def test_a_model_s_own_timeout_ends_its_turn(server):
    server.replies(Hangs())
    outcome = router(model=ew.Model("openai:small", timeout=0.3), deadline=60)("help")
    assert outcome.reason == "timeout"
    assert "the model's timeout of 0.3 s" in outcome.detail


def test_once_its_breaker_is_open_the_first_is_passed_over(server):
    router()("loads the client")
    server.requests.clear()
    serve(server, small=Hangs(), large=answer("billing"))
    route = router(model=[ew.Model("openai:small", timeout=0.2), "openai:large"])
    assert {route(f"help {n}").model for n in range(FAILURES_TO_OPEN + 3)} == {"openai:large"}
    assert asked(server)[-3:] == ["large"] * 3


def test_one_record_has_each_attempt_s_model_tokens_and_cost(store, server):
    eitherway("price", "openai:small", "--input", 1e6, "--output", 0)
    eitherway("price", "openai:large", "--input", 0, "--output", 1e6)
    serve(server, small=Says("No idea."), large=answer("billing"))
    outcome = router(model=BOTH, repairs=0)("help")
    assert (outcome.cost, outcome.usage.tokens) == (11 + 7, 36)
    ew.flush()
    [record] = json.loads(eitherway("log", "--json").stdout)
    assert [(a["model"], a["input_tokens"], a["cost"]) for a in record["attempts"]] == [
        ("openai:small", 11, 11),
        ("openai:large", 11, 7),
    ]
    [figures] = json.loads(eitherway("stats", "--json").stdout)["decisions"]
    assert figures["cost"]["known"] == 18
    assert {m["model"]: (m["answered"], m["cost"]) for m in figures["models"]} == {
        "openai:small": (0, 11),
        "openai:large": (1, 7),
    }
    assert "openai:small" in eitherway("stats").stdout


def test_tokens_stay_with_their_model_when_the_last_is_never_reached(server):
    server.replies(Says("No idea."))
    router(model=["openai:small", ew.Model("openai:large", base_url="nowhere")], repairs=0)("help")
    ew.flush()
    [figures] = json.loads(eitherway("stats", "--json").stdout)["decisions"]
    assert [(m["model"], m["input_tokens"]) for m in figures["models"]] == [("openai:small", 11)]


def test_the_cost_is_zero_with_no_request_and_unknown_with_no_price(server):
    async def own_client(call):
        return "billing"

    assert router()("refund").cost == 0
    assert router()("help").cost is None
    assert router(llm=own_client)("help").cost is None
    assert router(model="openai:gpt-6-luna")("help").cost > 0


@pytest.mark.parametrize(
    ("variable", "names"),
    [
        ("openai:small,openai:large", ["small", "large"]),
        (" openai:small , openai:large, ", ["small", "large"]),
        ("openai:small,v2,openai:large", ["small,v2", "large"]),
    ],
)
def test_the_variable_takes_a_list(server, monkeypatch, variable, names):
    monkeypatch.setenv("EITHERWAY_MODEL", variable)
    server.replies(error(503), answer("billing"))
    assert (router()("help").model, asked(server)) == ("openai:large", names)
    checks = json.loads(eitherway("doctor", "--json").stdout)["checks"]
    assert [check["name"] for check in checks].count("model") == 2


def test_a_hook_can_ask_other_models(server):
    async def hook(call):
        await call.ask("Translate it.", str, model="openai:translator")
        return await call.ask("Route it.", str, model=BOTH)

    serve(server, translator=answer("help"), small=error(503), large=answer("billing"))
    assert router(llm=hook)("help").model == "openai:large"
    assert asked(server) == ["translator", "small", "large"]


def test_calibrate_takes_a_list_s_answers_together(server):
    server.replies(*[answer("billing"), error(503), answer("billing")] * 3)
    route = router(model=BOTH, mode="llm")
    assert {route("refund").model for _ in range(6)} == set(BOTH)
    ew.flush()
    found = json.loads(eitherway("calibrate", "route", "--max-disagreement", "5%", "--json").stdout)
    assert (found["sample"], found["outdated"], found["model"]) == (6, 0, ",".join(BOTH))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: router(model=[]), "empty list"),
        (lambda: router(model=["openai:a", 3]), "not int"),
        (lambda: router(model="openai:a,antropic:b"), "Did you mean 'anthropic'"),
        (lambda: ew.Model("openai:a", timeout=0), "timeout must be above 0"),
        (lambda: ew.Model("openai:a", rpm="60"), "rpm must be above 0"),
        (lambda: router(cache=True), "number of seconds"),
        (lambda: router(cache=float("nan")), "number of seconds"),
        (lambda: router(budget=50), "ew.Budget"),
        (lambda: ew.Budget(per="day"), "usd=, calls= or both"),
        (lambda: ew.Budget(usd=-1), "dollars from 0"),
        (lambda: ew.Budget(calls=1.5), "whole number"),
        (lambda: ew.Budget(usd=1, per="week"), "hour, day, month"),
    ],
)
def test_mistakes_are_refused_at_once(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
