"""The coach's entry point."""

from pathlib import Path
from pkgutil import resolve_name

from eitherway.plugin import App

_WEB = Path(__file__).with_name("_web")

app = App(
    title="Coach",
    commands=lambda: resolve_name("eitherway.apps.coach._cli:commands"),
    pages=lambda: resolve_name("eitherway.apps.coach._web:router"),
    demo=lambda: resolve_name("eitherway.apps.coach._demo:JOBS"),
    admits=lambda request: resolve_name("eitherway.apps.coach._web.links:admits")(request),
    templates=_WEB / "templates",
    static=_WEB / "static",
    needs=("alembic", "sqlalchemy"),
)
