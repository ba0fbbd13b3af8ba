"""Access control: who may see the console, and which requests may change anything."""

import contextlib
import hashlib
import re
import secrets
from collections.abc import Awaitable, Callable
from time import time
from typing import Annotated
from urllib.parse import quote, urlsplit

from cachetools import TTLCache
from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse, RedirectResponse

from eitherway._base.access import is_same_secret, names_loopback
from eitherway.plugin import render

router = APIRouter()

MAX_SESSIONS, _SESSION_SECONDS = 1000, 12 * 3600

_PUBLIC_PATHS = ("/login", "/logout", "/static/console.css", "/static/icon.svg")
_STATIC_PATH = re.compile("(/apps/[^/]+)?/static/")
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


def new_sessions() -> TTLCache[bytes, None]:
    """Make the set of who is signed in. It has no lock, so only `async` handlers may use it."""
    # The wall clock, since a monotonic one stops while a laptop sleeps.
    return TTLCache(MAX_SESSIONS, _SESSION_SECONDS, timer=lambda: time())


async def protect(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await _refusal(request) or await call_next(request)
    # Static files hold no records, so a browser may keep them. It asks whether they have changed.
    if response.status_code in (200, 304) and _STATIC_PATH.match(request.scope["path"]):
        response.headers.setdefault("Cache-Control", "no-cache")
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


async def _refusal(request: Request) -> Response | None:
    token, path = request.app.state.token, request.scope["path"]
    # Stop DNS rebinding, where another site points its name at 127.0.0.1. A token also stops it.
    if not token and not names_loopback(request.headers.get("host", "")):
        return PlainTextResponse("Open this site as localhost, or start it with a token.", 400)
    if request.method not in ("GET", "HEAD") and not _is_same_origin(request):
        return PlainTextResponse("A change must come from this site's own pages.", 403)
    if token and path not in _PUBLIC_PATHS and not _is_signed_in(request, token):
        if await run_in_threadpool(_is_admitted, request):
            request.state.is_guest = True
            return None
        if request.method in ("GET", "HEAD"):
            return _login_page(request, f"{quote(path)}?{request.url.query}".rstrip("?"))
        return _login_page(request, _referring_page(request), unsaved=True)
    return None


def _is_admitted(request: Request) -> bool:
    """An app can let a guest into its own pages, and to the static files that those need."""
    path = request.scope["path"]
    with contextlib.suppress(OSError):  # With the store away, nobody is known.
        return any(
            app.admits and path.startswith((f"/apps/{name}/", "/static/")) and app.admits(request)
            for name, app in request.app.state.apps.items()
        )
    return False


def _referring_page(request: Request) -> str:
    """Return the page that a refused form was on, since the form's own address takes only POST."""
    with contextlib.suppress(ValueError):
        page = urlsplit(request.headers.get("referer", ""))
        return f"{page.path or '/'}?{page.query}".rstrip("?")
    return "/"


def _is_same_origin(request: Request) -> bool:
    """Check for CSRF. Browsers set these headers, and send at least one with every write."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    host = request.headers.get("host")
    return request.headers.get("origin") in (f"http://{host}", f"https://{host}")


def _is_signed_in(request: Request, token: str) -> bool:
    has_token = is_same_secret(request.headers.get("authorization", ""), f"Bearer {token}")
    return has_token or _session_of(request) in request.app.state.sessions


def _session_of(request: Request) -> bytes:
    return _hashed(request.cookies.get(_cookie_name(request), ""))


def _hashed(text: str) -> bytes:
    """Sessions are looked up by hash, so that a look-up's time says nothing of a real cookie."""
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _cookie_name(request: Request) -> str:
    """A browser sends a host's cookies to all its ports, so each console needs its own name."""
    return f"eitherway_console_{_hashed(request.headers.get('host', '')).hex()[:8]}"


def _login_page(
    request: Request, back: str, *, wrong: bool = False, unsaved: bool = False
) -> Response:
    page = render(request, "login.html", back=back, wrong=wrong, unsaved=unsaved)
    page.status_code = 401
    return page


@router.get("/login")
@router.get("/logout")
def login_redirect() -> Response:
    return redirect_to("/")


@router.post("/login")
async def login(
    request: Request, token: Annotated[str, Form()] = "", back: Annotated[str, Form()] = "/"
) -> Response:
    expected = request.app.state.token
    if not (expected and is_same_secret(token.strip(), expected)):
        return _login_page(request, back, wrong=True)
    response = redirect_to(back)
    request.app.state.sessions.pop(_session_of(request), None)
    request.app.state.sessions[_hashed(cookie := secrets.token_urlsafe(32))] = None
    response.set_cookie(
        _cookie_name(request),
        cookie,
        httponly=True,
        # With "strict", a link from a chat or an alert would land on the sign-in page. A link only
        # reads, and `_is_same_origin` guards every write.
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return response


@router.post("/logout")
async def logout(request: Request) -> Response:
    request.app.state.sessions.pop(_session_of(request), None)
    response = redirect_to("/")
    response.delete_cookie(_cookie_name(request), httponly=True)
    return response


def redirect_to(path: str) -> RedirectResponse:
    """Redirect to a path on this site. Any other target goes to the overview."""
    is_local = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return RedirectResponse(path if is_local else "/", 303)
