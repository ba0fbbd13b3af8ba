"""Rules' standings as calls see them: the stored ones, plus this process's unstored comparisons.

So a process acts on its own evidence at once, even with the store away or off.

The order in which comparisons are counted must not depend on their results. A model that takes
longer to disagree would otherwise show its agreements first, and promote a bad rule. So a process
counts its own in the order that they started, and sends each to the store only at its call's
deadline, which puts those of all processes in that order too.
"""

import logging
from collections import deque
from dataclasses import dataclass
from itertools import takewhile
from time import monotonic

from eitherway._base.notices import log, warn
from eitherway._base.threads import Signal, new_lock
from eitherway._statistics.standing import Standing, first_standing, name_of, update_standing
from eitherway._store.standings import Comparison, Rule, Scope

MAX_RULES = 1000
_MAX_UNSTORED = 250_000
_MAX_HOLD_SECONDS = 30.0
# A synchronous hook can outlast its deadline. This long after it, the others stop waiting.
_OVERDUE_SECONDS = 5.0


class FirstLoad(Signal):
    """Set once some stored state has been read. Calls wait for it no later than `until`."""

    def __init__(self, until: float) -> None:
        super().__init__()
        self.until = until


@dataclass(slots=True)
class Turn:
    """A comparison's place in the order, taken before its result is known."""

    rule: Rule
    deadline: float
    send_at: float
    settled: bool = False
    agrees: bool | None = None


class ScopeStandings:
    """The standing of each rule in one scope."""

    def __init__(self, scope: Scope, loaded: FirstLoad, *, is_stored: bool) -> None:
        self.scope = scope
        self.loaded = loaded
        self._is_stored = is_stored
        self._standings: dict[Rule, Standing] = {}
        self._in_flight: dict[Rule, deque[Turn]] = {}
        self._unstored: list[Turn] = []
        """The comparisons that are counted here, and not yet seen in the store."""
        self._batches: dict[int, int] = {}
        """How many unstored comparisons the writer has taken, for each batch."""
        self._lock = new_lock()  # Never held around the store, or a user's log handler.

    def get(self, rule: Rule) -> Standing:
        return self._standings.get(rule) or first_standing(rule.trust)

    def reserve(self, rule: Rule, deadline: float) -> Turn | None:
        # Unsure rules have a standing in each partition, and must leave room for the sure ones.
        room = MAX_RULES if rule.trust == "unsure" else 2 * MAX_RULES
        if rule not in self._standings and len(self._standings) >= room:
            message = f"{self.scope.decision!r} has {MAX_RULES:,} rules, so no more get a standing."
            warn((self.scope, "rules"), f"{message} Name a rule for its branch, not for its input.")
            return None
        turn = Turn(rule, deadline, min(deadline, monotonic() + _MAX_HOLD_SECONDS))
        with self._lock:
            self._in_flight.setdefault(rule, deque()).append(turn)
        return turn

    def settle(self, turn: Turn, agrees: bool | None) -> None:
        """Count the comparison once all that started before it have ended. None is no result."""
        rule, overdue = turn.rule, monotonic() - _OVERDUE_SECONDS
        with self._lock:
            turn.settled, turn.agrees = True, agrees
            skipped, turns = self.get(rule).skips, self._in_flight.pop(rule, deque())
            while turns and (turns[0].settled or turns[0].deadline < overdue):
                if (first := turns.popleft()).agrees is not None:
                    self._apply(self._standings, first)
                    if self._is_stored and len(self._unstored) < _MAX_UNSTORED:
                        self._unstored.append(first)
            if turns:
                self._in_flight[rule] = turns
            changed = self.get(rule).skips != skipped
        if changed:
            self._announce(rule)

    def stop_waiting_for_audits(self) -> None:
        """At exit, count the audits that wait behind one that was cut off.

        A rule that asks forgoes such comparisons: without the slow ones they could promote it.
        """
        with self._lock:
            turns = [
                t for rule, turns in self._in_flight.items() if self.get(rule).skips for t in turns
            ]
        for turn in turns:
            if not turn.settled:
                self.settle(turn, None)

    def take_due(self, batch: int) -> list[Comparison]:
        """Hand the writer the comparisons for a new batch."""
        now = monotonic()
        with self._lock:
            unsent = self._unstored[sum(self._batches.values()) :]
            due = list(takewhile(lambda turn: turn.send_at <= now, unsent))
            if due:
                self._batches[batch] = len(due)
        return [Comparison(self.scope, turn.rule, bool(turn.agrees)) for turn in due]

    def make_due(self) -> None:
        for turn in self._unstored.copy():
            turn.send_at = 0.0

    def has_unsent(self) -> bool:
        with self._lock:
            return len(self._unstored) > sum(self._batches.values())

    def refresh(self, stored: dict[Rule, Standing], last_batch: int) -> None:
        """Take up the store's standings, which hold our batches up to `last_batch`."""
        with self._lock:
            for batch in [batch for batch in self._batches if batch <= last_batch]:
                del self._unstored[: self._batches.pop(batch)]
            earlier = self._unstored.copy()
        for turn in earlier:  # Outside the lock, since there may be many.
            self._apply(stored, turn)
        with self._lock:
            for turn in self._unstored[len(earlier) :]:
                self._apply(stored, turn)
            changed = [rule for rule in stored if stored[rule].skips != self.get(rule).skips]
            self._standings = stored
        if self.loaded.is_set:
            for rule in changed:
                self._announce(rule)

    def _apply(self, standings: dict[Rule, Standing], turn: Turn) -> None:
        standing = standings.get(turn.rule) or first_standing(turn.rule.trust)
        standings[turn.rule], _ = update_standing(standing, bool(turn.agrees), self.scope.limit)

    def _announce(self, rule: Rule) -> None:
        skips = self.get(rule).skips
        why = (
            "has earned the right to skip the model"
            if skips
            else "differs from the model too often"
        )
        message = (
            f"Rule {rule.name!r} of {self.scope.decision!r} {why}, and is now "
            f"{name_of(rule.trust, skips)}. `eitherway stats` has the evidence."
        )
        log(message, logging.INFO if skips else logging.WARNING)
