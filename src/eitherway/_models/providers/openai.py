"""OpenAI's chat completions, and every server that speaks them."""

from collections.abc import Awaitable
from functools import partial
from typing import Any

from eitherway._base.file import PDF, File
from eitherway._base.settings import variable
from eitherway._models import http, step_down
from eitherway._models.confidence import confidence_of
from eitherway._models.exchange import (
    Connections,
    Ending,
    Failure,
    Reply,
    Request,
    Tokens,
    count_tokens,
    data_url,
    effort_level,
)
from eitherway._models.faults import server_failure
from eitherway._models.model import Model
from eitherway._models.parsing import only_json
from eitherway._models.providers.destination import Destination
from eitherway._models.step_down import Aspect, Body

_HOSTED = "https://api.openai.com/v1"
# Left to itself, OpenAI caches up to the end of the user's message, which no later call repeats.
_EXPLICIT = {"mode": "explicit"}
_CACHING = Aspect(
    "caching",
    ("cache", "messages[0]", "messages.0"),
    {"prompt caching": {"prompt_cache_options": _EXPLICIT}, "no prompt caching": {}},
)
_ENDS = (None, "", "stop", "eos", "tool_calls", "function_call")
_CUTS = ("length", "max_tokens", "model_length")
_BREAKS = ("error", "insufficient_system_resource")
_MAX_DOLLARS = 1000


def connect(name: str, model: Model, connections: Connections) -> "ChatCompletions":
    return ChatCompletions(name, model, api_for(model, "/chat/completions", connections))


def api_for(model: Model, path: str, connections: Connections) -> http.JsonApi:
    server = Destination(model, "OPENAI_BASE_URL", _HOSTED)
    key = server.key("OPENAI_API_KEY")
    headers = {
        "Authorization": key and f"Bearer {key}",
        "OpenAI-Organization": variable("OPENAI_ORG_ID"),
        "OpenAI-Project": variable("OPENAI_PROJECT_ID"),
        **(model.headers or {}),
    }
    return http.JsonApi(server.url, path, headers, connections)


class ChatCompletions(http.HttpProvider):
    media_types = ("image/*", PDF)
    limit_fields: tuple[str, ...] = ("max_completion_tokens", "max_tokens")
    has_prompt_cache = True

    def complete(self, request: Request) -> Awaitable[Reply]:
        first, *repairs = request.messages
        content: Any = first["content"]
        if request.files:
            content = [*map(_file_part, request.files), {"type": "text", "text": content}]
        system, user = {"role": "system", "content": request.system}, {**first, "content": content}
        body = {"model": self._name, "messages": [system, user, *repairs]}
        return self._step_down.send(request, body, self._aspects, partial(self._post, request))

    def _aspects(self, request: Request) -> list[Aspect]:
        schema, limit = request.schema, self._model.max_tokens + (request.thinking or 0)
        strict = {"name": "answer", "schema": schema.for_openai, "strict": schema.is_closed}
        formats: dict[str, Body] = {
            "json_schema": {"response_format": {"type": "json_schema", "json_schema": strict}},
            "json_object": {"response_format": {"type": "json_object"}},
        }
        limits = {field: {field: limit} for field in self.limit_fields}
        aspects = [
            *[_CACHING] * (self.has_prompt_cache and request.is_long),
            step_down.format_aspect(request, formats),
            Aspect("limit", self.limit_fields, limits),
        ]
        if request.thinking is not None:
            levels = [effort_level(request.thinking)] if request.thinking else ["none", "low"]
            efforts = {f"reasoning_effort {one}": {"reasoning_effort": one} for one in levels}
            aspects.append(step_down.thinking_aspect(request, efforts))
        if self._model.min_confidence is not None:
            aspects.append(step_down.logprobs_aspect(request))
        return aspects

    async def _post(self, request: Request, body: Body) -> Reply:
        if "prompt_cache_options" in body:
            part = {"type": "text", "text": request.system, "prompt_cache_breakpoint": _EXPLICIT}
            body = body | {
                "messages": [{"role": "system", "content": [part]}, *body["messages"][1:]]
            }
        try:
            data = await self._api.post(body)
        except Failure as failure:
            if failure.invalid_reply is None:
                raise
            return Reply(failure.invalid_reply, None, "invalid")
        choice = self._choice_in(data)
        text, ending = _text_and_ending(choice.get("message") or {}, choice.get("finish_reason"))
        reply = Reply(text, _tokens(data.get("usage")), ending, data.get("model"))
        if isinstance(logprobs := choice.get("logprobs"), dict):
            reply.confidence = confidence_of(logprobs.get("content"), text, request.schema)
        return reply

    def _choice_in(self, data: Any) -> dict[str, Any]:
        match data:
            case {"choices": [{"error": dict()} as choice, *_]}:
                raise server_failure(200, choice, {})
            case {"choices": [{"finish_reason": finish}, *_]} if finish in _BREAKS:
                raise self._api.not_a_reply(data)
            case {"choices": [{"message": dict()} as choice, *_]}:
                return dict(choice)
            case {"choices": [{"finish_reason": str(finish)}, *_]}:  # A filter took the message.
                return {"finish_reason": finish}
        failure = self._api.not_a_reply(data)
        # A server that has counted this prompt's tokens, and offers no choice, is not down.
        usage = isinstance(data, dict) and not data.get("choices") and data.get("usage")
        failure.blames_input = isinstance(usage, dict) and bool(usage.get("prompt_tokens"))
        raise failure


def _file_part(file: File) -> dict[str, Any]:
    if file.media_type == PDF:
        return {"type": "file", "file": {"filename": "document.pdf", "file_data": data_url(file)}}
    return {"type": "image_url", "image_url": {"url": data_url(file)}}


def _tokens(usage: Any) -> Tokens | None:
    if not isinstance(usage, dict):
        return None
    prompt, output, total = map(usage.get, ("prompt_tokens", "completion_tokens", "total_tokens"))
    if isinstance(prompt, int) and isinstance(total, int) and isinstance(output, int | None):
        output = max(output or 0, total - prompt)  # Gemini counts thinking only in the total.
    details = usage.get("prompt_tokens_details")
    details = details if isinstance(details, dict) else {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    tokens = count_tokens(prompt, output, cached, details.get("cache_write_tokens"))
    costs: list[Any]
    match usage:  # OpenRouter's bill. With the user's own key, its `cost` is only its fee.
        case {"is_byok": True, "cost_details": {"upstream_inference_cost": upstream}}:
            costs = [usage.get("cost"), upstream]
        case _:
            costs = [usage.get("cost")]
    if tokens and all(type(cost) in (int, float) and 0 <= cost < _MAX_DOLLARS for cost in costs):
        return tokens.at_cost(sum(costs))
    return tokens


def _text_and_ending(message: dict[str, Any], finish: object) -> tuple[str, Ending]:
    text = _text(message.get("content"))
    finish = finish.lower() if isinstance(finish, str) else None
    if message.get("refusal") or (finish or "").startswith(("content_filter", "refusal")):
        return _text(message.get("refusal")) or text, "refused"
    if finish in _CUTS:
        return text, "cut_off"
    if not text.strip():
        # Some servers put the answer in the reasoning field. JSON with prose there is only a draft.
        reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
        text = reasoning if only_json(reasoning) else ""
    # Each vendor names its filters differently, as Gemini's SAFETY and RECITATION.
    return (
        (text, "complete") if text or finish in _ENDS else (f"It ended with {finish}.", "refused")
    )


def _text(content: object) -> str:
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
        return "".join(_text(part.get("text")) for part in parts)
    return content if isinstance(content, str) else ""
