import asyncio

import pytest
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.test import TestModel as GeneratingModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.support.decisions import records, router
from tests.support.server import Hangs, Says, answer, error


def test_its_test_model_answers():
    outcome = router(model=GeneratingModel())("help")
    assert (outcome.value, outcome.source) == ("billing", "llm")
    assert records()[0]["model"] == "test:test"


def test_a_tool_call_is_repaired_like_text():
    def reply(messages, info):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart(info.output_tools[0].name, {"value": 7})])
        assert "refused" in messages[-1].parts[0].content
        return ModelResponse([TextPart('```json\n{"value": "technical"}\n```')])

    outcome = router(model=FunctionModel(reply))("help")
    assert (outcome.value, outcome.usage.calls) == ("technical", 2)


@pytest.mark.parametrize(
    ("raised", "reason"),
    [
        (ModelHTTPError(429, "m", headers={"Retry-After": "600"}), "rate_limited"),
        (ModelHTTPError(503, "m"), "unavailable"),
        (ConnectionError("gone"), "unavailable"),
    ],
)
def test_its_errors_become_reasons(raised, reason):
    def reply(messages, info):
        raise raised

    assert router(model=FunctionModel(reply))("help").reason == reason


def test_a_real_client_works_across_loops_and_keeps_its_key(server):
    provider = OpenAIProvider(base_url=f"{server.url}/v1", api_key="their-secret-key")
    route = router(model=OpenAIChatModel("test", provider=provider))
    for outcome in [route("help"), asyncio.run(route.acall("a")), asyncio.run(route.acall("b"))]:
        assert (outcome.value, outcome.usage.tokens) == ("billing", 18)
    for reply, reason in [
        (error(401, "Bad key their-secret-key"), "misconfigured"),
        (answer("billing", ending="cut_off"), "invalid"),
        (Says(None, extra={"refusal": "No"}), "refused"),
        (Hangs(), "timeout"),
    ]:
        server.replies(reply)
        deadline = 0.2 if reason == "timeout" else 60
        assert route.using(deadline=deadline)("help").reason == reason
    assert "their-secret-key" not in str(records())
