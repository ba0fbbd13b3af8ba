"""Modgen's entry point."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from eitherway.plugin import App

if TYPE_CHECKING:
    from fastapi import APIRouter
    from typer import Typer

_WEB = Path(__file__).with_name("_web")


def _commands() -> "Typer":
    from eitherway.apps.modgen._commands import commands

    return commands


def _pages() -> "APIRouter":
    from eitherway.apps.modgen._web.page import router

    return router


def _demo() -> dict[str, Callable[[], str]]:
    from eitherway.apps.modgen._demo import jobs

    return jobs()


app = App(
    title="Module",
    commands=_commands,
    pages=_pages,
    demo=_demo,
    templates=_WEB / "templates",
    static=_WEB / "static",
    needs=("pymysql", "ruff", "starlette_admin"),
)
