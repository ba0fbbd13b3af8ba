"""Modgen's entry point."""

from pathlib import Path
from pkgutil import resolve_name

from eitherway.plugin import App

_WEB = Path(__file__).with_name("_web")

app = App(
    title="Module",
    commands=lambda: resolve_name("eitherway.apps.modgen._commands:commands"),
    pages=lambda: resolve_name("eitherway.apps.modgen._web.page:router"),
    demo=lambda: resolve_name("eitherway.apps.modgen._demo:JOBS"),
    templates=_WEB / "templates",
    static=_WEB / "static",
    needs=("fast_sugiyama", "pydbml", "pymysql", "ruff", "starlette_admin"),
)
