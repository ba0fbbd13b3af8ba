"""Compose's entry point."""

from pathlib import Path
from pkgutil import resolve_name

from eitherway.plugin import App

_WEB = Path(__file__).with_name("_web")

app = App(
    title="Compose",
    commands=lambda: resolve_name("eitherway.apps.compose._cli:commands"),
    pages=lambda: resolve_name("eitherway.apps.compose._web.playground:router"),
    demo=lambda: resolve_name("eitherway.apps.compose._demo:JOBS"),
    templates=_WEB / "templates",
    static=_WEB / "static",
    needs=("a2ui", "jinja2", "mcp"),
)
