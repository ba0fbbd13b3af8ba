"""The apps' commands."""

from collections.abc import Callable

import typer

from eitherway import _apps
from eitherway._base.problem import Problem

_PANEL = "Apps"


def add_apps(root: typer.Typer, wanted: str | None) -> None:
    """Add only the `wanted` app, since loading is slow, or every app if none has that name."""
    for name, loaded in _apps.load(lambda app: app.commands, wanted):
        if isinstance(loaded, _apps.Unusable):
            root.command(
                name,
                help="Cannot be used yet. Run it to see why.",
                add_help_option=False,
                context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
                rich_help_panel=_PANEL,
            )(_refusal(loaded.why))
        else:
            root.add_typer(loaded[1], name=name, rich_help_panel=_PANEL)


def _refusal(why: str) -> Callable[[], None]:
    def refuse() -> None:
        raise Problem(why)

    return refuse
