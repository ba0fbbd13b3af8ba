"""Finds the installed apps. They are known only by their entry points."""

from collections.abc import Callable, Iterator
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import NamedTuple, TypeVar

from eitherway.plugin import App

T = TypeVar("T")


class Unusable(NamedTuple):
    why: str
    lacks_extra: bool


def load(
    part: Callable[[App], Callable[[], T] | None], wanted: str | None = None
) -> Iterator[tuple[str, tuple[App, T] | Unusable]]:
    """The wanted app, or with no such app each one, if it has this part.

    One that is broken must not cost the others.
    """
    installed = sorted(entry_points(group="eitherway.apps"), key=lambda entry: entry.name)
    for entry in [entry for entry in installed if entry.name == wanted] or installed:
        try:
            app = entry.load()
            if not isinstance(app, App):
                raise TypeError(f"{entry.value} is not an eitherway.plugin.App")
            for module in (module for module in app.needs if not find_spec(module)):
                raise ModuleNotFoundError(f"No module named {module!r}")
            if make := part(app):
                yield entry.name, (app, make())
        except Exception as error:
            yield entry.name, _explained(entry, error)


def _explained(entry: EntryPoint, error: Exception) -> Unusable:
    extras = entry.dist.metadata.get_all("Provides-Extra", []) if entry.dist else []
    if entry.dist and entry.name in extras and isinstance(error, ModuleNotFoundError):
        install = f"pip install '{entry.dist.name}[{entry.name}]'"
        return Unusable(f"The app {entry.name!r} needs an extra: {install}", lacks_extra=True)
    return Unusable(f"The app {entry.name!r} is left out: {error!r}", lacks_extra=False)
