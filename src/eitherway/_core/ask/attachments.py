"""Looks through a call's arguments for files to send, and for what could not be read."""

import dataclasses
from collections import deque
from collections.abc import Iterator, Mapping, Set
from pathlib import PurePath
from typing import Literal

from eitherway._base.file import File
from eitherway._base.jsonable import snapshot
from eitherway._base.notices import warn
from eitherway._core.run import Run

_PLAIN = (str, int, float, type(None))


def files_in(run: Run) -> tuple[File, ...]:
    """The `File`s among the arguments that may be sent, in order and without repeats."""
    return tuple(dict.fromkeys(leaf for _, leaf in _leaves(run) if isinstance(leaf, File)))


def warn_of_unreadable(run: Run) -> None:
    for name, leaf in _leaves(run):
        if isinstance(leaf, bytes | bytearray) and not _is_text(leaf):
            problem = (
                "raw bytes, which reach the model as escapes. Wrap an image or a PDF in ew.File"
            )
        elif _is_only_a_repr(leaf):
            problem = (
                f"a {type(leaf).__name__}, which tells the model nothing but its repr. Make it a "
                "dataclass or a pydantic model"
            )
        else:
            continue
        decision = run.plan.definition.name
        message = f"The argument {name} of {decision!r} holds {problem}, or name it in exclude=."
        warn((decision, name, "unreadable"), message)
        return


def unread_object(run: Run) -> Literal["file", "opaque"] | None:
    """Whether an argument holds more than its logged form tells."""
    has_hook = run.plan.definition.options.has_hook
    for _, leaf in _leaves(run, with_excluded=has_hook):
        if isinstance(leaf, File) or (has_hook and isinstance(leaf, PurePath)):
            return "file"
        is_binary = isinstance(leaf, bytes | bytearray) and not _is_text(leaf)
        if is_binary or _is_only_a_repr(leaf) or (has_hook and hasattr(leaf, "get_secret_value")):
            return "opaque"
    return None


def _leaves(run: Run, *, with_excluded: bool = False) -> Iterator[tuple[str, object]]:
    """Each value that is neither plain nor a container, with the name of its argument."""
    seen: set[int] = set()
    for name in run.input:
        stack = [run.arguments.get(name)]
        while stack:
            if isinstance(value := stack.pop(), _PLAIN) or id(value) in seen:
                continue
            seen.add(id(value))
            fields = getattr(type(value), "__pydantic_fields__", {})
            if with_excluded and any(field.exclude for field in fields.values()):
                yield name, object()  # It stands for the field that is not logged.
            if (parts := _parts(value)) is None:
                yield name, value
            else:
                stack += reversed(parts)


def _parts(value: object) -> list[object] | None:
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, list | tuple | Set | deque):
        return list(value)
    if (fields := getattr(type(value), "__pydantic_fields__", None)) is not None:
        extra = getattr(value, "__pydantic_extra__", None) or {}
        declared = (getattr(value, name, None) for name, f in fields.items() if not f.exclude)
        return [*declared, *extra.values()]
    if dataclasses.is_dataclass(type(value)):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]  # type: ignore[arg-type]
    return None


def _is_text(data: bytes | bytearray) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeError:
        return False


def _is_only_a_repr(value: object) -> bool:
    if isinstance(value, bytes | bytearray) or hasattr(value, "tolist"):
        return False
    sent = snapshot(value)
    return isinstance(sent, str) and (
        sent == f"<{type(value).__qualname__}>" or sent == repr(value)
    )
