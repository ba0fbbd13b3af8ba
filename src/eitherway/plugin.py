"""What an app needs from its host: commands, pages, storage, stored modes and file readers.

Name an `App` under the entry point group `eitherway.apps`. The entry point's name is the app's:

    [project.entry-points."eitherway.apps"]
    notes = "notes.plugin:app"
"""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from eitherway._base import access, settings
from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import Mode, checked_mode
from eitherway._base.wording import printable
from eitherway._core import runtime
from eitherway._core.decision import BaseDecision, definition_of, mode_of, model_name_of
from eitherway._files.csv_writing import csv_writer
from eitherway._files.dates import DateColumn
from eitherway._files.numbers import NumberColumn
from eitherway._files.table import Table
from eitherway._files.text import open_text
from eitherway._store import controls, queries, removal, replies
from eitherway._store.db.connection import read_store, with_store
from eitherway._store.db.home import make_subfolder

if TYPE_CHECKING:
    from fastapi import APIRouter, FastAPI, Request
    from fastapi.responses import HTMLResponse
    from sqlalchemy import Connection
    from typer import Typer

__all__ = [
    "App",
    "Database",
    "DateColumn",
    "Mode",
    "NumberColumn",
    "Problem",
    "Table",
    "csv_writer",
    "data_folder",
    "forget",
    "is_guest",
    "mode_in_force",
    "model_in_force",
    "open_text",
    "render",
    "say",
    "say_json",
    "serve",
    "store_mode",
    "stored_mode",
]

_FLUSH_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class App:
    """An app's commands, under `eitherway NAME`, and its pages, under `/apps/NAME/`.

    Args:
        title: Its name in the console's navigation.
        commands: Returns its commands. A function, as is `pages`, so that each is imported only
            where it is needed.
        pages: Returns its routes, which get all of the console's protections.
        demo: Returns its jobs for `eitherway demo`, by title. Each makes a decision on a small
            input, and returns the result in a line.
        templates: A folder of Jinja templates, which `render` finds as `NAME/FILE`.
        static: A folder served at `/apps/NAME/static/`. Scripts must come from it, not inline.
        admits: Says whether a request with no token may have one of its pages or a static file,
            such as by a link of the app's own. It runs on a thread.
        needs: Modules that it imports late. Without one, the app counts as not installed.
    """

    title: str
    commands: Callable[[], "Typer"] | None = None
    pages: Callable[[], "APIRouter"] | None = None
    demo: Callable[[], Mapping[str, Callable[[], str]]] | None = None
    templates: Path | None = None
    static: Path | None = None
    admits: Callable[["Request"], bool] | None = None
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Database:
    """An app's own tables, beside the log and its view `eitherway_log`. Errors raise `OSError`.

    Needs the extra `eitherway[app-tables]`, and raises `Problem` on first use without it.

    Args:
        name: The app's name. Its revision is kept in the table `NAME_version`.
        migrations: A folder of Alembic revisions, each in a file named for it, such as
            `0001_notes.py`. They are applied on first use, by one process at a time.
    """

    name: str
    migrations: Path

    def reading(self) -> AbstractContextManager["Connection"]:
        """Open a SQLAlchemy connection, for queries."""
        return self._connect(will_write=False)

    def writing(self) -> AbstractContextManager["Connection"]:
        """Open a transaction, which commits unless the block raises.

        The app's other writers wait for it. On SQLite so does the log, so call no decision inside.
        """
        return self._connect(will_write=True)

    def _connect(self, *, will_write: bool) -> AbstractContextManager["Connection"]:
        if fix := missing("app-tables", f"The database of the app {self.name!r}"):
            raise Problem(fix)
        from eitherway._store.db.app_tables import connect

        return connect(settings.current().app_store, self.name, self.migrations, will_write)


def data_folder(name: str) -> Path:
    """The app's own private folder inside `EITHERWAY_HOME`, made if it is not there."""
    return make_subfolder(name)


def stored_mode(decision: BaseDecision[..., Any]) -> Mode | None:
    """The mode that `store_mode`, the console or `eitherway mode` has stored, if any."""
    return _controls_of(decision).mode


def store_mode(decision: BaseDecision[..., Any], mode: Mode | None) -> None:
    """Store a decision's mode for every process. None hands the choice back to the decorator."""
    name, chosen = definition_of(decision).name, mode and checked_mode(mode)
    with_store(settings.current().app_store, lambda sql: controls.set_mode(sql, name, chosen))


def mode_in_force(decision: BaseDecision[..., Any]) -> Mode:
    """The mode from `EITHERWAY_MODE`, else `using(mode=)`, else the store, else the decorator.

    It is read from the store. A call itself sees a change a second or two later, and none with
    the log off, so pass this to `using` where the two must agree. For a roll-out to apply, give
    the decision its tags first.
    """
    return mode_of(decision, _controls_of(decision))


def _controls_of(decision: BaseDecision[..., Any]) -> controls.Controls:
    stored = read_store(settings.current().app_store, controls.read)
    return stored.get(definition_of(decision).name, controls.NONE)


def model_in_force(decision: BaseDecision[..., Any]) -> str | None:
    """The model that a call would ask, by its name in the log; a list has commas. Or None."""
    return model_name_of(decision)


def forget(decision: BaseDecision[..., Any], /, **tags: object) -> None:
    """Remove a decision's records that have all these tags, as `eitherway forget` does."""
    if not tags:
        raise TypeError("Give a tag, such as user_id=42.")
    name, wanted = definition_of(decision).name, {key: str(value) for key, value in tags.items()}
    store = settings.current().app_store
    runtime.active.write_log(monotonic() + _FLUSH_SECONDS)
    ids = read_store(store, lambda sql: [*queries.tagged_ids(sql, wanted, name)])
    for start in range(0, len(ids), removal.BATCH):
        with_store(store, partial(removal.remove, ids=ids[start : start + removal.BATCH]))
    with_store(store, replies.clear_memories)


def is_guest(request: "Request") -> bool:
    """Whether the app's `admits` let this request in, and not the console's token."""
    return bool(getattr(request.state, "is_guest", False))


def serve(
    make_site: Callable[[], "FastAPI"],
    name: str,
    *,
    host: str,
    port: int,
    token: str | None,
    token_variable: str,
    as_json: bool = False,
) -> None:
    """Run a site of the app's own until Ctrl-C, with the console's sign-in and protections.

    The paths `/login`, `/logout` and `/static` are taken. A header that the site sets is kept.

    Args:
        name: Starts the line that gives its address: "The notebook".
        token: Needed to sign in. Any `host` but loopback must have one.
        token_variable: The environment variable that gives the token, for that refusal.
    """
    from eitherway._console import serving

    access.require_token(host, token, token_variable, "others can reach it")
    serving.protect(site := make_site(), token, {})
    serving.run(site, name, host, port, as_json=as_json)


def say(*lines: str) -> None:
    """Print lines with any control character spelt out, so that no text can drive the terminal."""
    for line in lines:
        print(printable(line))


def say_json(data: object) -> None:
    """Print a command's `--json` output. The command must print nothing else to stdout."""
    print(json.dumps(data, indent=2))


def render(request: "Request", template: str, /, **context: Any) -> "HTMLResponse":
    """Render a page, with every value escaped.

    A template gets the console's frame by extending `base.html`, and filling in its blocks
    `title`, `content` and, for stylesheets and scripts, `head`.
    """
    page: HTMLResponse = request.app.state.templates.TemplateResponse(request, template, context)
    return page
