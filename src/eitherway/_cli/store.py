"""How commands reach the store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._cli.terminal import say
from eitherway._store import counts
from eitherway._store.db import errors
from eitherway._store.db.connection import read_store, with_store
from eitherway._store.db.sql import Sql
from eitherway._store.queries import Selection, read_records

T = TypeVar("T")


def location() -> settings.Location:
    store = settings.current().store
    if store is None:
        raise Problem("There is no log, since EITHERWAY_STORE is off. Unset it to keep one.")
    return store


def shown() -> str:
    return errors.shown(location())


def is_new() -> bool:
    """Whether nothing has been stored yet. A command that only reads must not make a file."""
    store = location()
    return isinstance(store, Path) and not store.exists()


def change(work: Callable[[Sql], T]) -> T:
    return with_store(location(), work)


def read(work: Callable[[Sql], T], if_new: Any) -> T:
    """Never migrates the store, so that the processes of an older release can go on using it."""
    return if_new if is_new() else read_store(location(), work)


@contextmanager
def records(*, newest: int | None = None, **selection: Any) -> Iterator[Iterable[dict[str, Any]]]:
    """Stream the records that fit a `Selection`, as JSON."""
    if is_new():
        yield ()
        return
    with closing(read_records(location(), Selection(**selection), newest=newest)) as found:
        yield found


def check_name(decision: str | None) -> None:
    if decision and (names := read(counts.decisions, [])) and decision not in names:
        raise Problem(f"The log has no decision named {decision!r}. {suggest(decision, names)}")


def require_records(decision: str) -> None:
    if not read(counts.decisions, []):
        raise Problem(_empty())
    check_name(decision)


def say_empty() -> None:
    say(_empty())


def _empty() -> str:
    return (
        f"No records in {shown()} to show. Call a decision, try `eitherway run`, or set "
        "EITHERWAY_HOME to your app's data folder."
    )
