"""JSON over HTTP, for the providers that are servers."""

import io
import ipaddress
import os
import ssl
import sys
import urllib.request
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any

import aiohttp
from yarl import URL

from eitherway._base import secrets
from eitherway._base.jsonable import decode, encode
from eitherway._models.exchange import Connections, Failure, Request
from eitherway._models.faults import server_failure
from eitherway._models.model import Model
from eitherway._models.sessions import session
from eitherway._models.step_down import StepDown

MAX_BODY_BYTES = 4 * 2**20
_MAX_ERROR_BYTES = 64 * 2**10
_MAX_IN_FLIGHT = 512
_KEY_HEADERS = ("authorization", "x-api-key")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


def capacity() -> int:
    """Requests in flight to one endpoint. Half of the process's open files stay the app's."""
    if sys.platform == "win32":
        return _MAX_IN_FLIGHT
    import resource

    open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MAX_IN_FLIGHT if open_files < 0 else min(_MAX_IN_FLIGHT, open_files // 2)


def checked_key(key: str | None) -> str | None:
    secrets.remember(key)
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Failure(
            "misconfigured",
            "The API key holds a line break or a character that is not ASCII. Copy it again.",
        )
    return key or None


def has_key(headers: Mapping[str, str]) -> bool:
    return any(value and name.lower() in _KEY_HEADERS for name, value in headers.items())


class JsonApi:
    """One URL that takes JSON and gives JSON."""

    def __init__(
        self, base_url: str, path: str, headers: Mapping[str, str | None], connections: Connections
    ) -> None:
        self._connections = connections
        base = _checked_url(base_url, "The model's base URL")
        # Of two names that differ only in case, the later wins.
        lowered = {name.lower(): value for name, value in headers.items()}
        self._headers = {"content-type": "application/json"}
        self._headers |= {name: value for name, value in lowered.items() if value}
        if base.user is not None:  # One header cannot carry both this and a key.
            self._headers.pop("authorization", None)
        self.account = hash((base.user, *self._headers.values()))
        self._url = base.with_path(base.path.rstrip("/") + path).with_query(base.query)
        self._proxy = _proxy_for(base)
        uses_tls = "https" in (base.scheme, self._proxy and self._proxy.scheme)
        self._tls = _tls_context(*map(os.environ.get, _CERTIFICATE_VARIABLES)) if uses_tls else True
        self.server = (str(base.host), base.port or 0)
        self.shown = str(base.with_user(None).with_query(None))

    async def post(self, body: dict[str, Any]) -> Any:
        """The JSON of a successful reply. Raises `Failure`."""
        try:
            async with (await session(self._connections)).post(
                self._url,
                data=_payload(encode(body)),
                headers=self._headers,
                proxy=self._proxy,
                ssl=self._tls,
                allow_redirects=False,  # A key goes only where it was configured to go.
            ) as response:
                succeeded = 200 <= response.status < 300
                raw = await _read(response, MAX_BODY_BYTES if succeeded else _MAX_ERROR_BYTES)
        except aiohttp.ClientConnectorCertificateError as error:
            cause = getattr(error.certificate_error, "verify_message", "it is not valid")
            detail = (
                f"The certificate of {self.shown} is not trusted: {cause}. Add its authority to "
                "the system's certificates, or name that in SSL_CERT_FILE."
            )
            raise Failure("misconfigured", detail, replied=False) from None
        except (aiohttp.ClientError, OSError) as error:
            # Such an error's own text quotes the whole URL, query and all.
            cause = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
            cause = cause.replace(str(self._url), self.shown) or type(error).__name__
            detail = f"No reply from {self.shown}: {cause}"
            raise Failure("unavailable", detail, replied=False) from None
        if succeeded and len(raw) > MAX_BODY_BYTES:
            raise Failure("invalid", f"The reply is over the limit of {MAX_BODY_BYTES >> 20} MB.")
        data = _json_or_text(raw) or response.reason
        if moved := 300 <= response.status < 400 and response.headers.get("location"):
            data = f"It redirects to {moved.partition('?')[0]}. Use that in the base URL."
        if not succeeded or (isinstance(data, dict) and data.get("error")):
            raise server_failure(response.status, data, response.headers)
        return data

    def not_a_reply(self, data: object) -> Failure:
        return Failure(
            "unavailable",
            f"{self.shown} sent something other than a model's reply: "
            f"{secrets.excerpt(str(data), 200)}",
        )


class HttpProvider:
    """What the providers that are servers have in common."""

    media_types: tuple[str, ...]

    def __init__(self, name: str, model: Model, api: JsonApi) -> None:
        self.address = f"{name} at {api.shown}"
        self.account: Hashable = api.account
        self.server: tuple[str, int] | None = api.server
        self.capacity = capacity()
        self._name, self._model, self._api = name, model, api
        self._step_down = StepDown(model.extra_body)

    def check(self, request: Request) -> None:
        pass

    def should_wait(self, request: Request) -> bool:
        return self._step_down.should_wait(request)


@lru_cache
def _tls_context(*_environment: str | None) -> ssl.SSLContext:
    """The system's trusted certificates."""
    paths = ssl.get_default_verify_paths()
    # On Linux, truststore would read the same files again for every connection.
    if sys.platform == "linux" and (paths.cafile or paths.capath):
        return ssl.create_default_context()
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()  # SSL_CERT_FILE, which macOS and Windows would ignore.
    return context


def _payload(body: bytes) -> bytes | io.BytesIO:
    """aiohttp sends a stream in pieces, and warns that large bytes could stall the loop."""
    return io.BytesIO(body) if len(body) >= 2**20 else body


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytearray:
    """The body, or its start if that is past the limit."""
    body = bytearray()
    while len(body) <= limit and not response.content.at_eof():
        body += await response.content.readany()
    return body


def _json_or_text(raw: bytearray) -> Any:
    try:
        return decode(raw)
    except ValueError:
        return raw.decode(errors="replace").strip()


def _checked_url(text: str, what: str) -> URL:
    try:
        url = URL(text.strip())
        if url.scheme in ("http", "https") and url.host and url.port:
            secrets.remember_url(str(url))
            return url
    except ValueError:
        pass
    shown = text.partition("?")[0].rpartition("@")[2]
    raise Failure("misconfigured", f"{what} must be an http:// or https:// URL, not {shown!r}.")


def _proxy_for(url: URL) -> URL | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if (
        not proxy
        or _is_loopback(str(url.host))
        or urllib.request.proxy_bypass(f"{url.raw_host}:{url.port}")
    ):
        return None
    return _checked_url(proxy if "://" in proxy else f"http://{proxy}", "The proxy")


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified  # OLLAMA_HOST is often 0.0.0.0.
