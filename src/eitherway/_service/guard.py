"""Refuses a request that has no right to the service, or is too large, before it is read."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eitherway._base.access import is_same_secret, names_loopback

HEALTH = "/healthz"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, max_body: int) -> None:
        self._app, self._token, self._max_body = app, token, max_body
        self._too_large = f"The body is over the limit of {max_body:,} bytes. --max-body raises it."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if refusal := self._refusal(scope["path"], headers):
            # Closing the connection spares reading a body that nobody wants.
            extra = {"Connection": "close"} | (
                {"WWW-Authenticate": "Bearer"} if self._token else {}
            )
            return await JSONResponse({"detail": refusal[1]}, refusal[0], extra)(
                scope, receive, send
            )
        is_chunked = "transfer-encoding" in headers
        return await self._app(scope, self._bounded(receive) if is_chunked else receive, send)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        if path == HEALTH:
            return None
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if not (scheme.lower() == "bearer" and is_same_secret(given.strip(), self._token)):
                return 401, "Send the token, as the header `Authorization: Bearer TOKEN`."
        # Any page that is open in a browser on this machine can send requests to loopback.
        elif "origin" in headers or not names_loopback(headers.get("host", "")):
            return 403, "Call it as localhost and not from a browser's page, or give it a token."
        if int(headers.get("content-length") or 0) > self._max_body:
            return 413, self._too_large
        return None

    def _bounded(self, receive: Receive) -> Receive:
        size = 0

        async def counting() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > self._max_body:
                raise HTTPException(413, self._too_large, {"Connection": "close"})
            return message

        return counting
