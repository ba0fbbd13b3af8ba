"""Turns users' objects into plain JSON data, and never fails on one."""

import dataclasses
import json
import marshal
import math
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Set
from typing import Any

from pydantic_core import PydanticSerializationError, from_json, to_json, to_jsonable_python

from eitherway._base.file import File, describe

_IMMUTABLE = frozenset({str, int, bool, type(None)})
_CONTAINERS = (dict, list, tuple, Mapping, Set, deque)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def snapshot(value: object) -> Any:
    """A JSON-ready copy of `value` as it is now. The original is neither changed nor consumed."""
    if type(value) in _IMMUTABLE:
        return value
    try:
        try:
            return _copy(value, None)
        except RecursionError:  # It contains itself, so now each object is followed only once.
            return _copy(value, set())
    except Exception:
        return _placeholder(value)


def _copy(value: Any, seen: set[int] | None) -> Any:
    if type(value) in _IMMUTABLE:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if isinstance(value, File):
        return describe(value)
    if isinstance(value, Iterator):  # pydantic would drain it.
        return _placeholder(value)
    parts = _parts(value)
    if parts is None:
        return _as_pydantic_would(value)
    if seen is not None:
        if id(value) in seen:
            return _placeholder(value)
        seen.add(id(value))
    if isinstance(parts, Mapping):
        return {str(_copy(key, seen)): _copy(item, seen) for key, item in parts.items()}
    items = [_copy(item, seen) for item in parts]
    # A set's order differs between processes, and the same input must be logged the same.
    return sorted(items, key=repr) if isinstance(parts, Set) else items


def _parts(value: Any) -> Collection[Any] | None:
    """What a container holds, or None for an object that pydantic is to serialise."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, _CONTAINERS):
        return value
    if fields := getattr(type(value), "__pydantic_fields__", None):
        held = {name: getattr(value, name, None) for name, f in fields.items() if not f.exclude}
        return held if _holds_iterator(held) else None
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _holds_iterator(value: Any) -> bool:
    if type(value) in _IMMUTABLE or type(value) is float:
        return False
    if hasattr(type(value), "__pydantic_fields__") or dataclasses.is_dataclass(type(value)):
        value = getattr(value, "__dict__", {})
    if isinstance(value, _CONTAINERS):
        return any(map(_holds_iterator, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, Iterator)


def _as_pydantic_would(value: object) -> Any:
    try:
        data = to_jsonable_python(value, by_alias=True, inf_nan_mode="strings", fallback=_describe)
    except Exception:
        return _placeholder(value)
    return _with_sets_sorted(data, value)


def _with_sets_sorted(data: Any, value: Any) -> Any:
    """Walk an object beside its JSON, where pydantic has listed each set in hash order."""
    if not isinstance(data, list | dict):
        return data
    if getattr(value, "__pydantic_root_model__", False):
        return _with_sets_sorted(data, value.root)
    if isinstance(data, list):
        if not (isinstance(value, _CONTAINERS) and len(value) == len(data)):
            return data
        items = [*map(_with_sets_sorted, data, value)]
        return sorted(items, key=repr) if isinstance(value, Set) else items
    if isinstance(value, Mapping):
        parts = dict(zip(data, value.values(), strict=True)) if len(value) == len(data) else {}
    else:
        fields = getattr(type(value), "__pydantic_fields__", {}).items()
        names = {field.serialization_alias or name: name for name, field in fields}
        nested = (key for key, item in data.items() if isinstance(item, list | dict))
        parts = {key: getattr(value, names.get(key, key), None) for key in nested}
    return {key: _with_sets_sorted(item, parts.get(key)) for key, item in data.items()}


def _describe(value: Any) -> Any:
    if isinstance(value, File):
        return describe(value)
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


def size_of(data: object) -> int:
    """Roughly the bytes that a snapshot holds, and quick enough to work out on every call."""
    try:  # Version 2 is the quickest, since it does not look for shared objects.
        return len(marshal.dumps(data, 2))  # type: ignore[arg-type]
    except ValueError:  # It holds a subclass of a plain type, or is nested too deeply.
        return len(encode(data))


def decode(text: str | bytearray) -> Any:
    """JSON as plain data, with the escapes of broken Unicode too. Raises `ValueError`."""
    try:
        return from_json(text)
    except (ValueError, TypeError):
        try:
            return json.loads(text)
        except RecursionError:
            raise ValueError("nested too deeply") from None


def sanitize(text: str) -> str:
    """Text without NULs or lone surrogates, which databases and model servers refuse."""
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)


def strings_in(data: object) -> Iterator[str]:
    """Yield each string in plain data, however deep. Keys are left out."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from strings_in(part)
