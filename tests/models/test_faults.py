"""Every way that a server misbehaves, on each wire, gives its stated result."""

import asyncio
import json
import time
from email.utils import formatdate

import pytest
from pydantic import BaseModel

import eitherway as ew
from eitherway._core import runtime
from eitherway._models.app_loop import REPLIES_TO_TRUST
from tests.support.decisions import deciding, records, router
from tests.support.processes import eventually
from tests.support.server import (
    Drips,
    Floods,
    Hangs,
    Raw,
    Resets,
    Says,
    answer,
    closed_port,
    error,
)

GOOD = '{"value": "billing"}'
DRAFT = '{"value": "technical"}'


@pytest.fixture(params=["openai", "anthropic", "ollama"])
def route(request, server):
    return router(model=f"{request.param}:test")


def assert_fell_back(outcome, reason):
    assert (outcome.value, outcome.source, outcome.reason) == ("other", "rule", reason)
    assert outcome.fell_back
    assert outcome.detail
    assert outcome.llm_value is None


def assert_answered(outcome, calls=1):
    assert (outcome.value, outcome.source, outcome.reason) == ("billing", "llm", "unsure")
    assert (outcome.fell_back, outcome.detail, outcome.usage.calls) == (False, None, calls)


@pytest.mark.parametrize("fault", [Hangs(), Drips()])
@pytest.mark.alone
def test_a_stalled_reply_times_out_and_its_connection_is_closed(route, server, fault):
    server.replies(answer("billing"), fault)
    route("loads the client")
    assert_fell_back(route.using(deadline=0.4)("help"), "timeout")
    assert len(server.requests) == 2
    eventually(lambda: server.connections == 0)


@pytest.mark.parametrize(
    "header",
    [
        {"Retry_After": "600"},
        {"retry_after_ms": "600000"},
        {"Retry_After": formatdate(time.time() + 86400, usegmt=True)},
    ],
)
def test_a_wait_past_the_deadline_is_not_begun(route, server, header):
    server.replies(error(429, **header), answer("billing"))
    assert_fell_back(route.using(deadline=300)("help"), "rate_limited")
    assert len(server.requests) == 1


def test_a_wait_within_the_deadline_is_honoured(route, server):
    server.replies(error(429, Retry_After="0.3"), answer("billing"))
    assert_answered(route("help"), calls=2)
    first, second = records()[0]["attempts"]
    assert second["started"] - first["started"] >= 0.3


@pytest.mark.parametrize(
    "fault", [error(429), error(429, Retry_After="soon"), error(500), error(529), Resets()]
)
def test_a_passing_fault_is_retried(route, server, fault):
    server.replies(fault, answer("billing"))
    outcome = route("help")
    assert_answered(outcome, calls=2)
    assert outcome.usage.tokens == 18


@pytest.mark.parametrize(
    "fault",
    [
        *map(error, [408, 500, 503, 529]),
        Resets(),
        Raw(200, "<html><h1>Please sign in to the wifi</h1></html>"),
        Raw(200, ""),
        Raw(200, [1, 2]),
        Raw(200, {"choices": [], "content": []}),
        Raw(200, {"choices": [None], "content": "text"}),
        Raw(200, {"choices": [{"message": None}]}),
        Raw(200, {"choices": "abc"}),
        error(200),
        Raw(200, {"error": "overloaded"}),
    ],
)
def test_a_lasting_fault_is_unavailable(route, server, fault):
    server.replies(fault)
    assert_fell_back(route("help"), "unavailable")
    assert len(server.requests) == 3


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_a_refused_connection_is_unavailable(provider):
    route = router(model=ew.Model(f"{provider}:test", base_url=closed_port()))
    assert_fell_back(route("help"), "unavailable")


@pytest.mark.alone
def test_no_retry_is_begun_that_the_deadline_would_cut_off(server):
    server.replies(answer("billing"), Says("x", ending="error", delay=0.6))
    route = router()
    route("loads the client")
    assert_fell_back(route.using(deadline=1.1)("help"), "unavailable")
    assert len(server.requests) == 2


@pytest.mark.parametrize("says", [{"code": 429}, {"code": "429"}, {"type": "rate_limit_error"}])
def test_an_error_object_that_says_429_is_rate_limited(route, server, says):
    server.replies(Raw(200, {"error": {"message": "Slow down", **says}}, {"Retry-After": 600}))
    assert_fell_back(route("help"), "rate_limited")


def test_a_rate_limit_is_waited_out_while_there_is_time(server):
    server.replies(*[error(429)] * 4, answer("billing"))
    assert_answered(router()("help"), calls=5)


@pytest.mark.alone
def test_a_rate_limit_that_outlasts_the_deadline_is_no_timeout(server):
    server.replies(error(429))
    assert_fell_back(router(deadline=1)("help"), "rate_limited")


@pytest.mark.parametrize("status", [400, 401, 403, 404, 422])
def test_a_refused_request_is_misconfigured_and_warned_of_once(route, server, status, caplog):
    server.replies(lambda _: error(status, f"The model is unknown ({len(server.requests)})"))
    outcome = route("help")
    assert_fell_back(outcome, "misconfigured")
    assert "The model is unknown" in outcome.detail
    assert len(server.requests) == 1 or status in (400, 422)  # Those try looser forms, once.
    assert route("help").usage.calls == 1
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_a_redirect_is_not_followed(route, server):
    server.replies(Raw(307, "", {"Location": f"{server.url}/elsewhere"}))
    assert_fell_back(route("help"), "misconfigured")
    assert len(server.requests) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])  # Ollama's API has no refusals.
def test_a_refusal_is_not_repaired(provider, server):
    route = router(model=f"{provider}:test")
    server.replies(Says(GOOD, ending="refusal"))
    assert_fell_back(route("help"), "refused")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        Says(None, extra={"refusal": "I cannot help with that"}),
        Says(None, ending="content_filter"),
        Raw(400, {"error": {"code": "content_filter", "message": "Filtered"}}),
    ],
)
def test_openai_s_other_refusals(server, reply):
    server.replies(reply)
    assert_fell_back(router()("help"), "refused")


def test_a_reply_that_anthropic_disowns_is_not_served(server):
    server.replies(Says(GOOD, ending="schema_enforcement_failed"))
    assert_fell_back(router(model="anthropic:test")("help"), "invalid")


@pytest.mark.parametrize("text", ['{"value": "bil', GOOD])
def test_an_answer_that_was_cut_off_is_never_served(route, server, text):
    server.replies(Says(text, ending="cut_off"))
    outcome = route("help")
    assert_fell_back(outcome, "invalid")
    assert outcome.usage.tokens == 18


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{GOOD}\n```",
        f"Sure! Here it is: {GOOD} Anything else?",
        f"<think>Maybe {DRAFT}? No.</think>\n{GOOD}",
    ],
)
def test_json_is_found_in_its_wrapping(route, server, text):
    server.replies(Says(text))
    assert_answered(route("help"))


@pytest.mark.parametrize(
    "text", [f"<think>Maybe {DRAFT}", "It is about billing.", '{"value": 7}', "", None]
)
def test_no_answer_after_the_repair_is_invalid(route, server, text):
    server.replies(Says(text))
    outcome = route("help")
    assert_fell_back(outcome, "invalid")
    assert outcome.usage.calls == 2
    assert all(message["content"] for message in server.requests[1].body["messages"])


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_reasoning_is_the_answer_only_when_it_is_nothing_but_finished_json(server, field):
    route = router()
    server.replies(Says("", extra={field: GOOD}))
    assert_answered(route("help"))
    server.replies(Says("", extra={field: f"Maybe {DRAFT}, but"}))
    assert_fell_back(route("help"), "invalid")
    server.replies(Says("", extra={field: GOOD}, ending="cut_off"))
    assert_fell_back(route("help"), "invalid")
    server.replies(Says(GOOD, extra={field: DRAFT}))
    assert_answered(route("help"))


def test_wrong_types_go_back_with_their_errors(route, server):
    server.replies(answer(7), answer("billing"))
    outcome = route("help")
    assert_answered(outcome, calls=2)
    assert (outcome.usage.input_tokens, outcome.usage.output_tokens) == (22, 14)
    said, told = server.requests[1].body["messages"][-2:]
    assert said == {"role": "assistant", "content": '{"value": 7}'}
    assert "'billing', 'technical' or 'other'" in told["content"]


class Reading(BaseModel):
    levels: dict[str, list[float]]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999", '"NaN"', '"inf"'])
def test_a_number_must_be_finite(server, provider, number):
    for kind, text in [(float, '{"value": %s}'), (Reading, '{"levels": {"a": [1, %s]}}')]:
        server.replies(Says(text % number))
        assert deciding(kind, model=f"{provider}:test")().reason == "invalid"


def test_reading_stops_at_the_cap(route, server):
    flood = Floods(megabytes=50)
    server.replies(flood)
    outcome = route("help")
    assert_fell_back(outcome, "invalid")
    assert "4 MB" in outcome.detail
    eventually(lambda: server.connections == 0)
    assert flood.sent < 30


def test_without_usage_tokens_are_unknown(route, server):
    server.replies(answer("billing", usage=False))
    outcome = route("help")
    assert_answered(outcome)
    assert outcome.usage.tokens is None
    assert records()[0]["usage"] == {"calls": 1, "input_tokens": None, "output_tokens": None}


@pytest.mark.alone
def test_an_attempt_that_timed_out_leaves_the_others_their_tokens(route, server):
    route("loads the client")
    server.replies(answer(7), Hangs())
    usage = route.using(deadline=0.5)("help").usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (2, 11, 7)
    record = records()[-1]
    assert record["usage"] == {"calls": 2, "input_tokens": 11, "output_tokens": 7}
    assert [(a["model"], a["result"], a["input_tokens"]) for a in record["attempts"]] == [
        (record["model"], "invalid", 11),
        (record["model"], "timeout", None),
    ]


def test_an_error_that_was_free_does_not_make_unknown_tokens_zero(route, server):
    server.replies(error(500), answer("billing", usage=False))
    assert route("help").usage.tokens is None


def test_an_app_s_own_loop_gives_the_same_results(server):
    route = router()

    async def main():
        for _ in range(REPLIES_TO_TRUST):
            await route.acall("help")
        assert runtime.active.network.app_loop.is_trusted()
        assert asyncio.all_tasks() == {asyncio.current_task()}
        server.replies(error(500), answer(7), answer("billing"), Hangs())
        assert_answered(await route.acall("help"), calls=3)
        hanging = asyncio.create_task(route.acall("help"))
        await asyncio.sleep(0.1)
        hanging.cancel()
        with pytest.raises(asyncio.CancelledError):
            await hanging
        assert_fell_back(await route.using(deadline=0.2).acall("help"), "timeout")

    asyncio.run(main())
    eventually(lambda: server.connections == 1)  # The network loop's, from the first calls.


def test_broken_unicode_crosses_the_wire_both_ways(route, server):
    server.replies(Says("\ud83d is not JSON"), answer("billing"))
    assert_answered(route("a\0b \ud83d"), calls=2)
    assert json.loads(server.requests[0].body["messages"][-1]["content"]) == {"text": "a\0b \ud83d"}
