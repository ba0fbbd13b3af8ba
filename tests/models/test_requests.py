"""What goes on the wire, checked against the vendors' own packages."""

import dataclasses
import datetime
import enum
import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import anthropic
import jsonschema
import openai
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.lib._pydantic import _ensure_strict_json_schema
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from yarl import URL

import eitherway as ew
from eitherway._models import http
from eitherway._models.providers import ollama
from tests.support.decisions import deciding, records, router
from tests.support.server import ModelServer, Raw, answer, closed_port, error


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


class Order(BaseModel):
    model_config = ConfigDict(strict=True)
    code: Annotated[str, Field(pattern=r"^\d+$", max_length=5000)]
    share: Annotated[float, Field(ge=0, le=1)] = 0.5
    colour: Colour = Field(Colour.RED, description="Its colour")
    due: datetime.date | None = None
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]
    pattern: str = "a field named like a keyword"


class Tree(BaseModel):
    children: list["Tree"]


@dataclasses.dataclass
class Counts:
    by_word: dict[str, int]


ORDER = Order(code="12", due=datetime.date(2026, 1, 31), pet=Dog(kind="dog"))
CLOSED = [(bool, True), (Colour, Colour.BLUE), (list[int], [1]), (int | str, "a"), (Order, ORDER)]
RECURSIVE = [(Tree, Tree(children=[Tree(children=[])]))]
OPEN = [
    (Counts, Counts({"a": 1})),
    (dict[str, int], {"value": 1}),
    (tuple[int, str], (1, "a")),
    (Any, [1, "a"]),
]


def exchange(server, kind, value, provider):
    reply = answer(TypeAdapter(kind).dump_python(value, mode="json"))
    server.replies(reply)
    assert deciding(kind, model=f"{provider}:test")().llm_value == value
    return server.requests[-1].body, json.loads(reply.text)


def assert_fits(params, body):
    """The SDK's own type accepts the body, and knows each of its keys."""
    assert body.keys() <= params.__annotations__.keys()
    adapter = TypeAdapter(params)  # It must outlive the reading.
    checked = adapter.validate_python(body)
    assert exhausted(checked) == body


def exhausted(checked):
    """pydantic checks an `Iterable` only as it is read."""
    if isinstance(checked, dict):
        return {key: exhausted(value) for key, value in checked.items()}
    return [*map(exhausted, checked)] if isinstance(checked, list | Iterator) else checked


@pytest.mark.parametrize(("kind", "value"), CLOSED + RECURSIVE + OPEN)
def test_openai_gets_a_schema_that_it_can_enforce(server, kind, value):
    body, reply = exchange(server, kind, value, "openai")
    assert_fits(CompletionCreateParamsNonStreaming, body)
    form = body["response_format"]["json_schema"]
    jsonschema.validate(reply, form["schema"])
    assert form["schema"]["type"] == "object"
    assert form["strict"] == ((kind, value) not in OPEN)
    if form["strict"]:
        theirs = json.loads(json.dumps(form["schema"]))
        assert _ensure_strict_json_schema(theirs, path=(), root=theirs) == form["schema"]


@pytest.mark.parametrize(("kind", "value"), CLOSED + RECURSIVE + OPEN)
def test_anthropic_gets_a_schema_only_if_it_can_express_it(server, kind, value):
    body, reply = exchange(server, kind, value, "anthropic")
    assert_fits(MessageCreateParamsNonStreaming, body)
    assert "temperature" not in body
    assert ("output_config" in body) == ((kind, value) in CLOSED)
    if "output_config" in body:
        schema = body["output_config"]["format"]["schema"]
        jsonschema.validate(reply, schema)
        assert "{" not in json.dumps(descriptions(anthropic.transform_schema(schema)))


def descriptions(schema):
    """The SDK moves whatever the API lacks into these."""
    if not isinstance(schema, dict | list):
        return []
    own = [schema["description"]] if isinstance(schema, dict) and "description" in schema else []
    children = schema.values() if isinstance(schema, dict) else schema
    return own + [text for child in children for text in descriptions(child)]


def test_what_llama_cpp_chokes_on_is_in_the_prompt_and_checked_here(server):
    body, reply = exchange(server, Order, ORDER, "openai")
    assert body["response_format"]["json_schema"]["schema"]["properties"]["code"] == {
        "type": "string"
    }
    assert "5000" in body["messages"][0]["content"]
    assert "Its colour" in body["messages"][0]["content"]
    for wrong in [{"code": "x"}, {"share": 1.5}]:
        server.replies(answer(reply | wrong))
        assert deciding(Order)().reason == "invalid"


def test_a_field_with_a_default_may_be_left_out(server):
    server.replies(answer({"code": "1", "pet": {"kind": "cat"}}))
    assert deciding(Order)().value.share == 0.5


def test_openai_s_variables_are_read_as_its_client_reads_them(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/gateway/v1/")
    router()("help")
    with openai.OpenAI() as client:
        client.chat.completions.create(**server.requests[0].body)
    assert_same(server, "authorization", "openai-organization", "openai-project")


@pytest.mark.parametrize("variable", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
def test_anthropic_s_variables_are_read_as_its_client_reads_them(server, monkeypatch, variable):
    monkeypatch.setenv(variable, "key-of-anthropic")
    router(model="anthropic:test")("help")
    with anthropic.Anthropic() as client:
        client.messages.create(**server.requests[0].body)
    assert_same(server, "authorization", "anthropic-version")


def assert_same(server, *headers):
    ours, theirs = server.requests
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    assert [ours.headers[name] for name in headers] == [theirs.headers[name] for name in headers]


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (":9000", "http://127.0.0.1:9000"),
        ("0.0.0.0", "http://0.0.0.0:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("gpu.test:9000/ollama/", "http://gpu.test:9000/ollama"),
        ("https://gpu.test/v1", "https://gpu.test"),
    ],
)
def test_ollama_s_host_may_be_abbreviated(host, url):
    assert ollama.base_url(host) == url


def test_ollama_s_names_keep_their_tag(server):
    router(model=ew.Model("ollama:qwen3:4b", max_tokens=50))("help")
    body = server.requests[0].body
    assert (body["model"], body["options"]["num_predict"]) == ("qwen3:4b", 50)


def test_a_proxy_is_used_unless_the_host_is_loopback_or_exempt(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "exempt.test")
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert router()("help").source == "llm"
        router(model=ew.Model("openai:test", base_url="http://model.test/v1"))("help")
        assert http._proxy_for(URL("http://exempt.test")) is None
    assert len(server.requests) == 1
    assert [request.path for request in proxy.requests] == ["http://model.test/v1/chat/completions"]


def test_thinking_is_a_level_for_openai_and_a_budget_for_anthropic(server):
    route = router(thinking=500)
    route("help")
    route.using(model="anthropic:test")("help")
    theirs, anthropics = (request.body for request in server.requests)
    assert theirs["reasoning_effort"] == "low"
    assert 1024 == anthropics["thinking"]["budget_tokens"] < anthropics["max_tokens"]
    assert_fits(CompletionCreateParamsNonStreaming, theirs)
    assert_fits(MessageCreateParamsNonStreaming, anthropics)


def test_a_model_that_refuses_a_budget_gets_adaptive_thinking_from_then_on(server):
    refusal = error(400, '"thinking.type.enabled" is not supported. Use "thinking.type.adaptive"')
    server.replies(refusal, answer("billing"))
    route = router(model="anthropic:newer", thinking=4000)
    assert [route("help").source for _ in range(2)] == ["llm", "llm"]
    kinds = [request.body["thinking"]["type"] for request in server.requests]
    assert kinds == ["enabled", "adaptive", "adaptive"]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_thinking_can_be_dropped_everywhere(server, monkeypatch, provider):
    monkeypatch.setenv("EITHERWAY_THINKING", "0")
    router(model=f"{provider}:test", thinking=4000)("help")
    assert not {"thinking", "think", "reasoning_effort"} & server.requests[0].body.keys()


@pytest.mark.parametrize(
    ("variables", "fix"),
    [
        ({"EITHERWAY_MODEL": "gpt-5"}, "provider:name"),
        ({"EITHERWAY_MODEL": "opnai:gpt-5"}, "Did you mean 'openai'?"),
        ({"OPENAI_BASE_URL": "localhost:8000"}, "http://"),
        ({"OPENAI_API_KEY": "two\nlines"}, "Copy it again"),
    ],
)
def test_a_bad_setting_falls_back_with_its_fix(server, monkeypatch, variables, fix):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    outcome = router()("help")
    assert outcome.reason == "misconfigured"
    assert fix in outcome.detail


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_vendor_is_not_called_without_a_key(monkeypatch, provider):
    monkeypatch.setenv("https_proxy", closed_port())  # Were it called, it would stay on loopback.
    outcome = router(model=f"{provider}:test")("help")
    assert (outcome.reason, outcome.usage.calls) == ("misconfigured", 0)
    assert f"{provider.upper()}_API_KEY" in outcome.detail


@pytest.mark.parametrize("key", ["hunter2", "a-long-key-of-no-known-shape"])
def test_a_key_reaches_no_error_and_no_log(server, caplog, key):
    model = ew.Model("openai:test", api_key=key)
    route = router(model=model)
    server.replies(error(401, f"Bad key: {key}"), Raw(200, f"<p>Bearer {key}</p>"))
    outcomes = [route("help"), route("help")]
    for url in [closed_port().replace("//", f"//me:{key}@"), f"{closed_port()}?key={key}"]:
        outcomes.append(route.using(model=ew.Model("openai:test", base_url=url))("help"))
    in_query = route.using(model=ew.Model("openai:test", base_url=f"{server.url}?api-key={key}%2B"))
    for quoting in (lambda r: error(404, r.path), lambda r: Raw(308, "", {"Location": r.path})):
        server.replies(quoting)
        outcomes.append(in_query("help"))
    assert server.requests[0].headers["authorization"] == f"Bearer {key}"
    assert all(outcome.detail for outcome in outcomes)
    assert key not in f"{outcomes} {records()} {caplog.text} {model!r}"


def test_the_key_of_a_hook_s_own_client_is_masked(monkeypatch, caplog):
    monkeypatch.setenv("MISTRAL_API_KEY", key := "abcd" * 8)

    async def llm(call):
        raise RuntimeError(f"401 for {key}")

    assert router(llm=llm)("help").detail == "RuntimeError: 401 for [secret]"
    assert key not in f"{records()} {caplog.text}"
