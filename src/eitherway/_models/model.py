"""How a user names a model."""

import sys
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol

from eitherway._base import secrets
from eitherway._base.labels import suggest

PROVIDERS = ("openai", "anthropic", "ollama", "local")


@dataclass(frozen=True, slots=True)
class Model:
    """A model and how to reach it. What is left out comes from the vendor's own variables.

    Args:
        name: `openai:NAME` (also for any compatible server), `anthropic:NAME`, `ollama:NAME` or
            `local:HUB_ID_OR_FOLDER`.
        base_url: The server, written as for the vendor's own client.
        api_key: The key. It is never logged or shown.
        max_tokens: The longest answer, not counting a decision's `thinking` budget.
    """

    name: str
    _: KW_ONLY
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    max_tokens: int = 4096

    def __post_init__(self) -> None:
        for option in ("base_url", "api_key"):
            if not isinstance(getattr(self, option), str | None):
                raise TypeError(f"{option} must be a string.")
        if not isinstance(self.max_tokens, int) or self.max_tokens < 1:
            raise ValueError(f"max_tokens must be a whole number from 1, not {self.max_tokens!r}.")
        secrets.remember(self.api_key)
        provider, _, name = str(self.name).partition(":")
        if not name.strip():
            raise ValueError(
                f"Write the model {secrets.scrub(repr(self.name))} as 'provider:name', such as "
                f"'openai:gpt-5-mini'. The providers are {', '.join(PROVIDERS)}."
            )
        if provider not in PROVIDERS:
            raise ValueError(
                f"{provider!r} is not a provider. {suggest(provider, PROVIDERS)} "
                "Use 'openai:NAME' with a base URL for a compatible server, or pass a pydantic-ai "
                "model."
            )


class PydanticAIModel(Protocol):
    """Stands for `pydantic_ai.models.Model`, which may not be installed."""

    @property
    def model_name(self) -> str: ...
    @property
    def system(self) -> str: ...


ModelLike = str | Model | PydanticAIModel


def checked_model(model: object) -> Model | PydanticAIModel:
    if isinstance(model, Model):
        return model
    if isinstance(model, str):
        return Model(model)
    module = sys.modules.get("pydantic_ai.models")
    if module and isinstance(model, module.Model):
        checked: PydanticAIModel = model
        return checked
    raise TypeError(
        "model must be 'provider:name', an eitherway.Model or a pydantic-ai model, "
        f"not {type(model).__name__}."
    )


def speaks_http(model: ModelLike) -> bool:
    """Whether our own HTTP client reaches it. The other providers are tied to one event loop."""
    name = model.name if isinstance(model, Model) else model
    return isinstance(name, str) and not name.startswith("local:")


def model_name(model: ModelLike) -> str:
    """The model's name in the log."""
    if isinstance(model, str):  # Straight from the environment, so it could be anything.
        return model if model.startswith(PROVIDERS) else secrets.scrub(model)
    return model.name if isinstance(model, Model) else f"{model.system}:{model.model_name}"
