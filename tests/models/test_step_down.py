"""Servers that refuse part of a request."""

import json
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

import eitherway as ew
from eitherway._models.step_down import MAX_FORMS
from tests.models.test_requests import assert_fits
from tests.support.decisions import deciding, router
from tests.support.processes import eitherway, eventually
from tests.support.server import Held, Raw, answer, error


def refusing(server, *refused, message="No.", status=400):
    """Refuses any request whose JSON holds one of these texts."""

    def reply(request):
        found = [text for text in refused if text in json.dumps(request.body)]
        return error(status, message.format(found[0])) if found else answer("billing")

    server.replies(reply)


def calls(route, times=3):
    outcomes = [route("help") for _ in range(times)]
    assert {outcome.source for outcome in outcomes} == {"llm"}
    return [outcome.usage.calls for outcome in outcomes]


@pytest.mark.parametrize("status", [400, 422])
@pytest.mark.parametrize("message", ["This response_format type is unavailable now", "Ungültig."])
def test_json_schema_steps_down_to_json_object_for_one_request_a_process(server, status, message):
    refusing(server, "json_schema", message=message, status=status)
    assert calls(router()) == [2, 1, 1]
    assert server.requests[-1].body["response_format"] == {"type": "json_object"}


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_the_last_resort_is_the_prompt_alone(server, provider):
    refusing(server, 'format"')
    assert calls(router(model=f"{provider}:test"))[1:] == [1, 1]
    assert "technical" in json.dumps(server.requests[-1].body)


@pytest.mark.parametrize(
    ("message", "first"), [("{}: extra inputs are not permitted", 2), ("No.", 3)]
)
def test_the_token_limit_gets_its_older_name_and_the_schema_stays(server, message, first):
    refusing(server, "max_completion_tokens", message=message, status=422)
    assert calls(router()) == [first, 1, 1]
    assert server.requests[-1].body["max_tokens"] == 4096
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"
    assert deciding(str)().usage.calls == 1  # That much holds for another schema too.


@pytest.mark.parametrize("message", ["Unknown field {}", "No."])
def test_a_server_that_refuses_several_things(server, message):
    refusing(
        server, "response_format", "max_completion_tokens", "reasoning_effort", message=message
    )
    first, *later = calls(router(thinking=0))
    assert (first <= MAX_FORMS, later) == (True, [1, 1])


def test_a_schema_past_the_limits_loosens_no_other(server):
    server.replies(
        lambda r: error(400) if "technical" in str(r.body["response_format"]) else answer("billing")
    )
    assert calls(router()) == [2, 1, 1]
    deciding(str)()
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"


def test_what_no_form_mends_has_the_first_message_and_is_not_searched_again(server):
    server.replies(error(400, "The first message"), error(400, "A later one"))
    first, second = router()("help"), router()("help")
    assert (first.reason, first.detail) == ("misconfigured", "HTTP 400: The first message")
    assert (second.reason, second.usage.calls) == ("misconfigured", 1)


def test_one_bad_input_loosens_nothing(server):
    refusing(server, "poison")
    route = router()
    assert [route(text).usage.calls for text in ("help", "poison", "help")] == [1, 1, 1]
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("provider", "off", "lowest"),
    [
        ("openai", '"reasoning_effort": "none"', '"reasoning_effort": "low"'),
        ("anthropic", '"thinking": {', '"effort": "low"'),
        ("ollama", '"think": false', '"think": "low"'),
    ],
)
def test_thinking_0_and_the_lowest_effort_if_that_is_refused(server, provider, off, lowest):
    refusing(server, off, message="thinking cannot be turned off")
    first = 3 if provider == "anthropic" else 2  # It tries thinking between tools too.
    assert calls(router(model=f"{provider}:test", thinking=0)) == [first, 1, 1]
    assert off in json.dumps(server.requests[0].body)
    assert lowest in json.dumps(server.requests[-1].body)


def test_adaptive_thinking_gets_the_budget_as_an_effort(server):
    refusing(server, "budget_tokens", message="thinking.type.enabled is not supported")
    calls(router(model="anthropic:test", thinking=4000))
    config = server.requests[-1].body["output_config"]
    assert (config["effort"], config["format"]["type"]) == ("medium", "json_schema")


def test_doctor_says_what_the_server_took(server):
    server.replies(lambda r: error(400) if "json_schema" in str(r.body) else answer("yes"))
    assert "took json_object, max_completion_tokens, after refusing 1" in eitherway("doctor").stdout


def test_ollama_behind_a_proxy_that_forwards_only_v1(server):
    server.replies(lambda r: Raw(404, "404 page not found") if r.is_ollama else answer("billing"))
    assert calls(router(model=ew.Model("ollama:qwen3"))) == [2, 1, 1]


def test_a_first_input_with_a_fault_of_its_own_does_not_hide_what_the_server_refuses(server):
    def reply(request):
        if "json_schema" in str(request.body):
            return error(400, "This response_format type is unavailable now")
        return (
            error(400, "Content Exists Risk") if "poison" in str(request.body) else answer("other")
        )

    server.replies(reply)
    assert router()("poison").reason == "misconfigured"
    assert calls(router()) == [1, 1, 1]
    assert server.requests[-1].body["response_format"] == {"type": "json_object"}


def test_a_form_found_by_guessing_is_checked_again(server, monkeypatch):
    monkeypatch.setattr("eitherway._models.step_down._KEEP_GUESS_SECONDS", -1)
    server.replies(error(400), answer("billing"))
    assert calls(router(), 2) == [2, 1]
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"


def test_logprobs_refused_while_thinking_are_still_asked_for_without(server):
    server.replies(
        lambda r: (
            error(400, "No logprobs")
            if "logprobs" in r.body and "reasoning_effort" not in r.body
            else answer("billing")
        )
    )
    model = ew.Model("openai:test", min_confidence=0.5)
    calls(router(model=model))
    calls(router(model=model, thinking=0))
    assert server.requests[-1].body["logprobs"] is True


def test_a_refusal_that_comes_after_another_call_has_found_the_form_takes_that_form(server):
    late = Held(error(400, "No."))
    server.replies(late, error(400, "No."), answer("billing"))
    route = router()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(route, "first")
        eventually(lambda: server.requests)
        assert route("second").source == "llm"
        late.gate.set()
        assert (slow.result().source, slow.result().usage.calls) == ("llm", 2)


def test_a_first_burst_pays_for_the_search_once(server):
    refusing(server, "json_schema", "max_completion_tokens", message="No {}.")
    with mock.patch("eitherway._models.step_down._VERDICT_SECONDS", 30):
        outcomes = list(router(deadline=300).map(f"help {n}" for n in range(16)))
    assert ({one.source for one in outcomes}, len(server.requests)) == ({"llm"}, 16 + 2)


def test_a_slow_first_answer_holds_up_no_other_call(server):
    server.replies(held := Held(answer("billing")))
    with ThreadPoolExecutor(4) as pool:
        outcomes = pool.map(router(deadline=300), "abcd")
        eventually(lambda: len(server.requests) == 4)
        held.gate.set()
    assert {one.source for one in outcomes} == {"llm"}


def test_anthropic_s_thinking_goes_between_tools_where_it_cannot_be_disabled(server):
    refusing(server, "disabled", message="thinking.type: {} is not supported for this model")
    assert calls(router(model="anthropic:test", thinking=0)) == [2, 1, 1]
    assert server.requests[-1].body["thinking"] == {"type": "between_tools"}
    assert_fits(MessageCreateParamsNonStreaming, server.requests[-1].body)


@pytest.mark.parametrize("prompt", ["Route it. " * 800, "請分類這張工單。" * 130])
def test_openai_caches_a_long_prompt_up_to_the_input(server, prompt):
    assert calls(router(prompt=prompt)) == [1, 1, 1]
    assert_fits(CompletionCreateParamsNonStreaming, body := server.requests[-1].body)
    ((system,), user) = (message["content"] for message in body["messages"])
    assert system["prompt_cache_breakpoint"] == body["prompt_cache_options"] == {"mode": "explicit"}
    assert (system["text"].startswith(prompt), user) == (True, '{"text":"help"}')


def test_a_long_input_is_not_written_to_the_cache_and_a_short_request_asks_for_none(server):
    route = router()
    route("help"), route("help " * 2000)
    assert ["prompt_cache_options" in request.body for request in server.requests] == [False, True]


@pytest.mark.parametrize("message", ["Unknown parameter: {}", "No."])
def test_a_refused_breakpoint_is_dropped_and_the_schema_stays(server, message):
    refusing(server, "prompt_cache", message=message)
    assert calls(router(prompt="Route it. " * 800)) == [2, 1, 1]
    body = server.requests[-1].body
    assert (type(body["messages"][0]["content"]), body["response_format"]["type"]) == (
        str,
        "json_schema",
    )
