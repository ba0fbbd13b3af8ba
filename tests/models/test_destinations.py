"""Data and keys go only to the server that they were meant for."""

import pytest
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

import eitherway as ew
from eitherway._cli import doctor
from eitherway._models.providers import anthropic, ollama, openai
from tests.support.decisions import router
from tests.support.server import ModelServer, error

URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "decisions": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "ollama": "OLLAMA_HOST",
}
ACCOUNT_VARIABLES = (
    "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID",
    "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OLLAMA_API_KEY",
)  # fmt: skip

every_provider = pytest.mark.parametrize("provider", URL_VARIABLES)


@pytest.fixture(autouse=True)
def vendor(monkeypatch):
    """Stands in for every default address, so that even a failing test stays on loopback."""
    for name in ACCOUNT_VARIABLES:
        monkeypatch.setenv(name, "from-the-environment")
    with ModelServer() as running:
        monkeypatch.setattr(openai, "_HOSTED", f"{running.url}/v1")
        monkeypatch.setattr(anthropic, "_HOSTED", running.url)
        monkeypatch.setattr(ollama, "_DEFAULT_PORT", int(running.url.rpartition(":")[2]))
        running.replies(error(401))  # Which is never retried.
        yield running


@pytest.fixture
def other():
    with ModelServer() as running:
        running.replies(error(401))
        yield running


def ask(provider, **options):
    return router(model=ew.Model(f"{provider}:test", **options))("help")


def has_account(request):
    return "from-the-environment" in str(request.headers)


@every_provider
@pytest.mark.parametrize("blank", ["", " \n"])
def test_a_blank_variable_is_not_the_default_server(monkeypatch, vendor, provider, blank):
    ask(provider)
    assert has_account(vendor.requests[0])
    vendor.requests.clear()
    monkeypatch.setenv(URL_VARIABLES[provider], blank)
    outcome = ask(provider)
    assert (outcome.reason, outcome.usage.calls, vendor.requests) == ("misconfigured", 0, [])
    assert f"{URL_VARIABLES[provider]} is blank" in outcome.detail


@every_provider
@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_base_url_is_no_server(monkeypatch, vendor, other, provider, blank):
    assert "base_url is blank" in ask(provider, base_url=blank, api_key="gateway").detail
    monkeypatch.setenv(URL_VARIABLES[provider], other.url)
    assert ask(provider, base_url=blank).reason == "misconfigured"
    assert vendor.requests == other.requests == []


@every_provider
def test_a_base_url_in_code_does_not_need_the_variable(monkeypatch, other, provider):
    monkeypatch.setenv(URL_VARIABLES[provider], "")
    ask(provider, base_url=other.url)
    assert [has_account(request) for request in other.requests] == [True]


@every_provider
def test_a_blank_key_is_not_the_environment_s(monkeypatch, other, provider):
    monkeypatch.setenv(URL_VARIABLES[provider], other.url)
    ask(provider, api_key="")
    assert not {"authorization", "x-api-key"} & other.requests[0].headers.keys()


@pytest.mark.parametrize("provider", ["openai", "decisions", "anthropic"])
def test_a_vendor_gets_nothing_without_a_key(monkeypatch, vendor, provider):
    assert "api_key is blank" in ask(provider, api_key=" ").detail
    for name in ACCOUNT_VARIABLES:
        monkeypatch.delenv(name)
    assert ask(provider, headers={"X-Gateway-Key": "secret"}).reason == "misconfigured"
    assert vendor.requests == []
    ask(provider, headers={"authorization": "Bearer mine"})
    assert vendor.requests


@pytest.mark.parametrize("blank", ["", " "])
@pytest.mark.parametrize(
    ("model", "provider"), [(OpenAIChatModel, OpenAIProvider), (AnthropicModel, AnthropicProvider)]
)
def test_a_pydantic_ai_model_with_a_blank_url_is_not_asked(monkeypatch, model, provider, blank):
    async def request(*_, **__):
        raise ConnectionError("It was asked.")

    monkeypatch.setattr(model, "request", request)  # So its client can send nothing anywhere.
    in_code = model("test", provider=provider(base_url=blank))
    for name in URL_VARIABLES.values():
        monkeypatch.setenv(name, blank)
    for one in (in_code, model("test", provider=provider())):
        outcome = router(model=one)("help")
        assert (outcome.reason, outcome.usage.calls) == ("misconfigured", 0)
        assert "is blank" in outcome.detail


@every_provider
def test_doctor_names_a_blank_variable(monkeypatch, vendor, provider):
    monkeypatch.setenv(URL_VARIABLES[provider], "")
    (check,) = doctor._check_models(f"{provider}:test", 20)
    assert (check.status, vendor.requests) == ("failed", [])
    assert f"{URL_VARIABLES[provider]} is blank" in check.detail
