"""Loads the OpenTelemetry reporter, once the app itself has imported the SDK."""

import sys
from functools import cache
from importlib import import_module
from typing import Any


def reporter() -> Any:
    """The module `otel`, or None while telemetry is off."""
    return _load() if "opentelemetry.sdk" in sys.modules else None


@cache
def _load() -> Any:
    return import_module("eitherway._core.otel")
