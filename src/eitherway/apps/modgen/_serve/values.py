"""Values between a form and a database. They travel as text, which all three databases convert."""

import json
import re
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field as Constraint
from pydantic import Json, TypeAdapter, ValidationError

from eitherway.apps.modgen._module import Field

_LONGEST_HEX = 256
_CHECKS: dict[str, Any] = {
    "float": Annotated[float, Constraint(allow_inf_nan=False)],
    "date": date,
    "time": time,
    "datetime": datetime,
    "uuid": uuid.UUID,
}


def shown(value: Any, field: Field) -> str | bool | None:
    """As a form holds it."""
    if field.type.kind == "boolean":
        return None if value is None else value not in (0, "0", "f", "false", "", b"\0")
    if isinstance(value, bytes | memoryview):
        return bytes(value).hex() if len(value) <= _LONGEST_HEX else f"({len(value):,} bytes)"
    if field.type.kind == "json" and value is not None and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value).replace("\r\n", "\n")


def is_unchanged(typed: str | bool | None, value: Any, field: Field) -> bool:
    """A browser drops the line breaks of a one-line input, and a text area's first."""
    before = shown(value, field)
    if isinstance(before, str) and before:
        lost = (
            re.sub("[\r\n]", "", before) if field.type.kind != "text" else before.removeprefix("\n")
        )
        return typed in (before, before.replace("\r", "\n"), lost or None)
    return (typed or None) == (before or None)


def stored(typed: str | bool, field: Field) -> str | bytes:
    """Raises `ValueError`, with words for the person who typed it."""
    kind = field.type
    if isinstance(typed, bool):
        return str(int(typed))
    if kind.kind == "binary":
        try:
            return bytes.fromhex(typed)
        except ValueError:
            raise ValueError("Write the bytes in hexadecimal.") from None
    if kind.kind == "choice" and typed not in kind.choices:
        raise ValueError("Choose one from the list.")
    most = 2**31 if kind.size == 4 else 2**63
    check = {
        "integer": Annotated[int, Constraint(ge=-most, lt=most)],
        "decimal": Annotated[Decimal, Constraint(max_digits=kind.size, decimal_places=kind.scale)],
        "string": Annotated[str, Constraint(max_length=kind.size)],
        "json": Json,
    }.get(kind.kind) or _CHECKS.get(kind.kind, str)
    try:
        value = TypeAdapter(check).validate_python(typed)
    except ValidationError as error:
        raise ValueError(f"{error.errors()[0]['msg']}.") from None
    return typed if kind.kind == "json" else str(value)


def filled_in(field: Field) -> str | None:
    """What a field that was left blank gets, unless that is for the database to say."""
    now = datetime.now(UTC).replace(microsecond=0, tzinfo=UTC if field.type.zoned else None)
    match field.filled:
        case "now":
            return str(now.date() if field.type.kind == "date" else now)
        case "uuid":
            return str(uuid.uuid4())
    if field.default is None:
        return None
    return str(int(field.default) if isinstance(field.default, bool) else field.default)
