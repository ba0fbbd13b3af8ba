"""The process's logs: one a store, kept until exit has written them."""

import math

from eitherway._base.process import ExitStep, at_exit, emptied_by_fork
from eitherway._base.settings import Location
from eitherway._store.connection import PATIENCE_SECONDS
from eitherway._store.ledger import Ledger, Page
from eitherway._store.standings import Scope
from eitherway._store.writer import EXIT_PATIENCE_SECONDS, Log

# A child's table starts empty: the records that wait at `fork` are the parent's to write.
_logs: dict[Location, Log] = emptied_by_fork({})
_unstored_pages: dict[Scope, Page] = emptied_by_fork({})


def log_at(location: Location) -> Log:
    log = _logs.get(location) or _logs.setdefault(location, Log(location))
    if not log.running:
        log.start()
    return log


def page_of(scope: Scope, log: Log | None) -> Page:
    """With no log, evidence lasts as long as the process."""
    if log:
        return log.page(scope)
    return _unstored_pages.get(scope) or _unstored_pages.setdefault(
        scope, Ledger(is_stored=False).open(scope, load_by=0.0)
    )


def flush_logs(until: float, patience: float = PATIENCE_SECONDS) -> bool:
    written = [log.flush(until, patience) for log in list(_logs.values())]
    return all(written)


def _write_at_exit() -> None:
    flush_logs(math.inf, EXIT_PATIENCE_SECONDS)
    for log in list(_logs.values()):
        log.close()


at_exit(ExitStep.WRITE_LOG, _write_at_exit)
