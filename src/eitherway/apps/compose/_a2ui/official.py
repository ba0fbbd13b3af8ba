"""The official library. It takes over a second to import, so a match never comes here."""

import warnings
from functools import cache
from typing import Any

from eitherway.apps.compose._a2ui.surface import Json

_LONGEST_ERROR = 300


class Refused(Exception):
    """Its arguments are the official validator's errors."""


def processed(messages: list[Json], *, strictly: bool) -> Any:
    """The official model of the one surface that these messages make. Raises `Refused`."""
    from a2ui.core import STRICT_VALIDATION, MessageProcessor
    from a2ui.core.processing import MessageProcessorOptions

    any_graph = ("allow_orphan_components", "allow_dangling_references", "allow_missing_root")
    schema_only = STRICT_VALIDATION.model_copy(update=dict.fromkeys(any_graph, True))
    options = MessageProcessorOptions(
        validation_config=STRICT_VALIDATION if strictly else schema_only
    )
    processor = MessageProcessor([_catalog()], options=options)
    try:
        processor.process_messages(messages)
    except Exception as error:  # Malformed input can fail it in ways that it did not mean.
        details = [f"{d.path}: {d.message}" for d in getattr(error, "details", None) or ()]
        raise Refused(*map(_shortened, details or [str(error)])) from None
    return processor.model.get_surface(messages[0]["createSurface"]["surfaceId"])


def evaluated(call: Json, surface: Any, scope: str) -> Any:
    """The value of a function call, or None if it has none."""
    from a2ui.core.resolution.data_context import DataContext

    try:
        with warnings.catch_warnings(action="ignore"):
            return DataContext(surface, scope or "/").resolve_dynamic_value(call)
    except Exception:
        return None


@cache
def _catalog() -> Any:
    from a2ui.core.basic_catalog.v0_9 import BasicCatalog

    return BasicCatalog()


def _shortened(error: str) -> str:
    half = _LONGEST_ERROR // 2
    return error if len(error) <= _LONGEST_ERROR else f"{error[:half]} … {error[-half:]}"
