"""Stores an override, and warns if they have become too common."""

import contextlib
import time
from functools import partial

from eitherway._base.notices import warn
from eitherway._base.settings import Location, current
from eitherway._reports.summary import alarms, summarise
from eitherway._store import feedback
from eitherway._store.counts import DAY, HOUR
from eitherway._store.db.connection import SERVER_TIMEOUT_SECONDS, with_store
from eitherway._store.db.errors import StoreError

_WINDOW_DAYS = 7


def store_override(store: Location, record_id: str, decision: str, value: str) -> None:
    run = partial(with_store, store, timeout=SERVER_TIMEOUT_SECONDS)
    run(lambda sql: feedback.add_override(sql, record_id, decision, value))
    since = (time.time() // DAY - _WINDOW_DAYS + 1) * DAY
    with contextlib.suppress(StoreError):  # The override is stored, and only a warning is lost.
        for summary in run(lambda sql: summarise(sql, decision, since, failed_checks=False)):
            for rule, alarm in alarms(summary, current().override_limit).items():
                warn((decision, rule, "overrides"), alarm, again_after=HOUR)
