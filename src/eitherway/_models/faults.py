"""What a server's error means for the call."""

import contextlib
import math
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from eitherway._base.labels import Fault
from eitherway._models.exchange import Failure

_RATE_LIMIT_CODES = ("429", "rate_limit_error", "rate_limit_exceeded", "insufficient_quota")
_REFUSAL_CODES = ("content_filter", "content_policy_violation")
_TRANSIENT_STATUSES = (408, 409, 425)


def server_failure(status: int, body: Any, headers: Mapping[str, str]) -> Failure:
    """For an error status, or an error object inside a 200. `body` is JSON data or text."""
    if isinstance(body, list) and body:  # Gemini's compatible API wraps it.
        body = body[0]
    error = (body.get("error") or body) if isinstance(body, dict) else body
    codes: list[str] = []
    if isinstance(error, dict):
        codes = [str(error.get(key)) for key in ("code", "type", "status")]
        error = error.get("message") or error.get("detail") or error
    wait = math.inf if "insufficient_quota" in codes else _retry_after(headers)
    return Failure(_reason(status, codes), f"HTTP {status}: {error}", retry_after=wait)


def _reason(status: int, codes: list[str]) -> Fault:
    if status == 429 or (status < 300 and any(code in _RATE_LIMIT_CODES for code in codes)):
        return "rate_limited"
    if any(code in _REFUSAL_CODES for code in codes):
        return "refused"
    if 300 <= status < 500 and status not in _TRANSIENT_STATUSES:
        return "misconfigured"
    return "unavailable"


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * seconds)
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
