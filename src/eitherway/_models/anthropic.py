"""Anthropic's messages API."""

import re
from collections.abc import Hashable
from typing import Any

from eitherway._base.settings import variable
from eitherway._models import http
from eitherway._models.exchange import Connections, Failure, Reply, Request, Tokens, count_tokens
from eitherway._models.model import Model

_HOSTED = "https://api.anthropic.com"
_MIN_BUDGET = 1024
_BUDGET_REFUSED = re.compile(r"adaptive|budget_tokens|thinking\.type")


def connect(name: str, model: Model, connections: Connections) -> "Messages":
    base_url = model.base_url or variable("ANTHROPIC_BASE_URL")
    key = http.checked_key(model.api_key or variable("ANTHROPIC_API_KEY"))
    token = key or http.checked_key(variable("ANTHROPIC_AUTH_TOKEN"))
    if not (token or base_url):
        raise Failure("misconfigured", "Set ANTHROPIC_API_KEY.")
    headers = {
        "anthropic-version": "2026-10-21",
        "Authorization": token and f"Bearer {token}",
        "x-api-key": base_url and key,  # Many compatible servers read only this older header.
    }
    return Messages(
        name,
        http.JsonApi(base_url or _HOSTED, "/v1/messages", headers, connections),
        model.max_tokens,
    )


class Messages:
    def __init__(self, name: str, api: http.JsonApi, max_tokens: int) -> None:
        self.address = f"{name} at {api.shown}"
        self.account: Hashable = api.account
        self.capacity = http.capacity()
        self._name = name
        self._api = api
        self._max_tokens = max_tokens
        self._takes_budget = True

    async def complete(self, request: Request) -> Reply:
        sent_budget = request.thinking and self._takes_budget
        try:
            data = await self._api.post(self._body(request))
        except Failure as failure:
            refused = failure.reason == "misconfigured" and _BUDGET_REFUSED.search(failure.detail)
            if not (sent_budget and refused):
                raise
            # The model itself says which kind of thinking it takes; a list of names would go stale.
            self._takes_budget = False
            return await self.complete(request)
        match data:
            case {"content": list(blocks)} if blocks or data.get("stop_reason"):
                return _reply(blocks, data.get("stop_reason"), _tokens(data.get("usage")))
        raise self._api.not_a_reply(data)

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._name,
            "system": request.system,
            "messages": request.messages,
            "max_tokens": self._max_tokens,
        }
        if schema := request.schema.for_anthropic:
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if request.thinking:
            budget = max(request.thinking, _MIN_BUDGET)
            body["max_tokens"] += budget
            body["thinking"] = (
                {"type": "enabled", "budget_tokens": budget}
                if self._takes_budget
                else {"type": "adaptive"}
            )
        return body


def _reply(blocks: list[Any], stop: object, tokens: Tokens | None) -> Reply:
    text = "".join(
        str(block.get("text") or "")
        for block in blocks
        if isinstance(block, dict) and block.get("type") == "text"
    )
    if stop == "refusal":
        return Reply(text, tokens, "refused")
    if stop in ("max_tokens", "model_context_window_exceeded"):
        return Reply(text, tokens, "cut_off")
    return Reply("" if stop == "schema_enforcement_failed" else text, tokens)


def _tokens(usage: object) -> Tokens | None:
    match usage:
        case {"input_tokens": int(uncached), "output_tokens": output_tokens, **rest}:
            cached = (rest.get(f"cache_{kind}_input_tokens") for kind in ("read", "creation"))
            return count_tokens(
                uncached + sum(n for n in cached if isinstance(n, int)), output_tokens
            )
    return None
