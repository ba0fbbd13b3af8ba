"""How commands reach the store."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from eitherway._base import settings
from eitherway._cli.terminal import Problem

if TYPE_CHECKING:
    from sqlalchemy import Connection


def location() -> settings.Location:
    store = settings.current().store
    if store is None:
        raise Problem("There is no log, since EITHERWAY_STORE is off. Unset it to keep one.")
    return store


def is_new() -> bool:
    """Whether nothing has been stored yet. A command that only reads must not make a store."""
    store = location()
    return isinstance(store, Path) and not store.exists()


@contextlib.contextmanager
def connected() -> Iterator["Connection"]:
    from eitherway._store.database import opened  # SQLAlchemy would slow `--help` and `run`.

    with opened(location()) as connection:
        yield connection
