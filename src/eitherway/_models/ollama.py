"""Ollama, through its OpenAI-compatible route."""

from eitherway._base.settings import variable
from eitherway._models import http
from eitherway._models.exchange import Connections
from eitherway._models.model import Model
from eitherway._models.openai import ChatCompletions

_DEFAULT_HOST, _DEFAULT_PORT = "127.0.0.1", 11434


def connect(name: str, model: Model, connections: Connections) -> ChatCompletions:
    key = http.checked_key(model.api_key or variable("OLLAMA_API_KEY"))
    api = http.JsonApi(
        base_url(model.base_url or variable("OLLAMA_HOST") or ""),
        "/v1/chat/completions",
        {"Authorization": key and f"Bearer {key}"},
        connections,
    )
    return ChatCompletions(name, api, model.max_tokens, limit_field="max_tokens")


def base_url(host: str) -> str:
    """Ollama lets the scheme, the host and the port each be left out."""
    if "://" not in host:
        address, slash, path = host.partition("/")
        if not address or address.startswith(":"):
            address = _DEFAULT_HOST + address
        if ":" not in address.rpartition("]")[2]:
            address += f":{_DEFAULT_PORT}"
        host = f"http://{address}{slash}{path}"
    return host.rstrip("/").removesuffix("/v1")
