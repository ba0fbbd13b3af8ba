"""Rules' standings as calls see them: the stored ones, plus this process's unstored comparisons.

So a process acts on its own evidence at once, even with the store away or off.
"""

import logging
import threading
from collections.abc import Iterator, Sequence

from eitherway._base.notices import logger, warn
from eitherway._base.waiting import Signal
from eitherway._standing import Standing, after, first_standing, name_of
from eitherway._store import standings
from eitherway._store.sql import Sql
from eitherway._store.standings import Comparison, Rule, Scope

MAX_RULES = 1000
_MAX_UNSENT = 250_000


class FirstLoad(Signal):
    """Set once some stored state has been read. Calls wait for it no later than `until`."""

    def __init__(self, until: float) -> None:
        super().__init__()
        self.until = until


class ScopeStandings:
    """The standing of each rule in one scope."""

    def __init__(self, scope: Scope, loaded: FirstLoad, *, is_stored: bool) -> None:
        self._is_stored = is_stored
        self.scope = scope
        self.loaded = loaded
        self._standings: dict[Rule, Standing] = {}
        self._unsent: list[Comparison] = []
        self._sent: dict[int, list[Comparison]] = {}
        """By batch number, until a read of the store shows that batch."""
        self._lock = threading.Lock()  # Never held around the store, or a user's log handler.

    def get(self, rule: Rule) -> Standing:
        return self._standings.get(rule) or first_standing(rule.trust)

    def count(self, rule: Rule, agrees: bool) -> None:
        if rule not in self._standings and len(self._standings) >= MAX_RULES:
            message = f"{self.scope.decision!r} has {MAX_RULES:,} rules, so no more get a standing."
            warn((self.scope, "rules"), f"{message} Name a rule for its branch, not for its input.")
            return
        comparison = Comparison(self.scope, rule, agrees)
        with self._lock:
            if self._is_stored and len(self._unsent) < _MAX_UNSENT:
                self._unsent.append(comparison)
            changed = _apply(self._standings, comparison)
        if changed:
            self._announce(rule)

    def take_unsent(self, batch: int) -> Sequence[Comparison]:
        """Hand the writer the comparisons for a new batch."""
        with self._lock:
            taken, self._unsent = self._unsent, []
            if taken:
                self._sent[batch] = taken
        return taken

    def refresh(self, sql: Sql, writer: str) -> None:
        """Take up the stored standings, which include the evidence of other processes."""
        fresh, last_batch = standings.read_with_batch(sql, self.scope, writer)
        with self._lock:
            self._sent = {batch: sent for batch, sent in self._sent.items() if batch > last_batch}
            for comparison in self._unstored():
                _apply(fresh, comparison)
            changed = [rule for rule in fresh if fresh[rule].skips != self.get(rule).skips]
            self._standings = fresh
        if self.loaded.is_set:
            for rule in changed:
                self._announce(rule)

    def _unstored(self) -> Iterator[Comparison]:
        for sent in self._sent.values():
            yield from sent
        yield from self._unsent

    def _announce(self, rule: Rule) -> None:
        skips = self.get(rule).skips
        why = (
            "has earned the right to skip the model"
            if skips
            else "differs from the model too often"
        )
        logger.log(
            logging.INFO if skips else logging.WARNING,
            "eitherway: Rule %r of %r %s, and is now %s. `eitherway stats` has the evidence.",
            rule.name,
            self.scope.decision,
            why,
            name_of(rule.trust, skips),
        )


def _apply(known: dict[Rule, Standing], comparison: Comparison) -> bool:
    """Returns whether the comparison changed its rule's standing."""
    scope, rule, agrees = comparison
    known[rule], evidence = after(
        known.get(rule) or first_standing(rule.trust), agrees, scope.limit
    )
    return evidence is not None
