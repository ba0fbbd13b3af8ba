"""How a user names a model."""

import json
import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol

from eitherway._base import secrets
from eitherway._base.vocabulary import suggest

PROVIDERS = ("openai", "anthropic", "ollama", "local", "decisions")


@dataclass(frozen=True, slots=True)
class Model:
    """A model and how to reach it. What is left out comes from the vendor's own variables.

    Args:
        name: `openai:NAME` (also for any compatible server), `anthropic:NAME`, `ollama:NAME`,
            `local:HUB_ID_OR_FOLDER` or `decisions:NAME`.
        base_url: The server, written as for the vendor's own client.
        api_key: The key, or "" for none. It is never logged or shown.
        max_tokens: The longest answer, not counting a decision's `thinking` budget.
        timeout: The most seconds that it may take of a call's deadline.
        rpm: Requests a minute from this process, evenly spaced.
        min_confidence: From 0 to 1. An answer that the model is less sure of counts as `rejected`.
        headers: Added to each request. Their values are masked like the key.
        extra_body: Merged into each request's JSON. A value of None removes that field.
    """

    name: str
    _: KW_ONLY
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    max_tokens: int = 4096
    timeout: float | None = None
    rpm: float | None = None
    min_confidence: float | None = None
    headers: Mapping[str, str] | None = field(default=None, repr=False, hash=False)
    extra_body: Mapping[str, Any] | None = field(default=None, repr=False, hash=False)

    def __post_init__(self) -> None:
        for option in ("base_url", "api_key"):
            if not isinstance(getattr(self, option), str | None):
                raise TypeError(f"{option} must be a string.")
        if not isinstance(self.max_tokens, int) or self.max_tokens < 1:
            raise ValueError(f"max_tokens must be a whole number from 1, not {self.max_tokens!r}.")
        for option, example in (("timeout", "1.5 seconds"), ("rpm", "500 requests a minute")):
            given = getattr(self, option)
            if given is not None and not (type(given) in (int, float) and 0 < given < math.inf):
                raise ValueError(f"{option} must be above 0, such as {example}, not {given!r}.")
        confidence = self.min_confidence
        if confidence is not None and not (
            type(confidence) in (int, float) and 0 <= confidence <= 1
        ):
            raise ValueError(
                f"min_confidence must be from 0 to 1, such as 0.9, not {confidence!r}."
            )
        # Copies, so that a later change to the originals cannot bypass the checks.
        if self.headers is not None:
            object.__setattr__(self, "headers", _checked_headers(self.headers))
        if self.extra_body is not None:
            object.__setattr__(self, "extra_body", _checked_body(self.extra_body))
        secrets.remember(self.api_key)
        provider, _, name = str(self.name).partition(":")
        if provider not in PROVIDERS and str(self.name).lower().endswith(".gguf"):
            raise ValueError(f"Write the model as {secrets.scrub(repr(f'local:{self.name}'))}.")
        if not name.strip():
            raise ValueError(
                f"Write the model {secrets.scrub(repr(self.name))} as 'provider:name', such as "
                f"'openai:gpt-6-luna'. The providers are {', '.join(PROVIDERS)}."
            )
        if provider not in PROVIDERS:
            raise ValueError(
                f"{provider!r} is not a provider. {suggest(provider, PROVIDERS)} "
                "Use 'openai:NAME' with a base URL for a compatible server, or pass a pydantic-ai "
                "model."
            )


def _checked_headers(headers: object) -> dict[str, str]:
    if not isinstance(headers, Mapping):
        raise TypeError("headers must be a dict of strings, such as {'X-Team': 'support'}.")
    for name, value in headers.items():
        if not (isinstance(name, str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)):
            raise ValueError(f"{name!r} cannot be the name of a header.")
        if not (isinstance(value, str) and value.strip().isprintable() and value.isascii()):
            raise ValueError(f"The header {name} must be one line of ASCII text.")
        secrets.remember(value)
        secrets.remember(value.strip().partition(" ")[2])  # The token after "Bearer".
    return {name: value.strip() for name, value in headers.items()}


def _checked_body(body: Any) -> dict[str, Any]:
    try:
        copy: dict[str, Any] = json.loads(json.dumps({**body}, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise TypeError(f"extra_body must be a dict of JSON values: {error}.") from None
    return copy


class PydanticAIModel(Protocol):
    """Stands for `pydantic_ai.models.Model`, which may not be installed."""

    @property
    def model_name(self) -> str: ...
    @property
    def system(self) -> str: ...


ModelLike = str | Model | PydanticAIModel
Models = ModelLike | Sequence[ModelLike]
"""One model, or several in the order to try them."""


def checked_models(models: object) -> tuple[ModelLike, ...]:
    if not (listed := as_list(models)):
        raise ValueError("model is an empty list. Name a model, or leave the option out.")
    return tuple(map(_checked_model, listed))


def as_list(models: Any) -> tuple[ModelLike, ...]:
    """A string lists models with commas. A comma that no `provider:` follows is part of a name."""
    if isinstance(models, str):
        return tuple(re.split(r"\s*,[\s,]*(?=[a-z]+:)", models.strip(", ")))
    return tuple(models) if isinstance(models, list | tuple) else (models,)


def _checked_model(model: object) -> Model | PydanticAIModel:
    if isinstance(model, Model):
        return model
    if isinstance(model, str):
        return Model(model)
    module = sys.modules.get("pydantic_ai.models")
    if module and isinstance(model, module.Model):
        checked: PydanticAIModel = model
        return checked
    raise TypeError(
        "model must be 'provider:name', an eitherway.Model, a pydantic-ai model or a list of "
        f"those, not {type(model).__name__}."
    )


def works_on_any_loop(model: ModelLike) -> bool:
    """The others hold a client, a process or a model's loading, which the network loop keeps."""
    name = model.name if isinstance(model, Model) else model
    return isinstance(name, str) and not name.startswith(("local:", "ollama:"))


def model_name(model: ModelLike) -> str:
    """The model's name in the log."""
    if isinstance(model, str):  # Straight from the environment, so it could be anything.
        return model if model.startswith(PROVIDERS) else secrets.scrub(model)
    return model.name if isinstance(model, Model) else f"{model.system}:{model.model_name}"


def model_names(models: Sequence[ModelLike]) -> str:
    """A list's name in the log, written as in `EITHERWAY_MODEL`."""
    return ",".join(map(model_name, models))


def provider_and_name(model: str) -> tuple[str, str]:
    """Split a name in the log, as telemetry wants it. `decisions:` is a route of OpenAI's."""
    provider, _, name = model.partition(":") if ":" in model else ("", "", model)
    return "openai" if provider == "decisions" else provider, name
