"""Converts values between a form and a database, as text, which all three databases accept."""

import hashlib
import json
import re
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field as Constraint
from pydantic import Json, TypeAdapter, ValidationError

from eitherway.apps.modgen._module import Field

_MAX_HEX_BYTES = 256
_CHECKS: dict[str, Any] = {
    "float": Annotated[float, Constraint(allow_inf_nan=False)],
    "uuid": uuid.UUID,
}
_TIMES: dict[str, type[date | time]] = {"date": date, "time": time, "datetime": datetime}
# By pydantic's type of error, or else by the field's kind.
_WORDING = {
    "integer": "Write a whole number, such as 42.",
    "decimal": "Write a number, such as 12.50, with a point and no commas.",
    "float": "Write a number, such as 12.5, with a point and no commas.",
    "uuid": "Write it as 123e4567-e89b-12d3-a456-426614174000.",
    "json": 'Write JSON, such as {{"size": 2}}.',
    "less_than": "That is too large.",
    "greater_than_equal": "That is too small.",
    "string_too_long": "Write at most {max_length} characters.",
    "decimal_max_digits": "Write at most {max_digits} digits.",
    "decimal_max_places": "Write at most {decimal_places} digits after the point.",
    "decimal_whole_digits": "Write at most {whole_digits} digits before the point.",
}
# As bcrypt, Argon2, Django and Werkzeug write theirs: a scheme, then its parts between $ signs.
_HASH = re.compile(r"\$?[\w:-]+\$\S*\$\S{20,}")
EXAMPLES = {"date": "2026-01-31", "time": "17:30", "datetime": "2026-01-31 17:30"}


def to_form(value: Any, field: Field) -> str | bool | None:
    """Converts a database value to a form's value."""
    if field.is_secret:
        return None
    if field.type.kind == "boolean":
        return None if value is None else value not in (0, "0", "f", "false", "", b"\0")
    if isinstance(value, bytes | memoryview):
        return bytes(value).hex() if len(value) <= _MAX_HEX_BYTES else f"({len(value):,} bytes)"
    if field.type.kind == "json" and value is not None and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value).replace("\r\n", "\n")


def fingerprint(value: str | bool | None, *, is_multiline: bool = False) -> str:
    """Equal for a value that a form showed and for what a browser sends back untouched."""
    text = re.sub("\r\n?", "\n", str(value or "")).replace("\0", "\ufffd")
    text = text.lstrip("\n") if is_multiline else text.replace("\n", "")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def to_database(submitted: str | bool, field: Field) -> str | bytes:
    """Validates a form's value for the database. Raises `ValueError`, worded for the user."""
    kind = field.type
    if isinstance(submitted, bool):
        return str(int(submitted))
    if field.holds_a_hash and not _HASH.fullmatch(submitted):
        raise ValueError(
            "This holds a hash, and what you type would be stored as it is. Set the password in "
            "your app, or paste a hash that it made."
        )
    if kind.kind == "binary":
        try:
            return bytes.fromhex(submitted)
        except ValueError:
            raise ValueError("Write the bytes in hexadecimal.") from None
    if kind.kind == "choice" and submitted not in kind.choices:
        raise ValueError("Choose one from the list.")
    if kind.kind in _TIMES:
        return _iso(submitted.strip(), field)
    limit = 2**31 if kind.size == 4 else 2**63
    check = {
        "integer": Annotated[int, Constraint(ge=-limit, lt=limit)],
        "decimal": Annotated[Decimal, Constraint(max_digits=kind.size, decimal_places=kind.scale)],
        "string": Annotated[str, Constraint(max_length=kind.size)],
        "json": Json,
    }.get(kind.kind) or _CHECKS.get(kind.kind, str)
    try:
        value = TypeAdapter(check).validate_python(submitted)
    except ValidationError as error:
        first = error.errors()[0]
        wording = _WORDING.get(first["type"]) or _WORDING.get(kind.kind, "This cannot be stored.")
        raise ValueError(wording.format_map(first.get("ctx", {}))) from None
    return submitted if kind.kind == "json" else str(value)


def _iso(text: str, field: Field) -> str:
    kind = field.type.kind
    try:
        value = _TIMES[kind].fromisoformat(text)
    except ValueError:
        raise ValueError(f"Write it as {EXAMPLES[kind]}.") from None
    if isinstance(value, datetime) and value.tzinfo and not field.type.zoned:
        raise ValueError("This field keeps no time zone. Leave it out.")
    return str(value)


def default_for(field: Field) -> str | None:
    """Returns the value for a field left blank, or None to leave it to the database."""
    now = datetime.now(UTC).replace(microsecond=0, tzinfo=UTC if field.type.zoned else None)
    match field.filled:
        case "now":
            return str(now.date() if field.type.kind == "date" else now)
        case "uuid":
            return str(uuid.uuid4())
    if field.default is None:
        return None
    return str(int(field.default) if isinstance(field.default, bool) else field.default)
