"""What is measured, said once for OpenTelemetry and for the service's `/metrics`.

Events are counted in the process where they happen. What processes share is read from the store.
No metric holds an input or an answer.
"""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from eitherway._base import settings
from eitherway._base.notices import report_error
from eitherway._core import runtime
from eitherway._core.outcome import Outcome
from eitherway._models.exchange import Attempt
from eitherway._models.model import provider_and_name
from eitherway._reports import learner
from eitherway._reports.cost import as_served, total_cost
from eitherway._store import budgets, deployments
from eitherway._store.db.connection import read_store
from eitherway._store.db.errors import StoreError
from eitherway._store.db.sql import Sql
from eitherway._store.prices import Price

SECONDS = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metric(NamedTuple):
    name: str
    kind: Literal["counter", "histogram", "gauge"]
    unit: str
    about: str
    labels: tuple[str, ...] = ()


class Reading(NamedTuple):
    metric: Metric
    value: float
    labels: tuple[str, ...] = ()


Sink = Callable[[Reading], None]

_DECISION = ("eitherway.decision",)
_CALL = (*_DECISION, "eitherway.source", "eitherway.reason")
_MODEL = (*_DECISION, "gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.request.model")
_TOKEN, _RESULT = (*_MODEL, "gen_ai.token.type"), "eitherway.result"
_BUDGET = (*_DECISION, "eitherway.budget")

CALLS = Metric("eitherway.decisions", "counter", "{call}", "Calls of decisions", _CALL)
DURATION = Metric("eitherway.decision.duration", "histogram", "s", "Time to answer", _CALL)
REQUESTS = Metric(
    "eitherway.model.requests", "counter", "{request}", "Requests to models", (*_MODEL, _RESULT)
)
TOKENS = Metric(
    "eitherway.model.tokens", "counter", "{token}", "Tokens that models reported", _TOKEN
)
CACHED_TOKENS = Metric(
    "eitherway.model.cached_tokens", "counter", "{token}", "Input tokens in a prompt cache", _TOKEN
)
COST = Metric("eitherway.model.cost", "counter", "{USD}", "US dollars, where known", _MODEL)
AUDITS = Metric(
    "eitherway.audits",
    "counter",
    "{audit}",
    "Skipped calls that the model checked",
    (*_DECISION, "eitherway.reason", _RESULT),
)
DROPPED = Metric("eitherway.records.dropped", "counter", "{record}", "Records that were not logged")
OF_EVENTS = (CALLS, DURATION, REQUESTS, TOKENS, CACHED_TOKENS, COST, AUDITS)

BREAKER = Metric("eitherway.breaker.open", "gauge", "", "1 while a breaker is open", _DECISION)
OF_PROCESS = (DROPPED, BREAKER)

STORE_UP = Metric("eitherway.store.up", "gauge", "", "1 if the store could be read")
USD_LEFT = Metric("eitherway.budget.usd_left", "gauge", "{USD}", "US dollars left", _BUDGET)
CALLS_LEFT = Metric("eitherway.budget.calls_left", "gauge", "{request}", "Requests left", _BUDGET)
BUDGET_USED = Metric("eitherway.budget.used", "gauge", "", "The share that is spent", _BUDGET)
LIMIT = Metric("eitherway.max_disagreement", "gauge", "", "The decision's limit", _DECISION)
SKIPPING = Metric("eitherway.learner.skipping", "gauge", "", "1 while it answers calls", _DECISION)
STOPPED = Metric("eitherway.learner.stopped", "gauge", "", "1 after a drift or a fault", _DECISION)
OF_STORE = (STORE_UP, USD_LEFT, CALLS_LEFT, BUDGET_USED, LIMIT, SKIPPING, STOPPED)


def of_outcome(decision: str, outcome: Outcome[Any]) -> Iterator[Reading]:
    labels = decision, outcome.source, outcome.reason
    yield Reading(CALLS, 1, labels)
    yield Reading(DURATION, outcome.elapsed, labels)


def of_attempts(
    decision: str, attempts: Iterable[Attempt], prices: Mapping[str, Price]
) -> Iterator[Reading]:
    for attempt in attempts:
        labels = decision, "chat", *provider_and_name(attempt.model)
        yield Reading(REQUESTS, 1, (*labels, str(attempt.result)))
        if tokens := attempt.tokens:
            yield Reading(TOKENS, tokens.input, (*labels, "input"))
            yield Reading(TOKENS, tokens.output, (*labels, "output"))
            yield Reading(CACHED_TOKENS, tokens.cache_read, (*labels, "cache_read"))
            yield Reading(CACHED_TOKENS, tokens.cache_write, (*labels, "cache_write"))
        tokens = as_served(tokens, attempt.model, attempt.response_model, now := time.time())
        if (cost := total_cost([(attempt.model, tokens)], now, prices)) is not None:
            yield Reading(COST, cost, labels)


def of_process(decisions: Iterable[str]) -> Iterator[Reading]:
    """`DROPPED` is the total so far."""
    yield Reading(DROPPED, runtime.active.dropped_records)
    cut_off = runtime.active.network.decisions_cut_off()
    for decision in decisions:
        yield Reading(BREAKER, decision in cut_off, (decision,))


def of_store(decisions: Iterable[str]) -> list[Reading]:
    """It waits for the store. Every process gives the same, so take the maximum, not the sum."""
    if not (location := settings.current().store):
        return []
    try:
        return read_store(location, lambda sql: [*_stored(sql, decisions)])
    except StoreError:
        return [Reading(STORE_UP, 0)]


@contextlib.contextmanager
def contained() -> Iterator[None]:
    """A faulty sampler, processor or exporter must change no answer."""
    try:
        yield
    except Exception as error:
        report_error("Telemetry", error)


def _stored(sql: Sql, decisions: Iterable[str]) -> Iterator[Reading]:
    yield Reading(STORE_UP, 1)
    balances = budgets.balances(sql)
    for name in decisions:
        if balance := balances.get(name):
            figures = (*balance.left, min(1.0, balance.cap.share_used(balance.spent)))
            for metric, value in zip((USD_LEFT, CALLS_LEFT, BUDGET_USED), figures, strict=True):
                if value is not None:
                    yield Reading(metric, value, (name, balance.cap.name))
        if (deployed := deployments.read(sql, name)) and deployed.max_disagreement:
            yield Reading(LIMIT, deployed.max_disagreement, (name,))
        if health := learner.health(sql, name):
            yield Reading(SKIPPING, health.skips, (name,))
            yield Reading(STOPPED, health.has_stopped, (name,))
