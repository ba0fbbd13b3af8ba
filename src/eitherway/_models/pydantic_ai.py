"""Any pydantic-ai model, for the providers that have no client here."""

import math
from typing import Any

from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from eitherway._base import secrets
from eitherway._models.exchange import Failure, Reply, Request, count_tokens, effort_level
from eitherway._models.faults import server_failure

_ANSWER = "answer"


class Adapter:
    # Their clients cost many times our CPU a call, on the loop that all requests share.
    capacity = 64

    def __init__(self, model: Model[Any]) -> None:
        self._model = model
        server = (model.base_url or f"object {id(model):#x}").partition("?")[0]
        self.address = f"{model.system}:{model.model_name} at {server}"
        key = getattr(getattr(model, "client", None), "api_key", None)
        secrets.remember(key)
        self.account = hash(str(key))

    async def complete(self, request: Request) -> Reply:
        settings = ModelSettings()
        if request.thinking:
            settings["thinking"] = effort_level(request.thinking)
        try:
            response = await model_request(
                self._model,
                _history(request),
                model_settings=settings,
                model_request_parameters=_parameters(request),
            )
        except Exception as error:
            raise _failure(error) from None
        return _reply(response)


def _history(request: Request) -> list[messages.ModelMessage]:
    first, *rest = request.messages
    return [
        messages.ModelRequest(
            [messages.SystemPromptPart(request.system), messages.UserPromptPart(first["content"])]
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
    tokens = count_tokens(usage.input_tokens, usage.output_tokens) if usage.total_tokens else None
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
        case exceptions.ModelRateLimitError():
            return Failure("rate_limited", str(error), retry_after=error.retry_after or 0.0)
        case exceptions.ModelQuotaExceededError():
            return Failure("rate_limited", str(error), retry_after=math.inf)
        case exceptions.UserError() | exceptions.ModelRequestRejectedError():
            return Failure("misconfigured", str(error))
    return Failure("unavailable", f"{type(error).__name__}: {error}", replied=False)
