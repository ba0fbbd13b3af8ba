"""Any pydantic-ai model, for the providers that have no client here."""

import math
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from eitherway._base import secrets
from eitherway._base.file import PDF
from eitherway._models.exchange import Failure, Reply, Request, count_tokens, effort_level
from eitherway._models.faults import server_failure

_ANSWER = "answer"


class Adapter:
    # Their clients cost many times our CPU a call, on the loop that all requests share.
    capacity = 64
    media_types = ("image/*", PDF)

    def __init__(self, model: Model[Any]) -> None:
        # The vendors' SDKs keep a blank URL, as "" or as "%20/".
        if model.base_url is not None and not unquote(model.base_url).rstrip("/").strip():
            raise Failure(
                "misconfigured",
                "The model's base URL is blank, so nothing was sent. Check its provider's "
                "base_url=, or the variable that it reads, such as OPENAI_BASE_URL.",
            )
        self._model = model
        server = (model.base_url or f"object {id(model):#x}").partition("?")[0]
        self.address = f"{model.system}:{model.model_name} at {server}"
        url = urlsplit(model.base_url or "")
        port = url.port or (443 if url.scheme == "https" else 80)
        self.server = (url.hostname, port) if url.hostname else None
        key = getattr(getattr(model, "client", None), "api_key", None)
        secrets.remember(key)
        self.account = hash(str(key))

    def check(self, request: Request) -> None:
        pass

    def should_wait(self, request: Request) -> bool:
        return False

    async def complete(self, request: Request) -> Reply:
        settings = ModelSettings()
        if request.thinking is not None:
            settings["thinking"] = effort_level(request.thinking) if request.thinking else False
        try:
            response = await model_request(
                self._model,
                _history(request),
                model_settings=settings,
                model_request_parameters=_parameters(request),
            )
        except Exception as error:
            if (failure := _failure(error)).invalid_reply is None:
                raise failure from None
            return Reply(failure.invalid_reply, None, "invalid")
        return replace(_reply(response), model=response.model_name)


def _history(request: Request) -> list[messages.ModelMessage]:
    first, *rest = request.messages
    files = [
        messages.BinaryContent(file.data, media_type=file.media_type) for file in request.files
    ]
    content: Any = [*files, first["content"]] if files else first["content"]
    return [
        messages.ModelRequest(
            [messages.SystemPromptPart(request.system), messages.UserPromptPart(content)]
        ),
        *(
            messages.ModelRequest([messages.UserPromptPart(message["content"])])
            if message["role"] == "user"
            else messages.ModelResponse([messages.TextPart(message["content"])])
            for message in rest
        ),
    ]


def _parameters(request: Request) -> ModelRequestParameters:
    """Offer the schema both ways: the model's profile picks a tool or native output."""
    schema = request.schema.whole
    tool = ToolDefinition(
        name=_ANSWER, description="Give the answer.", parameters_json_schema=schema, kind="output"
    )
    return ModelRequestParameters(
        output_mode="auto",
        output_tools=[tool],
        output_object=OutputObjectDefinition(schema, name=_ANSWER),
    )


def _reply(response: messages.ModelResponse) -> Reply:
    text = response.text or ""
    for call in response.tool_calls:
        text = call.args if isinstance(call.args, str) else call.args_as_json_str()
    usage = response.usage
    counts = (
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
    )
    tokens = count_tokens(*counts) if usage.total_tokens else None
    match response.finish_reason:
        case "content_filter":
            return Reply(text, tokens, "refused")
        case "length":
            return Reply(text, tokens, "cut_off")
        case "error":
            raise Failure("unavailable", "The model stopped with an error.")
    return Reply(text, tokens)


def _failure(error: Exception) -> Failure:
    match error:
        case exceptions.ContentFilterError():
            return Failure("refused", str(error))
        case exceptions.OutputTokenLimitExceeded():
            return Failure("invalid", str(error))
        case exceptions.ModelHTTPError():
            return server_failure(error.status_code, error.body, error.headers or {})
        # Its client cannot validate a finish reason such as Gemini's "content_filter: OTHER".
        case exceptions.UnexpectedModelBehavior() if "content_filter" in str(error):
            return Failure("refused", str(error))
        case exceptions.ModelRateLimitError():
            return Failure("rate_limited", str(error), retry_after=error.retry_after or 0.0)
        case exceptions.ModelQuotaExceededError():
            return Failure("rate_limited", str(error), retry_after=math.inf)
        case exceptions.UserError() | exceptions.ModelRequestRejectedError():
            return Failure("misconfigured", str(error))
    return Failure("unavailable", f"{type(error).__name__}: {error}", replied=False, quotes=True)
