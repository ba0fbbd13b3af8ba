"""What a server's error means for the call."""

import contextlib
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from eitherway._base.vocabulary import Fault
from eitherway._models.exchange import Failure

_CODE_KEYS = ("code", "type", "status", "error_code")
_RATE_LIMIT_CODES = ("429", "rate_limit_error", "rate_limit_exceeded", "insufficient_quota")
_REFUSAL_CODES = ("content_filter", "content_policy_violation")
_SPEND_CAP_CODES = ("insufficient_quota", "enforced_spend_limit_reached")
_TRANSIENT_STATUSES = (408, 409, 425)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|(prompt|input).{0,40}(too long|exceeds)|reduce the length",
    re.IGNORECASE,
)
_LIMIT_TOO_HIGH = re.compile(r"max_\w*tokens.{0,40}too large")


def server_failure(status: int, body: Any, headers: Mapping[str, str]) -> Failure:
    """For an error status, or an error object inside a 200. `body` is JSON data or text."""
    if isinstance(body, list) and body:  # Gemini's compatible API wraps it.
        body = body[0]
    message = (body.get("error") or body) if isinstance(body, dict) else body
    error = message if isinstance(message, dict) else {}
    details = error.get("details")
    details = [
        one
        for one in (details if isinstance(details, list) else [details])
        if isinstance(one, dict)
    ]
    codes = [str(part.get(key)) for part in (error, *details) for key in _CODE_KEYS]
    message = error.get("message") or error.get("detail") or message
    if (field := error.get("param")) and str(field) not in str(message):
        message = f"{message} ({field})"

    is_final = headers.get("x-should-retry") == "false" or any(c in _SPEND_CAP_CODES for c in codes)
    wait = math.inf if is_final else _retry_after(headers) or _retry_delay(details)
    failure = Failure(_reason(status, codes), f"HTTP {status}: {message}", retry_after=wait)
    failure.status = status
    failure.blames_input = status == 413 or (
        status in (400, 422) and is_too_long(f"{codes} {failure.detail}")
    )
    if "json_validate_failed" in codes:  # Groq validates the answer itself.
        failure.reason, failure.invalid_reply = "invalid", str(error.get("failed_generation") or "")
    return failure


def is_too_long(message: str) -> bool:
    """Servers have no common code for it. A miss costs only a warning and a few requests."""
    return bool(_TOO_LONG.search(message)) and not _LIMIT_TOO_HIGH.search(message)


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


def _retry_delay(details: list[dict[str, Any]]) -> float:
    """Google's `RetryInfo`, such as "26.5s"."""
    for detail in details:
        with contextlib.suppress(KeyError, ValueError):
            return max(0.0, float(str(detail["retryDelay"]).removesuffix("s")))
    return 0.0
