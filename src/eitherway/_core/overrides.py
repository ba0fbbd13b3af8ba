"""Stores an override, and warns if they have become too common."""

import contextlib
import time

from eitherway._base.notices import warn
from eitherway._base.settings import Location, current
from eitherway._reports.alarms import alarms
from eitherway._reports.summary import summarise
from eitherway._store import feedback
from eitherway._store.counts import DAY, HOUR
from eitherway._store.db.connection import SERVER_TIMEOUT_SECONDS, with_store
from eitherway._store.db.errors import StoreError

_WINDOW_DAYS = 7


def store_override(store: Location, record_id: str, decision: str, value: str) -> None:
    with_store(
        store,
        lambda sql: feedback.add_override(sql, record_id, decision, value),
        SERVER_TIMEOUT_SECONDS,
    )
    since = (time.time() // DAY - _WINDOW_DAYS + 1) * DAY
    with contextlib.suppress(StoreError):  # The override is safe, and that is what was asked.
        summaries = with_store(
            store,
            lambda sql: summarise(sql, decision, since, failed_checks=False),
            SERVER_TIMEOUT_SECONDS,
        )
        for alarm in alarms(summaries, current().override_limit):
            warn((decision, alarm.rule, "overrides"), str(alarm), again_after=HOUR)
