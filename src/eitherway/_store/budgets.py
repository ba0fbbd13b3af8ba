"""What has been spent of each budget, by all processes together."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from eitherway._base.wording import counted, dollars
from eitherway._store.db.sql import Sql

Per = Literal["hour", "day", "month"]

OPTIONAL_SHARE = 0.8
"""Optional requests stop at this share of a cap, and the first warning comes."""
UNREAD_SHARE = 0.1
"""The share of a cap that one process may spend while the store cannot be read."""

_SHOWN_FOR_SECONDS = 86400
_ADD = (
    "(name, per, start) DO UPDATE SET usd = eitherway_spending.usd + excluded.usd, "
    "calls = eitherway_spending.calls + excluded.calls"
)


class Amount(NamedTuple):
    usd: float = 0.0
    calls: int = 0

    def plus(self, other: "Amount") -> "Amount":
        # Rounded, or ten tenths of a cent would be just under a cent.
        return Amount(round(self.usd + other.usd, 12), self.calls + other.calls)

    def __neg__(self) -> "Amount":
        return Amount(-self.usd, -self.calls)


class Period(NamedTuple):
    """One hour, day or month of one budget."""

    name: str
    per: Per
    start: int

    @property
    def end(self) -> datetime:
        longest = {"hour": 1, "day": 24, "month": 31 * 24}[self.per]
        return _start_of(self.per, self.start + timedelta(hours=longest).total_seconds())


class Cap(NamedTuple):
    """One decision's budget."""

    decision: str
    name: str
    per: Per
    usd: float | None
    calls: int | None

    def period(self) -> Period:
        return Period(self.name, self.per, int(_start_of(self.per, time.time()).timestamp()))

    def share_used(self, spent: Amount) -> float:
        """Return the share that is used of the dollars or the calls, whichever is higher."""
        limits = ((spent.usd, self.usd), (spent.calls, self.calls))
        shares = (used / limit if limit else 1.0 for used, limit in limits if limit is not None)
        return max(shares, default=0.0)


class Claim(NamedTuple):
    """An amount that a request asks to reserve from a budget."""

    cap: Cap
    amount: Amount
    is_optional: bool
    """True of a shadow call, and of an audit that cannot stop a rule or a learner."""
    is_free: bool = False
    """Whether its model costs nothing, so that only a cap on calls can stop it."""

    @property
    def limit(self) -> Cap:
        return self.cap._replace(usd=None) if self.is_free else self.cap

    def fits(self, spent: Amount) -> bool:
        cap, after = self.limit, spent.plus(self.amount)
        if self.is_optional:
            return cap.share_used(after) <= OPTIONAL_SHARE
        # The request that crosses a dollar cap is sent, since its cost is only an estimate.
        has_dollars = cap.usd is None or spent.usd < cap.usd
        return has_dollars and (cap.calls is None or after.calls <= cap.calls)

    def fits_unread(self, unstored: Amount) -> bool:
        """Whether a process that has spent this much on its own may also spend the amount."""
        after = unstored.plus(self.amount)
        # A first request is sent whatever its estimate, which no reply has corrected yet.
        return (
            self.limit.share_used(after if unstored.usd else after._replace(usd=0)) <= UNREAD_SHARE
        )


class Balance(NamedTuple):
    cap: Cap
    spent: Amount

    @property
    def left(self) -> tuple[float | None, int | None]:
        """Dollars and calls. None where there is no such cap."""
        cap, spent = self
        return (
            None if cap.usd is None else max(0.0, cap.usd - spent.usd),
            None if cap.calls is None else max(0, cap.calls - spent.calls),
        )

    @property
    def in_words(self) -> str:
        """Such as "$12.50 of $50.00 left, until 2026-02-01 00:00 UTC"."""
        cap, (usd, calls) = self.cap, self.left
        left = [] if usd is None else [f"{dollars(usd)} of {dollars(cap.usd)}"]
        left += [] if cap.calls is None else [f"{calls:,} of {counted(cap.calls, 'request')}"]
        return f"{' and '.join(left)} left, until {cap.period().end:%Y-%m-%d %H:%M} UTC"

    def __str__(self) -> str:
        return f"The budget {self.cap.name!r} has {self.in_words}."

    @property
    def is_spent(self) -> bool:
        return self.cap.share_used(self.spent) >= 1

    @property
    def warning(self) -> str | None:
        if self.is_spent:
            return f"{self} It is spent, so no paid model answers or audits: answers are unchecked."
        if self.cap.share_used(self.spent) >= OPTIONAL_SHARE:
            return f"{self} With {OPTIONAL_SHARE:.0%} used, shadow calls stop."
        return None


def charge(
    sql: Sql, period: Period, amount: Amount, claims: Sequence[Claim]
) -> tuple[Amount, list[bool]]:
    """Add what is already spent, then each claim that fits. Returns the total, and which did."""
    with sql.transaction():
        _add(sql, period, amount)  # This locks the row until the commit.
        total, granted, verdicts = _total(sql, period), Amount(), []
        for claim in claims:
            verdicts.append(claim.fits(total.plus(granted)))
            granted = granted.plus(claim.amount) if verdicts[-1] else granted
        if any(verdicts):
            _add(sql, period, granted)
        caps = {claim.cap.decision: (*claim.cap, time.time()) for claim in claims}
        sql.upsert("eitherway_budgets", (*Cap._fields, "used_at"), sorted(caps.values()))
    return total.plus(granted), verdicts


def balances(sql: Sql) -> dict[str, Balance]:
    """Return each decision's balance. An unused budget stays for its period, or for a day."""
    found = {}
    for *fields, used_at in sql.read(
        f"SELECT {', '.join(Cap._fields)}, used_at FROM eitherway_budgets"
    ):
        period = (cap := Cap(*fields)).period()
        if used_at >= min(period.start, time.time() - _SHOWN_FOR_SECONDS):
            found[cap.decision] = Balance(cap, _total(sql, period))
    return found


def rescale(sql: Sql, period: Period, factor: float, added: float) -> None:
    """Multiply the dollars that have been spent, and then add to them."""
    query = (
        "UPDATE eitherway_spending SET usd = usd * ? + ? WHERE name = ? AND per = ? AND start = ?"
    )
    sql.run(query, factor, added, *period)


def is_spent(sql: Sql, decision: str) -> bool:
    return (balance := balances(sql).get(decision)) is not None and balance.is_spent


def _add(sql: Sql, period: Period, amount: Amount) -> None:
    sql.insert("eitherway_spending", Period._fields + Amount._fields, [period + amount], _ADD)


def _total(sql: Sql, period: Period) -> Amount:
    query = "SELECT usd, calls FROM eitherway_spending WHERE name = ? AND per = ? AND start = ?"
    return Amount().plus(Amount(*next(iter(sql.read(query, *period)), ())))


def _start_of(per: Per, seconds: float) -> datetime:
    hour = datetime.fromtimestamp(seconds, UTC).replace(minute=0, second=0, microsecond=0)
    return hour if per == "hour" else hour.replace(hour=0, day=1 if per == "month" else hour.day)
