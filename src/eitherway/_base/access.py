"""What the console and the service both need to keep strangers out, and to listen."""

import contextlib
import hmac
import ipaddress
import socket
from collections.abc import Iterator
from urllib.parse import urlsplit

from eitherway._base.problem import Problem

MIN_TOKEN_LENGTH = 16


def require_token(host: str, token: str | None, variable: str, why: str) -> None:
    """Raises `Problem` if the token is short, or is missing for a host that others can reach."""
    if (token or not is_loopback(host)) and len(token or "") < MIN_TOKEN_LENGTH:
        raise Problem(
            f"Serving on {host} needs a token of at least {MIN_TOKEN_LENGTH} characters, since "
            f"{why}. Set {variable}, for example to the output of `openssl rand -hex 16`."
        )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def names_loopback(host_header: str) -> bool:
    """False under DNS rebinding, where another site points its own name at 127.0.0.1."""
    try:
        return "@" not in host_header and is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


def is_same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


@contextlib.contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """Yield a bound socket and its URL. Raises `Problem`."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Problem(
            f"{host}:{port} cannot be served: {error.strerror}. Try another --port."
        ) from None
    with listener:
        # Connections inherit it. Without it, each reply on a kept connection waits for 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
