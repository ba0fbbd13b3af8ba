"""Writes an ISO 8601 value as a date or time input needs it, since it shows no other."""

from datetime import datetime, time

_FORMATS = {"date": "%Y-%m-%d", "time": "%H:%M", "datetime": "%Y-%m-%dT%H:%M"}


def input_value(value: object, kind: str) -> str:
    """`kind` is `date`, `time` or `datetime`. Returns "" if the value has no such part."""
    text = str(value or "").strip()
    try:
        if text[2:3] == ":":
            return time.fromisoformat(text).strftime("%H:%M") if kind == "time" else ""
        return datetime.fromisoformat(text).strftime(_FORMATS[kind])
    except ValueError:
        return ""
