"""A decision with all its settings resolved, which is all that a call needs to know."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eitherway._base.vocabulary import Mode, ModeSetBy, Trust
from eitherway._base.waiting import Waiter
from eitherway._core.ask.budget import Allowance
from eitherway._core.ask.cache import Cache
from eitherway._core.define.definition import Definition
from eitherway._core.outcome import Outcome
from eitherway._core.policy import Route
from eitherway._core.runtime import Runtime
from eitherway._models.client import Client
from eitherway._statistics.standing import Standing
from eitherway._store.controls import Tags
from eitherway._store.deployments import Deployment
from eitherway._store.live.standings_cache import FirstLoad, ScopeStandings
from eitherway._store.live.state import StoredState
from eitherway._store.live.writer import LogWriter

if TYPE_CHECKING:
    from eitherway._core.run import Run
    from eitherway._learning.learner import Learner

Answerer = Callable[["Run", Waiter], Awaitable[Any]]
"""Gets the model's accepted answer: from a prompt, from an `llm=` hook, or from a test's fake."""

Policy = Callable[[Trust, bool, Standing | None, float], Route]
"""`policy.choose_route`, with the plan's own arguments filled in."""

Sink = Callable[["Run", Outcome[Any]], None]
"""Receives each finished call."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    definition: Definition
    deployment: Deployment
    runtime: Runtime
    state: StoredState
    mode: Mode
    mode_set_by: ModeSetBy | None
    deadline: float
    policy: Policy
    answerer: Answerer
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
    is_evidence: bool
    """Whether comparisons count towards the standings. In a trial they do not."""
    learner: "Learner | None"
    learner_audit: float
    """The share of the learner's answers that the model checks."""
    is_paused: Callable[[Tags], bool]
    """Whether a call has been paused since, which keeps its queued requests from being sent."""
    is_stopped: Callable[[Tags], bool]
    """The same for background work, which also ends if its mode has become `rule`."""
    may_quote: bool
    """False if a message from a hook, a model or a server could quote what must not be logged."""
    log: LogWriter | None
    sinks: tuple[Sink, ...]
    loading: tuple[FirstLoad, ...]
    """Stored state that has not been read yet. While there is any, the plan is built afresh."""
    is_provisional: bool
    """Whether it was built before the stored mode and pauses were known."""
