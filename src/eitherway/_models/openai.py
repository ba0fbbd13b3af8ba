"""OpenAI's chat completions, and every server that speaks them."""

from collections.abc import Hashable
from typing import Any

from eitherway._base.settings import variable
from eitherway._models import http
from eitherway._models.exchange import (
    Connections,
    Failure,
    Reply,
    Request,
    count_tokens,
    effort_level,
)
from eitherway._models.model import Model
from eitherway._models.parsing import only_json

_HOSTED = "https://api.openai.com/v1"


def connect(name: str, model: Model, connections: Connections) -> "ChatCompletions":
    base_url = model.base_url or variable("OPENAI_BASE_URL")
    key = http.checked_key(model.api_key or variable("OPENAI_API_KEY"))
    if not (key or base_url):
        raise Failure(
            "misconfigured", "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own."
        )
    headers = {
        "Authorization": key and f"Bearer {key}",
        "OpenAI-Organization": variable("OPENAI_ORG_ID"),
        "OpenAI-Project": variable("OPENAI_PROJECT_ID"),
    }
    api = http.JsonApi(base_url or _HOSTED, "/chat/completions", headers, connections)
    return ChatCompletions(name, api, model.max_tokens, limit_field="max_completion_tokens")


class ChatCompletions:
    def __init__(self, name: str, api: http.JsonApi, max_tokens: int, *, limit_field: str) -> None:
        self.address = f"{name} at {api.shown}"
        self.account: Hashable = api.account
        self.capacity = http.capacity()
        self._name = name
        self._api = api
        self._max_tokens = max_tokens
        self._limit_field = limit_field

    async def complete(self, request: Request) -> Reply:
        data = await self._api.post(self._body(request))
        try:
            choice = data["choices"][0]
            message, finish = choice["message"], choice.get("finish_reason")
        except (LookupError, TypeError):
            raise self._api.not_a_reply(data) from None
        if finish == "error" or not isinstance(message, dict):
            raise self._api.not_a_reply(data)
        return _reply(message, finish, data.get("usage"))

    def _body(self, request: Request) -> dict[str, Any]:
        schema = request.schema
        body = {
            "model": self._name,
            "messages": [{"role": "system", "content": request.system}, *request.messages],
            "response_format": {
                "type": "json_schema",
                "json_schema": {
                    "name": "answer",
                    "schema": schema.for_openai,
                    "strict": schema.is_closed,
                },
            },
            self._limit_field: self._max_tokens + (request.thinking or 0),
        }
        if request.thinking:
            body["reasoning_effort"] = effort_level(request.thinking)
        return body


def _reply(message: dict[str, Any], finish: object, usage: object) -> Reply:
    tokens = None
    if isinstance(usage, dict):
        tokens = count_tokens(usage.get("prompt_tokens"), usage.get("completion_tokens"))
    text = _text(message.get("content"))
    if message.get("refusal") or finish in ("content_filter", "refusal"):
        return Reply(_text(message.get("refusal")) or text, tokens, "refused")
    if finish in ("length", "max_tokens", "model_length"):
        return Reply(text, tokens, "cut_off")
    if not text.strip():
        # Some servers put the answer in the reasoning field. JSON with prose there is only a draft.
        reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
        text = reasoning if only_json(reasoning) else ""
    return Reply(text, tokens)


def _text(content: object) -> str:
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
        return "".join(_text(part.get("text")) for part in parts)
    return content if isinstance(content, str) else ""
