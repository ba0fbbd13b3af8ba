"""What a server's error means for the call."""

import contextlib
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from eitherway._base.jsonable import decode
from eitherway._base.vocabulary import Fault
from eitherway._models.exchange import Failure

_CODE_KEYS = ("code", "type", "status", "error_code", "error_type")
_RATE_LIMIT_CODES = ("429", "rate_limit_error", "rate_limit_exceeded")
_REFUSAL = re.compile(r"content_?(filter|policy)|invalid_prompt|\brefusal\b", re.IGNORECASE)
_FLAGS = ("flagged_input", "reasons", "patterns")  # OpenRouter's moderation and guardrails.
_SPENT = re.compile(r"insufficient_quota|budget_exceeded|credit_balance|(spend|usage)_limit")
_BAD_INPUT = re.compile(r"image|too_(long|large)")
_TRANSIENT_STATUSES = (408, 409, 425)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|(prompt|input).{0,40}(too long|exceeds)|reduce the length",
    re.IGNORECASE,
)
_LIMIT_TOO_HIGH = re.compile(r"max_\w*tokens.{0,40}too large")


def server_failure(status: int, body: Any, headers: Mapping[str, str]) -> Failure:
    """For an error status, or an error object inside a 200. `body` is JSON data or text."""
    message, parts = _unwrapped(body)
    codes = [str(part[key]) for part in parts for key in _CODE_KEYS if key in part]
    all_codes, wait = " ".join(codes), _retry_after(headers) or _retry_delay(parts)
    blames_input = _blames_input(status, all_codes, message)
    is_spent = _SPENT.search(all_codes) or "credit balance is too low" in message  # Anthropic's.

    # What is about one input comes first, whatever its status: it says nothing of the model.
    reason: Fault
    if _REFUSAL.search(all_codes) or any(part.get(flag) for part in parts for flag in _FLAGS):
        reason = "refused"
    elif blames_input:
        reason = "misconfigured"
    elif is_spent or status == 429 or (status == 402 and "retry-after" in headers):
        reason = "rate_limited"
    elif status < 300:
        reason = "rate_limited" if {*codes} & {*_RATE_LIMIT_CODES} else "unavailable"
    else:
        reason = (
            "unavailable" if status >= 500 or status in _TRANSIENT_STATUSES else "misconfigured"
        )

    is_final = is_spent or headers.get("x-should-retry") == "false"
    failure = Failure(
        reason, f"HTTP {status}: {message}", retry_after=math.inf if is_final else wait
    )
    failure.status, failure.blames_input = status, blames_input
    if "json_validate_failed" in codes:  # Groq validates the answer itself.
        written = parts[0].get("failed_generation")
        failure.reason, failure.invalid_reply = "invalid", str(written or "")
    return failure


def _unwrapped(body: Any, depth: int = 0) -> tuple[str, list[dict[str, Any]]]:
    """Return an error's message, and every object in it that may hold a code."""
    if isinstance(body, list) and body:  # Gemini's compatible API wraps it.
        body = body[0]
    error = (body.get("error") or body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return str(error), []
    details, metadata = error.get("details"), error.get("metadata")
    inner = [*(details if isinstance(details, list) else [details]), metadata]
    parts = [error, *(part for part in inner if isinstance(part, dict))]
    message = str(error.get("message") or error.get("detail") or error)
    if (field := error.get("param")) and str(field) not in message:
        message = f"{message} ({field})"
    if isinstance(metadata, dict) and (raw := metadata.get("raw")) and not depth:
        with contextlib.suppress(ValueError):  # A gateway passes its provider's error on as text.
            raw = decode(raw) if isinstance(raw, str) else raw
        cause, its_parts = _unwrapped(raw, depth + 1)
        message, parts = f"{message}: {cause}", parts + its_parts
    return message, parts


def _blames_input(status: int, codes: str, message: str) -> bool:
    if status == 429:  # One request can be over a whole minute's tokens.
        return "request too large" in message.lower()
    if status == 413 or _BAD_INPUT.search(codes):
        return True
    return status in (200, 400, 422, 500) and is_too_long(f"{codes} {message}")


def is_too_long(message: str) -> bool:
    """Servers have no common code for it. A miss costs only a warning and a few requests."""
    return bool(_TOO_LONG.search(message)) and not _LIMIT_TOO_HIGH.search(message)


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
