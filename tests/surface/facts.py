"""How a parameter is written in a snapshot."""

import inspect
from pathlib import PurePath

REQUIRED = " (required)"
NO_DEFAULT = inspect.Parameter.empty


def parameter(name, default):
    if default is NO_DEFAULT:
        return name + REQUIRED
    if isinstance(default, float) and default.is_integer():
        default = int(default)
    if isinstance(default, PurePath):
        default = str(default)
    if default is None or isinstance(default, str | int | float | tuple):
        return f"{name} = {default!r}"
    if inspect.isbuiltin(default):
        return f"{name} = {default.__name__}"
    return f"{name} = ..."  # A sentinel, whose class is private.
