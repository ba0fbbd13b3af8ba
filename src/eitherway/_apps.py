"""Finds and loads the installed apps through their entry points."""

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
    """Load each app's `part`, such as its commands, or only the `wanted` app's if it is installed.

    A broken app is yielded as `Unusable`, so that the others still load.
    """
    installed = sorted(entry_points(group="eitherway.apps"), key=lambda entry: entry.name)
    for entry in [entry for entry in installed if entry.name == wanted] or installed:
        try:
            app = entry.load()
            if not isinstance(app, App):
                raise TypeError(f"{entry.value} is not an eitherway.plugin.App")
            if module := next((name for name in app.needs if not find_spec(name)), None):
                raise ModuleNotFoundError(f"No module named {module!r}")
            if factory := part(app):
                yield entry.name, (app, factory())
        except Exception as error:
            yield entry.name, _unusable(entry, error)


def _unusable(entry: EntryPoint, error: Exception) -> Unusable:
    extras = entry.dist.metadata.get_all("Provides-Extra", []) if entry.dist else []
    if entry.dist and entry.name in extras and isinstance(error, ModuleNotFoundError):
        install = f"pip install '{entry.dist.name}[{entry.name}]'"
        return Unusable(f"The app {entry.name!r} needs an extra: {install}", lacks_extra=True)
    if isinstance(error, ModuleNotFoundError) and error.name in ("sqlalchemy", "alembic"):
        install = "pip install 'eitherway[app-tables]'"
        return Unusable(f"The app {entry.name!r} needs an extra: {install}", lacks_extra=False)
    return Unusable(f"The app {entry.name!r} is left out: {error!r}", lacks_extra=False)
