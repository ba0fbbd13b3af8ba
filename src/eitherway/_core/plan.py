"""A decision with all its settings resolved, which is all that a call needs to know."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from eitherway._base.waiting import Waiter
from eitherway._core.ask.budget import Allowance
from eitherway._core.ask.cache import Cache
from eitherway._core.define.definition import Definition
from eitherway._core.outcome import Outcome
from eitherway._core.policy import Policy, Route, choose_route
from eitherway._core.runtime import Runtime
from eitherway._learning.learner import Learner
from eitherway._models.client import Client
from eitherway._store.controls import Tags
from eitherway._store.live.standings_cache import FirstLoad, ScopeStandings
from eitherway._store.live.state import StoredState
from eitherway._store.live.writer import LogWriter
from eitherway._store.record import Origin

R = TypeVar("R")
"""The `Run` that follows the plan. It is a parameter, since `run` imports this module."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan(Generic[R]):
    definition: Definition
    origin: Origin
    runtime: Runtime
    state: StoredState
    policy: Policy
    choose_route: Callable[..., Route] = choose_route
    answerer: Callable[[R, Waiter], Awaitable[Any]]
    """Gets the model's accepted answer: from a prompt, an `llm=` hook or a test's fake."""
    clients: tuple[Client, ...]
    """In the order to try them."""
    model_name: str | None
    """Their name in the log. None for a hook, which is credited only with what it uses."""
    cache: Cache | None
    allowance: Allowance | None
    thinking: int | None
    parallel: bool
    """Whether the request starts before the rule runs."""
    standings: ScopeStandings | None
    """None unless the decision's rules can earn and lose the right to skip the model."""
    is_evidence: bool = True
    """Whether comparisons count towards the standings."""
    learner_of: Callable[[str, Sequence[str] | None], Learner] | None
    """Gives the learner of a partition and a list of choices."""
    is_patient: bool
    """Whether a call waits its turn for a guess, as a batch's rows do."""
    is_paused: Callable[[Tags], bool]
    """Whether a call has been paused since, which keeps its queued requests from being sent."""
    is_stopped: Callable[[Tags], bool]
    """The same for background work, which also ends if its mode has become `rule`."""
    may_quote: bool
    """False if a message from a hook, a model or a server could quote what must not be logged."""
    log: LogWriter | None
    sinks: tuple[Callable[[R, Outcome[Any]], None], ...]
    """Each receives every finished call, after the log has."""
    loading: tuple[FirstLoad, ...]
    """Stored state that has not been read yet. While there is any, the plan is built afresh."""
    is_provisional: bool
    """Whether it was built before the stored mode and pauses were known."""
