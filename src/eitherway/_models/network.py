"""What the clients of one process share: providers, endpoints and open connections."""

from functools import cache, lru_cache
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

from eitherway._base.loops import Loops
from eitherway._base.settings import Variables
from eitherway._base.threads import new_lock
from eitherway._models.app_loop import AppLoop
from eitherway._models.breaker import Breakers
from eitherway._models.endpoint import Endpoint
from eitherway._models.exchange import Connections, Failure, Provider
from eitherway._models.model import Model, ModelLike

IMPORT_LOCK = new_lock()
"""Held while a provider is imported. `fork` waits for it: a child cannot finish an import."""

SERVER_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "ollama": "OLLAMA_HOST",
}
_OF_ACCOUNTS = (
    *SERVER_VARIABLES.values(), "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID",
    "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OLLAMA_API_KEY",
)  # fmt: skip
ACCOUNTS = Variables(*_OF_ACCOUNTS)
"""The variables that say which server answers a model's name, and on whose account."""
_VARIABLES = Variables(
    *_OF_ACCOUNTS, "SSL_CERT_FILE", "SSL_CERT_DIR",
    "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
)  # fmt: skip


class Network:
    def __init__(self, loops: Loops) -> None:
        self.loops = loops
        self.app_loop = AppLoop()
        self.hook_breakers = Breakers("its llm hook")
        """For `llm=` hooks that have a client of their own."""
        self._connections = Connections()
        self._named_provider = lru_cache(maxsize=256)(self._connect)
        self._endpoints = WeakValueDictionary[str, Endpoint]()
        self._endpoint = lru_cache(maxsize=1024)(self._new_endpoint)

    def resolve(self, model: ModelLike) -> tuple[Provider, Endpoint]:
        """Raises `Failure` if the model cannot be used as it is configured."""
        if isinstance(model, str | Model):
            provider = self._named_provider(model, _VARIABLES.fingerprint())
        else:
            provider = _provider_module("pydantic_ai").Adapter(model)
        return provider, self._endpoint(provider.address, provider.capacity)

    def decisions_cut_off(self) -> set[str]:
        """Return the decisions for which some model's breaker is open."""
        endpoints = filter(None, (reference() for reference in self._endpoints.valuerefs()))
        every = (self.hook_breakers, *(endpoint.breakers for endpoint in endpoints))
        return {name for some in every for name, breaker in some.copy().items() if breaker.is_open}

    def _new_endpoint(self, address: str, capacity: int) -> Endpoint:
        endpoint = self._endpoints[address] = Endpoint(address, capacity)
        return endpoint

    def _connect(self, model: str | Model, _environment: object) -> Provider:
        if isinstance(model, str):
            try:
                model = Model(model)
            except ValueError as error:
                raise Failure("misconfigured", f"EITHERWAY_MODEL: {error}") from None
        vendor, _, name = model.name.partition(":")
        provider: Provider = _provider_module(vendor).connect(
            name.strip(), model, self._connections
        )
        return provider


@cache
def _provider_module(vendor: str) -> Any:
    with IMPORT_LOCK:
        return import_module(f"eitherway._models.providers.{vendor}")
