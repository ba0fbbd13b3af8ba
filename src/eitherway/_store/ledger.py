"""Rules' standings as calls see them: the store's, moved on by the comparisons it has yet to get.

So a process acts on its own evidence at once, with the store away or off too.
"""

import logging
import threading
from collections.abc import Sequence

from eitherway._base.notices import logger, warn
from eitherway._base.waiting import Signal
from eitherway._standing import Standing, after, first_standing, name_of
from eitherway._store import standings
from eitherway._store.connection import Sql
from eitherway._store.standings import Comparison, Rule, Scope

MAX_RULES = 1000
_MAX_UNSTORED = 250_000


class Page:
    """The standings of one scope."""

    def __init__(self, scope: Scope, ledger: "Ledger", load_by: float) -> None:
        self.scope = scope
        self.standings: dict[Rule, Standing] = {}
        self.loaded = Signal()
        self.load_by = load_by
        self._ledger = ledger

    def skips(self, rule: Rule) -> bool:
        return (self.standings.get(rule) or first_standing(rule.trust)).skips

    def count(self, rule: Rule, agrees: bool) -> None:
        if rule in self.standings or len(self.standings) < MAX_RULES:
            self._ledger.count(Comparison(self.scope, rule, agrees))
        else:
            message = f"{self.scope.decision!r} has {MAX_RULES:,} rules, so no more get a standing."
            warn((self.scope, "rules"), f"{message} Name a rule for its branch, not for its input.")


class Ledger:
    def __init__(self, *, is_stored: bool) -> None:
        self.pages: dict[Scope, Page] = {}
        self._room = _MAX_UNSTORED if is_stored else 0
        self._unstored: list[Comparison] = []
        self._lock = threading.Lock()  # Never held around the store, or a user's log handler.

    def open(self, scope: Scope, load_by: float) -> Page:
        return self.pages.setdefault(scope, Page(scope, self, load_by))

    def count(self, comparison: Comparison) -> None:
        page = self.pages[comparison.scope]
        with self._lock:
            if len(self._unstored) < self._room:
                self._unstored.append(comparison)
            changed = _move_on(page.standings, comparison)
        if changed:
            _announce(page, comparison.rule)

    def unstored(self) -> Sequence[Comparison]:
        return self._unstored.copy()

    def unread_pages(self) -> list[Page]:
        return [page for page in list(self.pages.values()) if not page.loaded.is_set]

    def read(self, sql: Sql, *, only: Sequence[Page] | None = None, now_stored: int = 0) -> None:
        """Take up the store's standings, which include the first `now_stored` of `unstored`."""
        pages = self.pages.copy() if only is None else {page.scope: page for page in only}
        fresh = {scope: standings.read(sql, scope) for scope in pages}
        changed: list[tuple[Page, Rule]] = []
        with self._lock:
            del self._unstored[:now_stored]
            for comparison in self._unstored:
                if comparison.scope in fresh:
                    _move_on(fresh[comparison.scope], comparison)
            for scope, page in pages.items():
                changed += [
                    (page, rule)
                    for rule, standing in fresh[scope].items()
                    if page.loaded.is_set and standing.skips != page.skips(rule)
                ]
                page.standings = fresh[scope]
        for page, rule in changed:
            _announce(page, rule)


def _move_on(known: dict[Rule, Standing], comparison: Comparison) -> bool:
    scope, rule, agrees = comparison
    standing = known.get(rule) or first_standing(rule.trust)
    known[rule], evidence = after(standing, agrees, scope.limit)
    return evidence is not None


def _announce(page: Page, rule: Rule) -> None:
    skips = page.skips(rule)
    logger.log(
        logging.INFO if skips else logging.WARNING,
        "eitherway: Rule %r of %r %s, and is now %s. `eitherway stats` has the evidence.",
        rule.name,
        page.scope.decision,
        "has earned the right to skip the model" if skips else "differs from the model too often",
        name_of(rule.trust, skips),
    )
