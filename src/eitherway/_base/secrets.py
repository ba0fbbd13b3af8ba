"""Keeps keys and passwords out of errors and the log."""

import os
import re
from urllib.parse import unquote, urlsplit

_MASK = "[secret]"
_SECRET_VARIABLE = re.compile(r"_(API_KEY|AUTH_TOKEN|SECRET_ACCESS_KEY)$|^HF_TOKEN$")
_SECRET_PARAMETER = re.compile(r"(?:key|token|secret|password|sig|code|auth)\w*=([^&]+)", re.I)
_SECRET_SHAPE = re.compile(
    r"\bsk-[\w*-]{16,}"  # OpenAI's and Anthropic's keys, whole or starred out
    r"|(?<=://)[^\s/@]{1,500}(?=@)"  # the user and password of a URL
    r"|(?<=base64,)[\w+/=]+|(?<![\w+/])[A-Za-z0-9+/]{200,}"  # a file that a server quotes back
)
# A short placeholder such as "x" is masked only as a whole word, or no message would survive.
_MIN_SUBSTRING_LENGTH = 8
_MAX_KNOWN = 10_000

_known: dict[str, None] = {}


def remember(secret: object) -> None:
    """Have `scrub` mask this text from now on."""
    if isinstance(secret, str) and secret.strip():
        _known[secret.strip()] = None
        if len(_known) > _MAX_KNOWN:
            _known.pop(next(iter(_known.copy())), None)


def remember_url(url: str) -> None:
    """Remember a URL's password and any key in its query, as written and as decoded."""
    parts = urlsplit(url)
    for secret in (parts.password, *_SECRET_PARAMETER.findall(parts.query)):
        remember(secret)
        remember(unquote(secret or ""))


def scrub(text: str) -> str:
    """Mask every known secret, and whatever looks like one."""
    # The environment counts too: a hook's own client may quote its key in an exception.
    in_environment = (
        os.environ.get(name, "").strip() for name in os.environ if _SECRET_VARIABLE.search(name)
    )
    for secret in sorted({*_known.copy(), *in_environment}, key=len, reverse=True):
        if not secret or secret not in text:
            continue
        if len(secret) >= _MIN_SUBSTRING_LENGTH:
            text = text.replace(secret, _MASK)
        else:
            text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", _MASK, text)
    return _SECRET_SHAPE.sub(_MASK, text)


def excerpt(text: str, limit: int = 1000) -> str:
    """Shorten outside text for display. Secrets are masked first, as a cut could split one."""
    text = scrub(text[: limit * 2 + 1000]).strip()
    return text if len(text) <= limit else text[: limit - 1] + "…"
