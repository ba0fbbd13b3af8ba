"""Ollama's own chat API. Its OpenAI-compatible one cuts a long prompt silently."""

import asyncio
import contextlib
from functools import partial
from time import monotonic
from typing import Any

from eitherway._models import http, step_down
from eitherway._models.confidence import confidence_of
from eitherway._models.exchange import (
    Connections,
    Failure,
    Reply,
    Request,
    base64_of,
    count_tokens,
    effort_level,
)
from eitherway._models.model import Model
from eitherway._models.providers.destination import Destination
from eitherway._models.providers.openai import ChatCompletions
from eitherway._models.step_down import Aspect, Body, merged

_HOSTED = "https://ollama.com"
_DEFAULT_HOST, _DEFAULT_PORT = "127.0.0.1", 11434
_DEFAULT_CONTEXT = 4096  # Tokens.
_MAX_LOAD_SECONDS = 600
_STAYS_LOADED_SECONDS = 60  # Five minutes by default, but another model can push it out.
# Generous guesses: a prompt that still does not fit is refused, never cut.
_BYTES_A_TOKEN, _TOKENS_AN_IMAGE = 2, 2000


def connect(name: str, model: Model, connections: Connections) -> "Chat":
    server = Destination(model, "OLLAMA_HOST", _HOSTED, default=_DEFAULT_HOST, expand=base_url)
    url, key = server.url, server.key("OLLAMA_API_KEY")
    headers = {"Authorization": key and f"Bearer {key}", **(model.headers or {})}
    chat = Chat(name, model, http.JsonApi(url, "/api/chat", headers, connections))
    chat.compatible = ChatCompletions(
        name, model, http.JsonApi(url, "/v1/chat/completions", headers, connections)
    )
    chat.compatible.limit_fields, chat.compatible.has_prompt_cache = ("max_tokens",), False
    return chat


class Chat(http.HttpProvider):
    media_types = ("image/*",)
    compatible: ChatCompletions
    """For a proxy that forwards only `/v1`."""

    _has_own_api = True
    _context_size = 0
    _loaded_until = 0.0
    _loading: asyncio.Task[None] | None = None

    def should_wait(self, request: Request) -> bool:
        should_wait = super().should_wait if self._has_own_api else self.compatible.should_wait
        return should_wait(request)

    async def complete(self, request: Request) -> Reply:
        if not self._has_own_api:
            self._refuse_if_it_could_be_cut(request)
            try:
                return await self.compatible.complete(request)
            except Failure as failure:
                self._has_own_api = failure.status == 404  # So a missing route was not the trouble.
                raise
        first, *repairs = request.messages
        user: dict[str, Any] = dict(first)
        if request.files:
            user["images"] = [base64_of(file) for file in request.files]
        limit = self._model.max_tokens + (request.thinking or 0)
        body = {
            "model": self._name,
            "messages": [{"role": "system", "content": request.system}, user, *repairs],
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {
                "temperature": 0,
                "num_predict": limit,
                "num_ctx": self._fit(request, limit),
            },
        }
        try:
            return await self._step_down.send(
                request, body, self._aspects, partial(self._post, request)
            )
        except asyncio.CancelledError:
            # Ollama abandons a load when its client hangs up, so short calls would never end one.
            is_loading = self._loading and not self._loading.done()
            if not is_loading and monotonic() > self._loaded_until:
                self._loading = asyncio.create_task(self._load(body))
            raise
        except Failure as failure:
            if failure.status == 404 and "model" not in failure.detail:
                self._has_own_api, failure.retry_with = False, request._replace(search=None)
            raise

    def _fit(self, request: Request, answer_tokens: int) -> int:
        """A context size that only grows, by doubling, since each change reloads the model."""
        needed = _prompt_tokens(request) + answer_tokens
        return max(self._context_size, _DEFAULT_CONTEXT, 1 << needed.bit_length())

    def _refuse_if_it_could_be_cut(self, request: Request) -> None:
        """The `/v1` route can neither set the server's context size nor say that it cut."""
        size = _DEFAULT_CONTEXT
        match self._model.extra_body:
            case {"options": {"num_ctx": int(given)}}:
                size = given
        if _prompt_tokens(request) > size:
            failure = Failure(
                "misconfigured",
                f"The prompt may be over {size:,} tokens, and Ollama's /v1 route would cut it. "
                "Have the proxy forward /api/chat, or state the server's context size: "
                'extra_body={"options": {"num_ctx": N}}.',
                replied=False,
            )
            failure.blames_input = True
            raise failure

    def _aspects(self, request: Request) -> list[Aspect]:
        formats: dict[str, Body] = {
            "a JSON schema": {"format": request.schema.for_openai},
            "JSON": {"format": "json"},
        }
        aspects = [step_down.format_aspect(request, formats)]
        if request.thinking is not None:
            level = effort_level(request.thinking)
            values = [level, True] if request.thinking else [False, level]
            options = {f"think {str(value).lower()}": {"think": value} for value in values}
            aspects.append(step_down.thinking_aspect(request, options))
        if self._model.min_confidence is not None:
            aspects.append(step_down.logprobs_aspect(request))
        return aspects

    async def _post(self, request: Request, body: Body) -> Reply:
        data = await self._api.post(body)
        # Kept only now: a size that ran out of memory must not be asked for again.
        self._context_size = body.get("options", {}).get("num_ctx", 0)
        self._loaded_until = monotonic() + _STAYS_LOADED_SECONDS
        match data:
            case {"message": {"content": str(text)}, "done": True}:
                return Reply(
                    text,
                    count_tokens(data.get("prompt_eval_count"), data.get("eval_count")),
                    "cut_off" if data.get("done_reason") == "length" else "complete",
                    model=data.get("model"),
                    confidence=confidence_of(data.get("logprobs"), text, request.schema),
                )
        raise self._api.not_a_reply(data)

    async def _load(self, body: Body) -> None:
        """A request with no messages only loads the model."""
        with contextlib.suppress(Failure, TimeoutError):
            async with asyncio.timeout(_MAX_LOAD_SECONDS):
                await self._api.post(merged(body, self._model.extra_body or {}) | {"messages": []})


def _prompt_tokens(request: Request) -> int:
    text = "".join([request.system, *(message["content"] for message in request.messages)])
    in_text = len(text.encode(errors="replace")) // _BYTES_A_TOKEN
    return in_text + len(request.files) * _TOKENS_AN_IMAGE


def base_url(host: str) -> str:
    """Ollama lets the scheme, the host and the port each be left out."""
    if host.partition("/")[0].lower() == "ollama.com":  # Its cloud has no port 11434.
        host = f"https://{host}"
    elif "://" not in host:
        address, slash, path = host.partition("/")
        if not address or address.startswith(":"):
            address = _DEFAULT_HOST + address
        if ":" not in address.rpartition("]")[2]:
            address += f":{_DEFAULT_PORT}"
        host = f"http://{address}{slash}{path}"
    return host.rstrip("/").removesuffix("/v1")
