"""Decisions to test with, and their records."""

from typing import Literal

import eitherway as ew
from eitherway._base import settings
from eitherway._store import database, queries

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
    with database.opened(settings.current().store) as connection:
        return list(queries.read_records(connection, queries.Selection()))


def store_mode(decision, mode):
    with database.opened(settings.current().store) as connection:
        queries.store_mode(connection, decision, mode)
