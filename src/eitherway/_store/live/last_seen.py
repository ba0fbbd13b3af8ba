"""This host's copy of the stored controls and prices, for a process that finds the store away."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from eitherway._base import settings
from eitherway._base.notices import warn
from eitherway._base.private import owner_only
from eitherway._base.settings import Location
from eitherway._store import controls
from eitherway._store.controls import Controls, Rollout
from eitherway._store.db.connection import with_store
from eitherway._store.db.home import make_folder
from eitherway._store.db.sql import Sql
from eitherway._store.prices import Price, read_prices

T = TypeVar("T")


class Seen(NamedTuple):
    controls: dict[str, Controls]
    prices: dict[str, Price]


def read(sql: Sql) -> Seen:
    return Seen(controls.read(sql), read_prices(sql))


def change_controls(location: Location, change: Callable[[Sql], T]) -> T:
    """Change the stored controls, and this host's copy too: no process may be running to see it."""

    def change_and_copy(sql: Sql) -> T:
        result = change(sql)
        save(location, read(sql))
        return result

    return with_store(location, change_and_copy)


def load(location: Location) -> Seen:
    """Read this host's copy. The result is empty if there is no copy."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        stored, prices = json.loads(_file(location).read_bytes())
        return Seen(
            {
                decision: Controls(mode, rollout and Rollout(*rollout), tuple(pauses))
                for decision, (mode, rollout, pauses) in stored.items()
            },
            {model: Price(*price) for model, price in prices.items()},
        )
    return Seen({}, {})


def save(location: Location, seen: Seen) -> None:
    """Write the copy if it is out of date. A store with no controls or prices needs no file."""
    if seen == load(location):
        return
    file = _file(location)
    partial = file.with_suffix(f".{os.getpid()}")
    try:
        make_folder(file.parent)
        with open(partial, "w", opener=owner_only) as text:
            json.dump(seen, text)
        partial.replace(file)
    except OSError as error:
        warn(
            (location, "last seen"),
            f"{file} cannot be written: {error.strerror}. A process that starts while the store is "
            "away will not know of its pauses. Set EITHERWAY_HOME to a writable folder.",
        )


def _file(location: Location) -> Path:
    address = re.sub(r"//[^/]*@", "//", str(location))  # It is the same store with a new password.
    digest = hashlib.sha256(address.encode(errors="replace")).hexdigest()[:12]
    return settings.current().home / f"{settings.DEFAULT_FILE}-controls-{digest}.json"
