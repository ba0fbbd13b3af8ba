"""Filters, spent quotas and wrapped errors, as vendors and gateways really send them."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel

from eitherway._models.providers.ollama import base_url
from tests.support.decisions import deciding, records, router
from tests.support.server import Raw, answer, error

USAGE = {"prompt_tokens": 9, "completion_tokens": 0, "total_tokens": 9}


def ended(finish, **more):
    return Raw(200, {"choices": [{"index": 0, "finish_reason": finish, **more}], "usage": USAGE})


def wrapped(status, headers=None, **metadata):
    body = {"error": {"code": status, "message": "Provider returned error", "metadata": metadata}}
    return Raw(status, body, headers or {})


def coded(status, **codes):
    return Raw(status, {"error": {"message": "No.", **codes}})


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (ended("content_filter: PROHIBITED_CONTENT"), "refused"),
        (ended("content_filter: OTHER", message=None), "refused"),
        (ended("SAFETY", message={"role": "assistant"}), "refused"),
        (ended("RECITATION"), "refused"),
        (ended("length"), "invalid"),
        (ended("error", error={"metadata": {"error_type": "content_policy_violation"}}), "refused"),
        (wrapped(403, reasons=["harassment"], flagged_input="a secret"), "refused"),
        (wrapped(400, raw=json.dumps({"error": {"code": "content_filter"}})), "refused"),
        (coded(400, code="invalid_prompt"), "refused"),
        (coded(500, type="ContentPolicyViolationError"), "refused"),
        (wrapped(400, error_type="context_length_exceeded"), "misconfigured"),
        (wrapped(400, raw='{"error": {"message": "prompt is too long"}}'), "misconfigured"),
        (wrapped(400, error_type="invalid_image"), "misconfigured"),
        (error(500, "the input exceeds the available context size"), "misconfigured"),
        (error(429, "Request too large for test on tokens per min"), "misconfigured"),
    ],
)
def test_a_reply_about_one_input_costs_one_request_and_no_other_call(server, caplog, reply, reason):
    route = router()
    server.replies(*[reply] * 8, answer("billing"))
    assert [route(f"bad {number}").reason for number in range(8)] == [reason] * 8
    assert (route("help").value, len(server.requests), caplog.text) == ("billing", 9, "")
    assert "a secret" not in str(records())


def test_a_prompt_that_was_read_and_got_no_choice_opens_no_breaker(server):
    route = router(model=["openai:test", "anthropic:test"])
    server.replies(lambda r: answer("other") if r.is_anthropic else Raw(200, {"usage": USAGE}))
    assert {route(f"bad {number}").model for number in range(8)} == {"anthropic:test"}
    server.replies(answer("billing"))
    assert route("help").model == "openai:test"


def test_anthropic_s_refusal_needs_no_content(server):
    server.replies(Raw(200, {"content": None, "stop_reason": "refusal"}))
    assert router(model="anthropic:test")("help").reason == "refused"


@pytest.mark.parametrize(
    "reply",
    [
        coded(422, type="budget_exceeded"),
        coded(400, type="budget_exceeded"),
        coded(429, code="credit_balance_exhausted"),
        coded(429, code="project_spend_limit_exceeded"),
        coded(429, code="organization_spend_limit_exceeded"),
        error(400, "Your credit balance is too low to access the API."),
    ],
)
def test_a_spent_quota_takes_one_request(server, reply):
    server.replies(reply, answer("billing"))
    outcome = router()("help")
    assert (outcome.reason, outcome.usage.calls) == ("rate_limited", 1)


def test_a_402_is_retried_only_if_it_says_when(server):
    server.replies(wrapped(402, {"Retry-After": "0"}), answer("billing"), wrapped(402))
    assert [(one.reason, one.usage.calls) for one in map(router(), "ab")] == [
        ("unsure", 2),
        ("misconfigured", 1),
    ]


def test_a_wrapped_cause_that_names_a_field_steps_that_field_down(server):
    refusal = wrapped(400, raw='{"message": "max_completion_tokens is not supported"}')
    server.replies(refusal, answer("billing"))
    assert router()("help").usage.calls == 2
    assert "max_tokens" in server.requests[1].body


class Rating(BaseModel):
    stars: Literal[1, 2, 3, 4, 5]
    floor: Literal["4", "14"]
    is_open: Literal[True, "unknown"]


def test_a_choice_is_served_whether_or_not_it_is_quoted(server):
    server.replies(answer("4"), answer({"stars": "4", "floor": 4, "is_open": "true"}), answer("6"))
    assert deciding(Literal[1, 2, 3, 4, 5])().value == 4
    assert deciding(Rating)().value == Rating(stars=4, floor="4", is_open=True)
    assert deciding(Literal[1, 2, 3, 4, 5])().reason == "invalid"


class Thing(BaseModel):
    type: str
    title: str = ""


@pytest.mark.parametrize(
    "rest",
    [
        {"properties": {"type": {"type": "string"}}},
        {"properties": {"type": "bug"}},
        {"required": []},
    ],
)
@pytest.mark.parametrize("kind", [Thing, Thing | None])
def test_a_shortened_echo_of_the_schema_is_repaired(server, kind, rest):
    replies = {"type": "object", **rest}, {"type": "object", "title": "A vase"}
    server.replies(*(answer(one if kind is Thing else {"value": one}) for one in replies))
    outcome = deciding(kind, answer=kind, accept=lambda value, call: value)()
    assert (outcome.value.title, outcome.usage.calls) == ("A vase", 2)


def test_ollama_s_cloud_is_https():
    assert base_url("ollama.com") == base_url("ollama.com/") == "https://ollama.com"
    assert base_url("ollama.com.example") == "http://ollama.com.example:11434"
