"""Who may see the console, and which requests may change anything."""

import hmac
import ipaddress
from collections.abc import Awaitable, Callable
from typing import Annotated
from urllib.parse import quote, urlsplit

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from eitherway.plugin import render

router = APIRouter()

_COOKIE = "eitherway_console"
_OPEN_PATHS = ("/login", "/static/console.css", "/static/icon.svg")
_HEADERS = {
    # Plotly styles its charts inline. No script may be inline, and nothing may come from outside.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def protect(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    response = _refusal(request) or await proceed(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refusal(request: Request) -> Response | None:
    token, path = request.app.state.token, request.scope["path"]
    # Another site can point its own name at 127.0.0.1. With a token, it would still lack that.
    if not token and not _names_loopback(request.headers.get("host", "")):
        return PlainTextResponse("Open the console as localhost, or start it with a token.", 400)
    if request.method not in ("GET", "HEAD") and not _is_same_origin(request):
        return PlainTextResponse("A change must come from the console's own pages.", 403)
    if token and path not in _OPEN_PATHS and not _has_token(request, token):
        return _login_page(request, f"{quote(path)}?{request.url.query}".rstrip("?"))
    return None


def _names_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return "@" not in host and (name == "localhost" or ipaddress.ip_address(name).is_loopback)
    except ValueError:
        return False


def _is_same_origin(request: Request) -> bool:
    """Browsers set these headers themselves, and send at least one with every write."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    host = request.headers.get("host")
    return request.headers.get("origin") in (f"http://{host}", f"https://{host}")


def _has_token(request: Request, token: str) -> bool:
    bearer = request.headers.get("authorization", "")
    return _same(bearer, f"Bearer {token}") or _same(request.cookies.get(_COOKIE, ""), _pass(token))


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode(errors="replace"))


def _pass(token: str) -> str:
    """What the cookie holds, so that the token itself is not kept in the browser."""
    return hmac.digest(token.encode(errors="replace"), b"console", "sha256").hex()


def _login_page(request: Request, back: str, *, wrong: bool = False) -> Response:
    page = render(request, "login.html", back=back, wrong=wrong)
    page.status_code = 401
    return page


@router.get("/login")
def to_the_overview() -> Response:
    return go_back("/")


@router.post("/login")
def login(
    request: Request, token: Annotated[str, Form()] = "", back: Annotated[str, Form()] = "/"
) -> Response:
    wanted = request.app.state.token
    if not (wanted and _same(token.strip(), wanted)):
        return _login_page(request, back, wrong=True)
    response = go_back(back)
    secure = request.url.scheme == "https"
    response.set_cookie(_COOKIE, _pass(wanted), httponly=True, samesite="strict", secure=secure)
    return response


def go_back(path: str) -> RedirectResponse:
    """After a form, to the page that it names, if that is one of ours."""
    is_ours = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return RedirectResponse(path if is_ours else "/", 303)
