"""Wraps the official A2UI library. Importing it takes over a second, so corpus matches skip it."""

import warnings
from functools import cache
from typing import Any

from eitherway.apps.compose._a2ui.surface import Invalid, Json

_MAX_ERROR_CHARS = 300


def process(messages: list[Json], *, strict: bool) -> Any:
    """Returns the official model of the one surface in these messages. Raises `Invalid`."""
    from a2ui.core import STRICT_VALIDATION, MessageProcessor
    from a2ui.core.processing import MessageProcessorOptions

    graph_options = ("allow_orphan_components", "allow_dangling_references", "allow_missing_root")
    schema_only = STRICT_VALIDATION.model_copy(update=dict.fromkeys(graph_options, True))
    config = STRICT_VALIDATION if strict else schema_only
    options = MessageProcessorOptions(validation_config=config)
    processor = MessageProcessor([_catalog(messages[0]["version"] == "v1.0")], options=options)
    try:
        processor.process_messages(messages)
    except Exception as error:  # Malformed input also raises undocumented exception types.
        details = [f"{d.path}: {d.message}" for d in getattr(error, "details", None) or ()]
        raise Invalid(*map(_truncate, details or [str(error)])) from None
    return processor.model.get_surface(messages[0]["createSurface"]["surfaceId"])


def check_remote_call(message: Json) -> None:
    """Checks the schema of one of 1.0's function messages, which need no surface."""
    from a2ui.core.schema.v1_0 import AgentToRendererMessageListWrapper
    from pydantic import ValidationError

    try:
        AgentToRendererMessageListWrapper.model_validate({"messages": [message]})
    except ValidationError:
        raise Invalid(f"A function message is malformed: {_truncate(str(message))}") from None


def evaluate_call(call: Json, surface: Any, scope: str) -> Any:
    """Returns the value of an A2UI function call, or None if the call fails."""
    from a2ui.core.resolution.data_context import DataContext

    try:
        with warnings.catch_warnings(action="ignore"):
            return DataContext(surface, scope or "/").resolve_dynamic_value(call)
    except Exception:
        return None


@cache
def _catalog(is_v1: bool) -> Any:
    from a2ui.core.basic_catalog import v0_9, v1_0

    return v1_0.BasicCatalog() if is_v1 else v0_9.BasicCatalog()


def _truncate(error: str) -> str:
    half = _MAX_ERROR_CHARS // 2
    return error if len(error) <= _MAX_ERROR_CHARS else f"{error[:half]} … {error[-half:]}"
