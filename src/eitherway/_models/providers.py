"""From a model's name to its provider, whose module is imported on first use."""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from eitherway._base.process import at_fork, fork_lock
from eitherway._base.settings import Variables
from eitherway._models.exchange import Failure, Provider
from eitherway._models.model import Model, ModelLike

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_variables = Variables(
    *("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"),
    *("OLLAMA_API_KEY", "OLLAMA_HOST"),
    *_PROXY_VARIABLES,
    *map(str.upper, _PROXY_VARIABLES),
)
_importing = fork_lock()


def provider_for(model: ModelLike) -> Provider:
    """Raises `Failure` if the model cannot be used as it is configured."""
    if isinstance(model, str | Model):
        return _named_provider(model, _variables.fingerprint())
    return _connector("pydantic_ai")(model)


@lru_cache(maxsize=256)
def _named_provider(model: str | Model, _environment: object) -> Provider:
    if isinstance(model, str):
        try:
            model = Model(model)
        except ValueError as error:
            raise Failure("misconfigured", f"EITHERWAY_MODEL: {error}") from None
    provider, _, name = model.name.partition(":")
    return _connector(provider)(name.strip(), model)


at_fork(after_in_child=_named_provider.cache_clear)


@cache
def _connector(provider: str) -> Callable[..., Provider]:
    with _importing:
        module: Any = import_module(f"eitherway._models.{provider}")
    connect: Callable[..., Provider] = module.connect
    return connect
