"""One process's view of the budgets: the store's totals, plus what it has yet to tell the store.

Each request claims its share in the store before it is sent, so processes cannot overspend between
them. While the store is away or slow, claims are judged here, against a tenth of the cap, and
stored later.
"""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

from eitherway._base.settings import Location
from eitherway._base.threads import new_lock
from eitherway._base.waiting import Waiter
from eitherway._store import budgets
from eitherway._store.budgets import Amount, Claim, Period
from eitherway._store.db.connection import Connection
from eitherway._store.db.errors import StoreError
from eitherway._store.live.state import StoredState
from eitherway._store.live.thread import Worker
from eitherway._store.prices import read_prices

_TIMEOUT_SECONDS = 1.0
_REFRESH_SECONDS = 1.0


@dataclass(slots=True, eq=False)
class _Pending:
    claim: Claim
    is_granted: bool | None = None


@dataclass(slots=True)
class _Account:
    stored: Amount = field(default_factory=Amount)
    unstored: Amount = field(default_factory=Amount)
    pending: list[_Pending] = field(default_factory=list)
    is_due: bool = False
    """Whether the next round must visit the store for it."""
    refreshed_at: float = 0.0

    @property
    def spent(self) -> Amount:
        return self.stored.plus(self.unstored)

    def add(self, amount: Amount) -> None:
        self.unstored, self.is_due = self.unstored.plus(amount), True


class Ledger:
    def __init__(self, location: Location | None, state: StoredState) -> None:
        self._state = state
        self.worker = Worker("budget", location, self._sync, _TIMEOUT_SECONDS) if location else None
        self._accounts: defaultdict[Period, _Account] = defaultdict(_Account)
        self._lock = new_lock()

    def spent(self, period: Period) -> Amount:
        """Return the total as last seen, without waiting for the store."""
        with self._lock:
            return self._accounts[period].spent

    def refresh(self, period: Period) -> None:
        """Look at the store again soon: another process may have spent less than it reserved."""
        if monotonic() > self._accounts[period].refreshed_at + _REFRESH_SECONDS:
            self.charge(period, Amount())

    def charge(self, period: Period, amount: Amount) -> None:
        with self._lock:
            self._accounts[period].add(amount)
        if self.worker:
            self.worker.request_round()

    async def claim(self, period: Period, claim: Claim, waiter: Waiter, deadline: float) -> bool:
        """Charge the claim if it fits, and return whether it did."""
        pending = _Pending(claim)
        if self.worker and not self.worker.is_stalled:
            with self._lock:
                self._accounts[period].pending.append(pending)
                self._accounts[period].is_due = True
            try:
                ended = await self.worker.wait_for_round(waiter, deadline)
                # A slow store's verdict is worth more of the deadline than a refusal is.
                if not (ended.is_set or claim.fits_unread(self._accounts[period].unstored)):
                    await waiter.wait(ended, min(deadline, self.worker.stalls_at))
            except BaseException:  # The caller has gone, and sends nothing.
                if self._decide_here(period, pending):
                    self.charge(period, -claim.amount)
                raise
        return self._decide_here(period, pending)

    def flush(self, until: float) -> bool:
        """Wait until the store has all that was charged so far, and return whether it does."""
        accounts = list(self._accounts.values())
        if not self.worker or not any(a.is_due or a.unstored != Amount() for a in accounts):
            return True
        return self.worker.request_round().wait(until) and not self.worker.is_stalled

    def _decide_here(self, period: Period, pending: _Pending) -> bool:
        """Return the store's verdict on a claim if it came in time, or else judge it here."""
        with self._lock:
            if pending.is_granted is not None:
                return pending.is_granted
            claim, account = pending.claim, self._accounts[period]
            may_spend = not self.worker or claim.fits_unread(account.unstored)
            pending.is_granted = may_spend and claim.fits(account.spent)
            if pending.is_granted:
                account.add(claim.amount)
        if self.worker:
            self.worker.request_round()
        return pending.is_granted

    def _sync(self, connection: Connection) -> None:
        for period, account in list(self._accounts.items()):
            if account.is_due:
                self._sync_account(connection, period, account)

    def _sync_account(self, connection: Connection, period: Period, account: _Account) -> None:
        with self._lock:
            waiting = [one for one in account.pending if one.is_granted is None]
            amount, account.pending, account.is_due = account.unstored, [], False
            account.refreshed_at = monotonic()
        claims = [one.claim for one in waiting]
        try:
            total, verdicts = connection.run(
                partial(budgets.charge, period=period, amount=amount, claims=claims)
            )
        except BaseException:
            account.is_due = True
            raise
        if total.usd < account.stored.plus(amount).usd:
            # Perhaps a price was corrected. The room that this makes must not go at the old one.
            with contextlib.suppress(StoreError):
                self._state.prices = connection.run(read_prices)
        with self._lock:
            account.stored, account.unstored = total, account.unstored.plus(-amount)
            for one, is_granted in zip(waiting, verdicts, strict=True):
                if one.is_granted is None:
                    one.is_granted = is_granted
                elif is_granted:  # Too late: its caller has decided, and charged it if it was sent.
                    account.add(-one.claim.amount)
