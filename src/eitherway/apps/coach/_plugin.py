"""The coach's entry point."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from eitherway.plugin import App

if TYPE_CHECKING:
    from fastapi import APIRouter
    from typer import Typer

_WEB = Path(__file__).with_name("_web")


def _commands() -> "Typer":
    from eitherway.apps.coach._cli.commands import commands

    return commands


def _pages() -> "APIRouter":
    from eitherway.apps.coach._web.pages import router

    return router


def _demo() -> dict[str, Callable[[], str]]:
    from eitherway.apps.coach._demo import jobs

    return jobs()


app = App(
    title="Coach",
    commands=_commands,
    pages=_pages,
    demo=_demo,
    templates=_WEB / "templates",
    static=_WEB / "static",
)
