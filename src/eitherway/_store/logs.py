"""The process's logs: one a store, kept until exit has written them."""

import math
import time

from eitherway._base.process import ExitStep, at_exit, emptied_by_fork
from eitherway._base.settings import Location
from eitherway._store.errors import StoreError
from eitherway._store.link import Link
from eitherway._store.writer import EXIT_PATIENCE_SECONDS, Log

# How long a locked store is waited for.
_PATIENCE_SECONDS = 10.0

# A child's table starts empty: the records that wait at `fork` are the parent's to write.
_logs: dict[Location, Log] = emptied_by_fork({})


def log_at(location: Location) -> Log:
    log = _logs.get(location) or _logs.setdefault(location, Log(location))
    if not log.running:
        log.start()
    return log


def flush_logs(until: float, patience: float = _PATIENCE_SECONDS) -> bool:
    written = [log.flush(until, patience) for log in list(_logs.values())]
    return all(written)


def store_override(location: Location, record_id: str, decision: str, value: str) -> None:
    """Durable when it returns. Raises `StoreError`."""
    link, until = Link(location), time.monotonic() + _PATIENCE_SECONDS
    try:
        while True:
            try:
                return link.add_override(record_id, decision, value)
            except StoreError as error:
                if not error.passing or time.monotonic() > until:
                    raise
                time.sleep(0.02)
    finally:
        link.close()


def _write_at_exit() -> None:
    flush_logs(math.inf, EXIT_PATIENCE_SECONDS)
    for log in list(_logs.values()):
        log.close()


at_exit(ExitStep.WRITE_LOG, _write_at_exit)
