"""Anthropic's messages API."""

from typing import Any

from eitherway._base.file import COMMON_IMAGES, PDF, File
from eitherway._base.settings import variable
from eitherway._models import http, step_down
from eitherway._models.exchange import (
    Connections,
    Ending,
    Reply,
    Request,
    Tokens,
    base64_of,
    count_tokens,
    effort_level,
)
from eitherway._models.model import Model
from eitherway._models.providers.destination import Destination
from eitherway._models.step_down import Aspect, Body

_HOSTED = "https://api.anthropic.com"
_MIN_BUDGET = 1024


def connect(name: str, model: Model, connections: Connections) -> "Messages":
    server = Destination(model, "ANTHROPIC_BASE_URL", _HOSTED)
    token = server.key("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    is_api_key = model.api_key or variable("ANTHROPIC_API_KEY")
    headers = {
        "anthropic-version": "2026-10-21",
        "Authorization": token and f"Bearer {token}",
        # Many compatible servers read only this older header.
        "x-api-key": token if is_api_key and not server.is_hosted else None,
        **(model.headers or {}),
    }
    api = http.JsonApi(server.url, "/v1/messages", headers, connections)
    return Messages(name, model, api)


class Messages(http.HttpProvider):
    media_types = (*COMMON_IMAGES, PDF)

    async def complete(self, request: Request) -> Reply:
        first, *repairs = request.messages
        content: Any = first["content"]
        if request.files:
            content = [*map(_file_block, request.files), {"type": "text", "text": content}]
        body = {
            "model": self._name,
            "messages": [{**first, "content": content}, *repairs],
            "max_tokens": self._model.max_tokens + _budget(request),
        }
        return await self._step_down.send(request, body, _aspects, self._post)

    async def _post(self, body: Body) -> Reply:
        data = await self._api.post(body)
        match data:
            case {"content": list(blocks)} if blocks or data.get("stop_reason"):
                text, ending = _text_and_ending(blocks, data.get("stop_reason"))
                return Reply(text, _tokens(data.get("usage")), ending, model=data.get("model"))
            case {"stop_reason": "refusal"}:
                return Reply("", _tokens(data.get("usage")), "refused", model=data.get("model"))
        raise self._api.not_a_reply(data)


def _budget(request: Request) -> int:
    return max(request.thinking, _MIN_BUDGET) if request.thinking else 0


def _aspects(request: Request) -> list[Aspect]:
    schema = request.schema.for_anthropic
    strict = {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
    cached = [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]
    caching: dict[str, Body] = {
        "prompt caching": {"system": cached},
        "no prompt caching": {"system": request.system},
    }
    aspects = [
        step_down.format_aspect(request, {"json_schema": strict} if schema else {}),
        Aspect("caching", ("cache_control", "system"), caching),
    ]
    if request.thinking is None:
        return aspects
    effort = {"output_config": {"effort": effort_level(request.thinking)}}
    options: dict[str, Body] = {
        "thinking disabled": {"thinking": {"type": "disabled"}},
        # With no tools this is as good as off, on models that cannot have it disabled.
        "thinking between tools": {"thinking": {"type": "between_tools"}},
        "low effort": effort,
    }
    if request.thinking:
        options = {
            "a thinking budget": {
                "thinking": {"type": "enabled", "budget_tokens": _budget(request)}
            },
            "adaptive thinking": {"thinking": {"type": "adaptive"}, **effort},
        }
    return [*aspects, step_down.thinking_aspect(request, options)]


def _file_block(file: File) -> dict[str, Any]:
    source = {"type": "base64", "media_type": file.media_type, "data": base64_of(file)}
    return {"type": "document" if file.media_type == PDF else "image", "source": source}


def _text_and_ending(blocks: list[Any], stop: object) -> tuple[str, Ending]:
    text = "".join(
        str(block.get("text") or "")
        for block in blocks
        if isinstance(block, dict) and block.get("type") == "text"
    )
    if stop == "refusal":
        return text, "refused"
    if stop in ("max_tokens", "model_context_window_exceeded"):
        return text, "cut_off"
    return text, "invalid" if stop == "schema_enforcement_failed" else "complete"


def _tokens(usage: object) -> Tokens | None:
    match usage:
        case {"input_tokens": int(uncached), "output_tokens": output_tokens, **rest}:
            cached = [rest.get(f"cache_{kind}_input_tokens") for kind in ("read", "creation")]
            total = uncached + sum(count for count in cached if isinstance(count, int))
            return count_tokens(total, output_tokens, *cached)
    return None
