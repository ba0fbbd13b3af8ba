"""Reports to OpenTelemetry, once the app itself has imported the SDK. It never fails a call."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

from eitherway._base.notices import report_error

SDK = "opentelemetry.sdk"


def reporter() -> Any:
    """The module `otel`, or None while telemetry is off."""
    return _load() if SDK in sys.modules else None


@cache
def _load() -> Any:
    try:
        return import_module("eitherway._core.runtime.otel")
    except Exception as error:
        report_error("Setting up telemetry", error)
        return None
