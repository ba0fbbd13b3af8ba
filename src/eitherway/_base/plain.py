"""Turns users' objects into plain JSON data, and never fails on one."""

import dataclasses
import json
import math
import re
from collections import deque
from collections.abc import Iterator, Mapping, Set
from typing import Any

from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

_IMMUTABLE = frozenset({str, int, bool, type(None)})
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def snapshot(value: object) -> Any:
    """A JSON-ready copy of `value` as it is now. The original is neither changed nor consumed."""
    if type(value) in _IMMUTABLE:
        return value
    try:
        return _copy(value)
    except Exception:  # It contains itself, or its own code failed.
        return _placeholder(value)


def _copy(value: Any) -> Any:
    if type(value) in _IMMUTABLE:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, list | tuple | Set | deque):
        return [_copy(item) for item in value]
    if isinstance(value, Mapping):
        return {str(_copy(key)): _copy(item) for key, item in value.items()}
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Iterator):  # pydantic would drain it.
        return _placeholder(value)
    if _is_plain_dataclass(value):
        return {f.name: _copy(getattr(value, f.name)) for f in dataclasses.fields(value)}
    try:
        return to_jsonable_python(value, by_alias=True, inf_nan_mode="strings", fallback=_describe)
    except Exception:
        return _placeholder(value)


def _is_plain_dataclass(value: object) -> bool:
    kind = type(value)
    return dataclasses.is_dataclass(kind) and not hasattr(kind, "__pydantic_serializer__")


def _describe(value: Any) -> Any:
    # NumPy's arrays and scalars, and `array.array`, abbreviate their `repr`.
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _placeholder(value: object) -> str:
    return f"<{type(value).__qualname__}>"


def encode(data: object) -> bytes:
    """Plain data as UTF-8 JSON. Broken Unicode survives as escapes."""
    try:
        return to_json(data, inf_nan_mode="strings")
    except PydanticSerializationError:
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")


def sound(text: str) -> str:
    """Text without NULs or lone surrogates, which databases and model servers refuse."""
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)
