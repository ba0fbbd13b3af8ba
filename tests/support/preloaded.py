"""Imports what a server needs, once, in the process that `serving` forks each server from."""

import gc
import importlib

MODULES = [
    *("a2ui.core.basic_catalog.v0_9", "aiohttp", "alembic.command", "psycopg", "pymysql"),
    *("sqlalchemy.dialects.mysql", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite"),
    *("sqlglot", "uvicorn", "eitherway._cli", "eitherway._console.app", "eitherway._service.app"),
    *("eitherway.apps.coach._web", "eitherway.apps.compose._web.playground"),
    *("eitherway.apps.modgen._serve.app", "eitherway.apps.modgen._web.page"),
]

gc.disable()
for name in MODULES:
    importlib.import_module(name)
gc.freeze()  # Otherwise each server's collections would scan, and so copy, all of that memory.
gc.enable()
