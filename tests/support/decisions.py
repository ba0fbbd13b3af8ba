"""Decisions to test with, and their records."""

import contextlib
import time
from typing import Literal
from unittest import mock

import eitherway as ew
from eitherway._base import settings
from eitherway._core import run
from eitherway._reports.summary import summarise
from eitherway._store import controls, queries
from eitherway._store.db.connection import with_store

Queue = Literal["billing", "technical", "other"]


def router(**options):
    """Final for "legal", sure for "refund", and otherwise unsure."""
    if "llm" not in options:
        options.setdefault("prompt", "Route this support ticket.")

    @ew.decision(**options)
    def route(text: str) -> ew.Ruling[Queue]:
        if "legal" in text:
            return ew.final("other", rule="legal")
        if "refund" in text:
            return ew.sure("billing", rule="refund", score=0.9)
        return ew.unsure("other", rule="no-keyword", context={"hits": 0})

    return route


def deciding(annotation, fallback=None, **options):
    """A decision of no arguments, for any type of answer."""

    def rule():
        return fallback

    rule.__annotations__["return"] = annotation
    return ew.decision(**{"prompt": "Decide.", **options})(rule)


def records():
    """Everything logged so far, as `export` gives it."""
    assert ew.flush()
    return list(queries.read_records(settings.current().store, queries.Selection()))


def on_store(work):
    return with_store(settings.current().store, work)


def store_mode(decision, mode):
    on_store(lambda sql: controls.set_mode(sql, decision, mode))


def summaries(**options):
    assert ew.flush()
    return on_store(lambda sql: summarise(sql, **options))


@contextlib.contextmanager
def days_ago(days):
    """Calls made inside are logged as that old."""

    def then():
        return time.time_ns() - int(days * 86400e9)

    with mock.patch.object(run, "time_ns", then):
        yield
