"""`budget=`: a cap on what a decision spends, and the meter that holds a call to it."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from eitherway._base.notices import warn
from eitherway._base.vocabulary import suggest
from eitherway._base.waiting import ASYNCIO, Waiter
from eitherway._models.exchange import Attempt, Failure, Request, Tokens
from eitherway._reports.cost import as_served, cost_of_tokens
from eitherway._store.budgets import UNREAD_SHARE, Amount, Balance, Cap, Claim, Per, Period
from eitherway._store.live.ledger import Ledger
from eitherway._store.live.state import StoredState

_MAX_NAME_LENGTH = 200
# Until a model has replied once, its requests in flight may together risk this share of what is
# left, if each were to use this many tokens.
_UNTRIED_SHARE, _UNTRIED_OUTPUT_TOKENS = 0.1, 4096
_POLL_SECONDS = 0.01


@dataclass(frozen=True, slots=True, kw_only=True)
class Budget:
    """A cap that all processes share through the store. Past it, calls are `over_budget`.

    Args:
        usd: US dollars. Every model must have a price.
        calls: Requests to models, with retries and repairs.
        per: The UTC `hour`, `day` or `month`.
        name: Decisions that give the same one share the budget. By default, the decision's.
    """

    usd: float | None = None
    calls: int | None = None
    per: Per = "day"
    name: str | None = None

    def __post_init__(self) -> None:
        usd, calls, name, periods = self.usd, self.calls, self.name, get_args(Per)
        if usd is None and calls is None:
            raise TypeError("Give a Budget usd=, calls= or both, as in Budget(usd=50, per='day').")
        if usd is not None and not (type(usd) in (int, float) and 0 <= usd < math.inf):
            raise ValueError(f"usd must be a number of dollars from 0, such as 50, not {usd!r}.")
        if calls is not None and not (type(calls) is int and 0 <= calls < 2**63):
            raise ValueError(f"calls must be a whole number from 0, not {calls!r}.")
        if self.per not in periods:
            raise ValueError(f"per cannot be {self.per!r}. {suggest(self.per, periods)}")
        is_line = isinstance(name, str) and name.isprintable() and name.strip()
        if name is not None and not (is_line and len(name) <= _MAX_NAME_LENGTH):
            raise ValueError(
                f"name must be a line of up to {_MAX_NAME_LENGTH} characters, not {name!r}."
            )


@dataclass(slots=True)
class Estimate:
    """The tokens that a decision's next request to a model will use, going by its last."""

    tokens_a_character: float = 0.25
    output_tokens: int = 50
    is_tried: bool = False
    in_flight: set[object] = field(default_factory=set)
    """Kept only until the model has been tried."""

    def tokens(self, characters: int) -> Tokens:
        return Tokens(round(characters * self.tokens_a_character), self.output_tokens)


class Allowance(NamedTuple):
    """One decision's budget, with what is needed to keep to it."""

    cap: Cap
    ledger: Ledger
    state: StoredState
    estimates: dict[str, Estimate]
    """By model."""


class Meter:
    """Reserves each request's estimated cost before it is sent, and corrects that afterwards."""

    def __init__(self, allowance: Allowance, deadline: float, *, is_optional: bool) -> None:
        self._cap, self._ledger, self._state, self._estimates = allowance
        self._deadline, self._is_optional = deadline, is_optional
        self._prepaid: list[Period] = []
        """Holds the call that was reserved for a hook, until its first request takes that up."""

    def check(self, model: str) -> None:
        self._require_price(model)
        self._require_room(Amount(calls=0 if self._prepaid else 1), self._is_free(model))

    async def admit(self, model: str, request: Request) -> Callable[[Attempt | None], None]:
        estimate, ticket = self._estimates.setdefault(model, Estimate()), object()
        characters = len(request.system) + sum(len(m["content"]) for m in request.messages)
        while self._is_too_risky(model, estimate, characters):
            await asyncio.sleep(_POLL_SECONDS)
        if not estimate.is_tried:
            estimate.in_flight.add(ticket)
        expected = estimate.tokens(characters)
        try:
            amount = Amount(self._cost(model, expected), self._calls_to_charge())
            period = await self._claim(amount, self._is_free(model), ASYNCIO)
        except BaseException:
            estimate.in_flight.discard(ticket)
            raise

        def settle(attempt: Attempt | None) -> None:
            reserved = self._cost(model, expected)  # A new price has rescaled the reservation.
            if attempt is None:
                estimate.in_flight.discard(ticket)
                self._charge(period, -Amount(reserved, calls=1))
                return
            # With no count, the estimate stays charged: a request that timed out may be billed.
            if (tokens := attempt.tokens) is not None:
                cost = self._cost(model, tokens, attempt.response_model)
                self._charge(period, Amount(cost - reserved))
            if tokens and any(tokens):
                estimate.tokens_a_character = tokens.input / characters
                estimate.output_tokens = tokens.output
            estimate.is_tried |= attempt.result == "answered"
            estimate.in_flight.discard(ticket)

        return settle

    async def admit_hook(self, models: Iterable[str], waiter: Waiter) -> None:
        """Reserve one call for an `llm=` hook, since it may have a client of its own.

        Args:
            models: Those that it may use. If one is free, it runs when the dollars are spent too.
        """
        for model in list(self._estimates):
            self._require_price(model)
        self._require_room(Amount(calls=1), is_free := any(map(self._is_free, models)))
        self._prepaid.append(await self._claim(Amount(calls=1), is_free, waiter))

    def count_reported(self, model: str | None, tokens: Tokens | None) -> None:
        """Charge a request that a hook made with its own client."""
        if model:
            self._estimates.setdefault(model, Estimate())  # So the next call requires its price.
        if not (model and tokens):
            self._warn_of_unreported()
        usd = self._cost(model, tokens) if model and tokens else 0.0
        self._charge(self._cap.period(), Amount(usd, self._calls_to_charge()))

    def end_hook(self, *, used_own_client: bool) -> None:
        """Give back the hook's call if it is unused, unless the hook made a request of its own."""
        if self._prepaid and not used_own_client:
            self._charge(self._prepaid.pop(), Amount(calls=-1))
        elif self._prepaid:
            self._warn_of_unreported()

    def _calls_to_charge(self) -> int:
        is_prepaid, self._prepaid = bool(self._prepaid), []
        return 0 if is_prepaid else 1

    def _is_too_risky(self, model: str, estimate: Estimate, characters: int) -> bool:
        if self._cap.usd is None or estimate.is_tried or not estimate.in_flight:
            return False
        worst = self._cost(model, Tokens(characters, _UNTRIED_OUTPUT_TOKENS))
        left = self._cap.usd - self._ledger.spent(self._cap.period()).usd
        return left > 0 and worst * (len(estimate.in_flight) + 1) > left * _UNTRIED_SHARE

    def _cost(self, model: str, tokens: Tokens, served: str | None = None) -> float:
        if self._cap.usd is None or not any(tokens):
            return 0.0
        billed = as_served(tokens, model, served, now := time.time()) or tokens
        return cost_of_tokens(billed, model, now, self._state.prices) or 0.0

    def _rate(self, model: str) -> float | None:
        """None if it has no price. The embedded model needs none."""
        rate = cost_of_tokens(Tokens(1, 1), model, time.time(), self._state.prices)
        return 0.0 if rate is None and model.startswith("local:") else rate

    def _is_free(self, model: str) -> bool:
        return self._cap.usd is not None and self._rate(model) == 0

    def _require_price(self, model: str) -> None:
        if self._cap.usd is not None and self._rate(model) is None:
            raise Failure(
                "misconfigured",
                f"The budget {self._cap.name!r} is in dollars, and {model} has no price. Set one "
                f"with `eitherway price {model} --input USD --output USD`.",
                replied=False,
            )

    def _require_room(self, amount: Amount, is_free: bool) -> None:
        period, claim = self._cap.period(), Claim(self._cap, amount, self._is_optional, is_free)
        if not claim.fits(self._ledger.spent(period)):
            self._ledger.refresh(period)
            raise self._refusal(period, claim)

    async def _claim(self, amount: Amount, is_free: bool, waiter: Waiter) -> Period:
        period, claim = self._cap.period(), Claim(self._cap, amount, self._is_optional, is_free)
        if not await self._ledger.claim(period, claim, waiter, self._deadline):
            raise self._refusal(period, claim)
        self._warn_if_low(period)
        return period

    def _charge(self, period: Period, amount: Amount) -> None:
        if amount != Amount():
            self._ledger.charge(period, amount)
            self._warn_if_low(period)

    def _refusal(self, period: Period, claim: Claim) -> Failure:
        self._warn_if_low(period)
        balance = Balance(self._cap, self._ledger.spent(period))
        detail = (
            f"{balance} The rest is kept for served calls." if self._is_optional else str(balance)
        )
        if claim.fits(balance.spent):
            detail = (
                f"The store does not say what is left of the budget {self._cap.name!r}. Until it "
                f"does, a process spends at most {UNREAD_SHARE:.0%} of the cap."
            )
            warn((period, "unread"), detail, again_after=60)
        return Failure("over_budget", detail, replied=False)

    def _warn_if_low(self, period: Period) -> None:
        balance = Balance(self._cap, self._ledger.spent(period))
        if warning := balance.warning:
            warn((period, balance.is_spent), warning)

    def _warn_of_unreported(self) -> None:
        if self._cap.usd is not None:
            warn(
                (self._cap.decision, "unreported"),
                f"The llm hook of {self._cap.decision!r} did not report its model and tokens, so "
                "its dollar budget cannot count them. Use call.report.",
            )
