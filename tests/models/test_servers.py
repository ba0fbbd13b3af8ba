"""The other ways in which real servers differ."""

import asyncio
import json
import ssl
import threading
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

import genai_prices
import pytest
import trustme
from pydantic import BaseModel, Field

import eitherway as ew
from tests.support.decisions import deciding, on_store, records, router
from tests.support.processes import eitherway, eventually
from tests.support.server import Hangs, ModelServer, Raw, Says, answer, error


def cost():
    assert ew.flush()
    return json.loads(eitherway("stats", "--json").stdout)["decisions"][0]["cost"]["known"]


def with_usage(usage):
    return lambda request: Raw(200, answer("billing").body(request) | {"usage": usage})


def test_groq_s_own_validation_failure_is_repaired(server):
    failure = {"message": "Failed.", "code": "json_validate_failed", "failed_generation": '{"va'}
    server.replies(Raw(400, {"error": failure}), answer("billing"))
    assert router()("help").value == "billing"
    assert server.requests[1].body["messages"][-2]["content"] == '{"va'
    assert [attempt["result"] for attempt in records()[0]["attempts"]] == ["invalid", "answered"]


@pytest.mark.parametrize(
    "reply",
    [
        Raw(400, {"error": {"message": "Reduce the messages.", "code": "context_length_exceeded"}}),
        error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
        error(400, "The input token count (2000000) exceeds the maximum number allowed"),
        error(413, "Request too large"),
    ],
)
def test_too_long_an_input_costs_only_its_own_call(server, caplog, reply):
    server.replies(reply)
    outcome = router()("help")
    assert (outcome.fell_back, outcome.usage.calls, caplog.text) == (True, 1, "")


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Painted(BaseModel):
    colours: list[Colour | None]
    note: str


def test_a_choice_in_another_case_is_served_where_just_one_matches(server):
    server.replies(answer("Billing"))
    assert (router()("help").value, len(server.requests)) == ("billing", 1)
    server.replies(answer({"colours": ["red", "BLUE"], "note": "BLUE"}))
    assert deciding(Painted)().value == Painted(colours=list(Colour), note="BLUE")
    server.replies(answer("Us"))
    assert deciding(Literal["US", "us"])().reason == "invalid"


class Ticket(BaseModel):
    title: str


@pytest.mark.parametrize("properties", [{"title": {"type": "string"}}, {"title": "No screen"}])
def test_an_echo_of_the_schema_is_repaired(server, properties):
    echo = {"title": "Ticket", "type": "object", "properties": properties}
    server.replies(answer(echo), answer({"title": "No screen"}))
    outcome = deciding(Ticket)()
    assert (outcome.value.title, outcome.usage.calls) == ("No screen", 2)


class Line(BaseModel):
    prices: list[Decimal | None]
    share: float


def test_a_decimal_has_the_digits_that_the_model_wrote(server):
    server.replies(Says('Here: {"prices": [19.90, 19.9, 0.1234567890123456789012], "share": 0.50}'))
    line = deciding(Line)().value
    assert [*map(str, line.prices), line.share] == [
        "19.90",
        "19.9",
        "0.1234567890123456789012",
        0.5,
    ]
    server.replies(Says('{"value": 19.90}'))
    assert str(deciding(Decimal)().value) == "19.90"


@pytest.mark.parametrize(
    "reply",
    [
        Raw(429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}),
        error(429, x_should_retry="false"),
        error(500, x_should_retry="false"),
        Raw(429, [{"error": {"code": 429, "details": [{"@type": "a"}, {"retryDelay": "26.5s"}]}}]),
    ],
)
def test_no_retry_where_the_server_says_that_it_is_no_use(server, reply):
    server.replies(reply, answer("billing"))
    outcome = router()("help")
    assert (outcome.fell_back, outcome.usage.calls) == (True, 1)


def test_a_certificate_must_be_trusted_by_the_system(tmp_path, monkeypatch, caplog):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with ModelServer(tls) as server:
        route = router(model=ew.Model("openai:test", base_url=server.url))
        outcome = route("help")
        assert (outcome.reason, outcome.usage.calls) == ("misconfigured", 1)
        assert "SSL_CERT_FILE" in caplog.text
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert route("help").source == "llm"


def test_a_connection_outlasts_a_quiet_minute(server, monkeypatch):
    import aiohttp.connector

    route = router()
    route("help")
    clock = aiohttp.connector.monotonic
    monkeypatch.setattr(aiohttp.connector, "monotonic", lambda: clock() + 65)
    opened = []
    monkeypatch.setattr(aiohttp.TCPConnector, "_create_connection", lambda *a: opened.append(a))
    assert (route("help").source, opened) == ("llm", [])


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_headers_and_extra_body_are_sent_and_headers_are_masked(server, caplog, provider):
    model = ew.Model(
        f"{provider}:test",
        api_key="replaced",
        headers={"X-Gateway": "gateway-secret", "authorization": "Basic second-secret"},
        extra_body={"options": {"seed": 1}, "model": "other", "stream": None},
    )
    server.replies(error(401, "gateway-secret or second-secret is wrong"))
    outcome, (request,) = router(model=model)("help"), server.requests
    assert (request.headers["x-gateway"], request.headers["authorization"]) == (
        "gateway-secret",
        "Basic second-secret",
    )
    assert (request.body["options"]["seed"], request.body["model"]) == (1, "other")
    assert "stream" not in request.body
    assert "-secret" not in f"{outcome} {records()} {caplog.text} {model!r}"


@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"A": "b\r\nC: d"}},
        {"headers": {"A b": "c"}},
        {"extra_body": {"a": object()}},
        {"min_confidence": 90},
    ],
)
def test_a_bad_option_is_refused_at_once(options):
    with pytest.raises((TypeError, ValueError), match=r"header|extra_body|min_confidence"):
        ew.Model("openai:test", **options)


@pytest.mark.alone
def test_a_timeout_suggests_thinking_0_unless_that_is_set(server):
    server.replies(Hangs())
    assert "thinking=0" in router(deadline=0.2)("help").detail
    assert "thinking=0" not in router(deadline=0.2, thinking=0)("help").detail


def test_ollama_is_told_not_to_cut_the_prompt_and_given_room_for_it(server):
    route = router(model="ollama:test")
    for text in ("help", "word " * 20_000, "help"):
        assert route(text).source == "llm"
    body = server.requests[0].body
    assert (body["truncate"], body["shift"], body["options"]["temperature"]) == (False, False, 0)
    short, long, again = (request.body["options"]["num_ctx"] for request in server.requests)
    assert short < 20_000 + 4096 < long == again  # A smaller one would reload the model.


def test_ollama_s_load_outlives_a_short_call(server):
    loaded = threading.Event()

    class LoadsWhileConnected:
        async def send(self, request, reader, writer):
            if not loaded.is_set():
                await asyncio.sleep(1)
                if reader.at_eof():
                    return
                loaded.set()
            await answer("billing").send(request, reader, writer)

    server.replies(LoadsWhileConnected())
    route = router(model="ollama:test", deadline=0.3)
    eventually(lambda: route("help").source == "llm")


@pytest.mark.parametrize(
    ("model", "usage", "listed"),
    [
        (
            "anthropic:claude-haiku-5-5",
            {
                "input_tokens": 100,
                "cache_read_input_tokens": 800,
                "cache_creation_input_tokens": 100,
                "output_tokens": 10,
            },
            {"cache_read_tokens": 800, "cache_write_tokens": 100},
        ),
        (
            "openai:gpt-6-luna",
            {
                "prompt_tokens": 1000,
                "completion_tokens": 10,
                "prompt_tokens_details": {"cached_tokens": 800},
            },
            {"cache_read_tokens": 800},
        ),
        (
            "openai:gemini-2.5-flash",
            {"prompt_tokens": 1000, "completion_tokens": 2, "total_tokens": 1010},
            {},
        ),
        ("openai:mistral-small-latest", {"prompt_tokens": 1000, "completion_tokens": 10}, {}),
    ],
)
def test_cost_is_the_listed_one_with_cached_and_thinking_tokens(
    store, server, model, usage, listed
):
    server.replies(with_usage(usage))
    assert router(model=model)("help").usage.tokens == 1010
    tokens = genai_prices.Usage(input_tokens=1000, output_tokens=10, **listed)
    assert cost() == pytest.approx(
        float(genai_prices.calc_price(tokens, model.partition(":")[2]).total_price)
    )
    assert eitherway("prune", "--days", 0).returncode == 0
    assert on_store(lambda sql: sql.read("SELECT * FROM eitherway_counts")) == []


def test_a_model_with_one_host_has_that_host_s_price(server):
    router(model="openai:llama-3.3-70b-versatile")("help")
    assert cost() > 0


def test_anthropic_is_asked_to_cache_the_constant_part(server):
    router(model="anthropic:test")("help")
    (block,) = server.requests[0].body["system"]
    assert (block["cache_control"], "help" in block["text"]) == ({"type": "ephemeral"}, False)


@pytest.mark.parametrize(("kind", "wrap"), [(Ticket, dict), (list[Ticket], lambda echo: [echo])])
def test_a_short_or_a_nested_echo_is_no_answer(server, kind, wrap):
    server.replies(answer(wrap({"title": "Ticket", "type": "object"})))
    assert deciding(kind)().reason == "invalid"


class Cat(BaseModel):
    kind: Literal["cat"]
    weight: Decimal


class Dog(BaseModel):
    kind: Literal["dog"]
    weight: float | str


def test_a_tagged_union_s_tag_is_recased_and_only_its_decimal_member_keeps_digits(server):
    pet = deciding(Annotated[Cat | Dog, Field(discriminator="kind")])
    server.replies(
        *(
            Says(f'{{"value": {{"kind": "{kind}", "weight": 9.50}}}}')
            for kind in ("cat", "dog", "Dog")
        )
    )
    assert [repr(pet().value.weight) for _ in range(3)] == ["Decimal('9.50')", "9.5", "9.5"]


def test_a_context_size_that_failed_is_not_kept(server):
    server.replies(
        lambda r: error(500) if r.body["options"]["num_ctx"] > 20_000 else answer("other")
    )
    route = router(model="ollama:test")
    assert [route(text).source for text in ("word " * 20_000, "help")] == ["rule", "llm"]


def test_a_header_s_value_is_not_masked_in_a_repair(server):
    server.replies(answer("nonsense"), answer("billing"))
    router(model=ew.Model("openai:test", headers={"X-Team": "technical"}))("help")
    assert "'technical'" in server.requests[1].body["messages"][-1]["content"]


def test_a_prompt_that_ollama_s_v1_route_could_cut_is_not_sent_there(server):
    server.replies(lambda request: Raw(404, "Not found") if request.is_ollama else answer("other"))
    route, long = router(model="ollama:test"), "word " * 5000
    refused = route(long)
    assert (refused.reason, "num_ctx" in refused.detail) == ("misconfigured", True)
    assert all(request.is_ollama for request in server.requests)
    assert route("short").source == "llm"
    wide = ew.Model("ollama:test", extra_body={"options": {"num_ctx": 32768}})
    assert route.using(model=wide)(long).source == "llm"
