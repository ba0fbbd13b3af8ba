"""Builds a decision's plan, and builds it again when anything that went into it has changed."""

import operator
import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from eitherway._base import settings
from eitherway._base.notices import report_error, warn
from eitherway._base.settings import Settings
from eitherway._base.vocabulary import Mode, ModeSetBy
from eitherway._base.waiting import Waiter
from eitherway._core import fakes, runtime
from eitherway._core.ask import answerers
from eitherway._core.ask.batch_retry import Patience
from eitherway._core.ask.budget import Allowance
from eitherway._core.ask.cache import Cache
from eitherway._core.define.definition import Definition
from eitherway._core.plan import Answerer, Plan, Policy, Sink
from eitherway._core.policy import choose_route
from eitherway._core.run import Run
from eitherway._models.client import Client
from eitherway._models.model import ModelLike, as_list, model_names
from eitherway._store import controls, learners
from eitherway._store.budgets import Cap
from eitherway._store.controls import Controls, Tags
from eitherway._store.counts import DAY
from eitherway._store.deployments import Deployment
from eitherway._store.live.writer import LogWriter
from eitherway._store.record import stored_name
from eitherway._store.standings import Scope

if TYPE_CHECKING:
    from eitherway._learning.learner import Learner

# The share of its deadline that a process's first call may spend waiting for stored state.
_LOAD_SHARE = 0.25

learning_planners: "weakref.WeakValueDictionary[int, Planner]" = weakref.WeakValueDictionary()
"""The planners of the decisions that have `learn=`, so that `flush` can load their fits.

Not a `WeakSet`, which cannot be copied while another thread adds to it.
"""


class Overrides(NamedTuple):
    """What `using` has changed, and for the rows of a batch, how they wait out an outage."""

    mode: Mode | None = None
    models: tuple[ModelLike, ...] | None = None
    deadline: float | None = None
    patience: Patience | None = None


class _Plans:
    """The plans under some controls: a call's tags may put it in a roll-out, or under a pause."""

    def __init__(self, stored: Controls, build: Callable[[Tags], Plan]) -> None:
        self.untagged = build(None)
        self.depend_on_tags = bool(stored.rollout or stored.pauses)
        self._stored, self._build = stored, build
        self._by_group: dict[tuple[bool, bool], Plan] = {}

    def for_tags(self, tags: Tags) -> Plan:
        group = self._stored.is_in_rollout(tags), self._stored.is_paused(tags)
        return self._by_group.get(group) or self._by_group.setdefault(group, self._build(tags))


class Planner:
    def __init__(self, definition: Definition, overrides: Overrides) -> None:
        self.definition = definition
        self.overrides = overrides
        self._cached: tuple[object, _Plans] | None = None
        if definition.options.learn:
            learning_planners[id(self)] = self

    def plan(self, tags: Tags) -> Plan:
        now, active, switches = settings.current(), runtime.active, fakes.switches
        inputs = (now, active, active.controls_changes, switches)
        cached = self._cached
        if cached is None or cached[0] != inputs or cached[1].untagged.loading:
            try:
                store = active.open_store(now.store)
            except Exception as error:  # The call still gets its answer, with no log.
                report_error("Opening the store", error)
                return self._plans(now, active, active.open_store(None), switches).untagged
            cached = self._cached = (inputs, self._plans(now, active, store, switches))
        plans = cached[1]
        return plans.for_tags(tags) if tags and plans.depend_on_tags else plans.untagged

    async def plan_once_loaded(self, tags: Tags, started: float, waiter: Waiter) -> Plan:
        """Wait briefly for the stored state, so that even a first call obeys it."""
        plan = self.plan(tags)
        for _ in range(2):  # Standings can be read only after their stored basis.
            for load in plan.loading:
                await waiter.wait(load, min(load.until, started + plan.deadline * _LOAD_SHARE))
            plan = self.plan(tags)
        return plan

    def start_learner(self, until: float) -> None:
        """Start a learner that has had no call yet. It may first need its stored basis."""
        if not (plan := self.plan(None)).learner:
            for load in plan.loading:
                load.wait(min(load.until, until))
            self.plan(None)

    def mode(self, now: Settings, stored: Controls, tags: Tags) -> Mode:
        forced = now.mode or self.overrides.mode
        return forced or stored.mode_for(tags) or self.definition.options.mode

    def models(self, now: Settings) -> tuple[ModelLike, ...]:
        given = self.overrides.models or self.definition.options.models or now.model
        return as_list(given) if given else ()

    def model_name(self, now: Settings, switches: fakes.Switches) -> str | None:
        if fake := switches.model_for(self.definition.name):
            return fake.name
        return model_names(self.models(now)) or None

    def _controls(self, store: runtime.Store) -> Controls:
        return store.state.controls.get(self.definition.name, controls.NONE)

    def _plans(
        self, now: Settings, active: runtime.Runtime, store: runtime.Store, switches: fakes.Switches
    ) -> _Plans:
        # Taken before the controls are: in the other order, a load could end unseen between them.
        is_loaded = store.state.loaded.is_set
        stored = self._controls(store)
        return _Plans(stored, partial(self._build, now, active, store, switches, is_loaded, stored))

    def _build(
        self,
        now: Settings,
        active: runtime.Runtime,
        store: runtime.Store,
        switches: fakes.Switches,
        is_loaded: bool,
        stored: Controls,
        tags: Tags,
    ) -> Plan:
        definition, options = self.definition, self.definition.options
        forced = now.mode or self.overrides.mode
        loading = [] if is_loaded or forced == "rule" else [store.state.loaded]
        mode = self.mode(now, stored, tags)
        is_paused = stored.is_paused(tags) or now.trial == "estimate"
        if now.trial and mode == "shadow":  # A trial judges only what is served.
            mode = "rule"

        name = self.model_name(now, switches)
        clients = tuple(Client(model, active.network) for model in self.models(now))
        answerer: Answerer = answerers.from_hook if options.llm else answerers.from_prompt
        has_model = bool(clients or options.llm) and not now.offline
        if fake := switches.model_for(definition.name):
            answerer, clients, has_model = fake.answer, (), fake.name is not None
        elif self.overrides.patience:
            answerer = partial(self.overrides.patience.answer, answerer)
        if is_provisional := bool(loading):
            answerer = partial(answerers.once_state_is_read, answerer)
        forbidden = switches.forbid_models and not fake

        audit = 0.0 if forbidden or now.trial else options.audit
        policy: Policy = partial(choose_route, mode, has_model, is_paused, audit)
        if forbidden:
            policy = fakes.forbidding_models(policy, definition.name)

        keeps_evidence = forced != "rule"
        if definition.spellings.are_several:
            found = store.state.basis_of(definition.spellings)
            if keeps_evidence and not found.loaded.is_set:
                loading.append(found.loaded)
            if basis := found.basis:
                definition = replace(definition, basis=basis)
            else:
                keeps_evidence = False

        standings = None
        if options.max_disagreement and has_model and keeps_evidence:
            limit = options.max_disagreement
            scope = Scope(definition.name, definition.basis, stored_name(name or ""), limit)
            standings = store.state.standings_of(scope)
            if forced in (None, "auto") and not standings.loaded.is_set:
                loading.append(standings.loaded)

        log = None if now.trial else store.writer
        sinks: list[Sink] = [_log_sink(log)] if log else []
        learner = None
        if options.learn and keeps_evidence and not now.offline:
            logged_name = name if fake or not options.llm else None  # A hook's may be any.
            learner = _learner(definition, store, now, name, logged_name)
            sinks.append(_learner_sink(learner, is_quiet=bool(fake or forbidden)))
        can_audit = options.learn == "model" and has_model and not is_paused
        will_ask = has_model and mode in ("llm", "hybrid") and not (is_paused or options.cache)

        def is_stopped(tags: Tags) -> bool:
            latest = self._controls(store)
            return latest.is_paused(tags) or self.mode(settings.current(), latest, tags) == "rule"

        return Plan(
            definition=definition,
            deployment=_deployment(definition, now),
            runtime=active,
            state=store.state,
            mode=mode,
            mode_set_by=self._mode_set_by(now, stored, tags),
            deadline=self.overrides.deadline or options.deadline,
            policy=policy,
            answerer=answerer,
            clients=clients,
            model_name=None if options.llm and not fake else name,
            cache=_cache(definition, active, store, now),
            allowance=_allowance(definition, active, store),
            thinking=options.thinking if now.thinking else None,
            parallel=options.parallel and will_ask and not (fake or forbidden or is_provisional),
            standings=standings,
            is_evidence=not now.trial,
            learner=learner,
            learner_audit=audit if can_audit else 0.0,
            is_paused=lambda tags: self._controls(store).is_paused(tags),
            is_stopped=is_stopped,
            may_quote=_may_quote(definition),
            log=log,
            sinks=(*sinks, *switches.sinks_for(definition.name)),
            loading=tuple(loading),
            is_provisional=is_provisional,
        )

    def _mode_set_by(self, now: Settings, stored: Controls, tags: Tags) -> ModeSetBy | None:
        if now.mode or self.overrides.mode:
            return "settings" if now.mode else "using"
        if stored.rollout:
            return "inside_rollout" if stored.is_in_rollout(tags) else "outside_rollout"
        return None


def _may_quote(definition: Definition) -> bool:
    """Only a hook that is given the call can see an excluded argument, or `self`."""
    options = definition.options
    has_hook = options.llm or options.accept or callable(options.prompt)
    return not (options.redact or (definition.parameters.hidden and has_hook))


def _deployment(definition: Definition, now: Settings) -> Deployment:
    options = definition.options
    models = options.models or now.model
    return Deployment(
        definition.name,
        definition.basis,
        stored_name(model_names(as_list(models))) if models else "",
        options.max_disagreement or 0.0,
        options.compare is operator.eq,
        definition.value_schema,
    )


def _cache(
    definition: Definition, active: runtime.Runtime, store: runtime.Store, now: Settings
) -> Cache | None:
    options = definition.options
    if not options.cache or now.trial:
        return None
    seconds = min(options.cache, now.retention_days * DAY)  # No reply outlives its record.
    is_stored = bool(store.writer) and not options.redact
    scope = (definition.name, options.version)
    return Cache(store.replies, active.flights, seconds, is_stored, scope)


def _allowance(
    definition: Definition, active: runtime.Runtime, store: runtime.Store
) -> Allowance | None:
    name, budget = definition.name, definition.options.budget
    if not budget:
        return None
    cap = Cap(name, budget.name or name, budget.per, budget.usd, budget.calls)
    return Allowance(cap, store.ledger, store.state, active.estimates[name])


def _learner(
    definition: Definition,
    store: runtime.Store,
    now: Settings,
    model: str | None,
    logged_model: str | None,
) -> "Learner | None":
    teacher, limit = definition.options.learn, definition.options.max_disagreement
    if not (store.learners and teacher and limit):
        return None
    question = definition.basis.partition("-")[0]
    encoder = now.encoder
    scope = learners.Scope(
        definition.name, teacher, question, stored_name(model or ""), limit, encoder
    )
    only = stored_name(logged_model) if logged_model and teacher == "model" else None
    return store.learners.get(scope, definition, only)


def _learner_sink(learner: "Learner | None", *, is_quiet: bool) -> Sink:
    def note_call(run: Run, outcome: object) -> None:
        if learner:
            learner.note_call(run.plan.deadline)
        elif not is_quiet:
            name = run.plan.definition.name
            warn(
                (name, "learn"),
                f"{name!r} cannot learn, since it learns from the log, which is off.",
            )

    return note_call


def _log_sink(writer: LogWriter) -> Sink:
    return lambda run, outcome: writer.add(run.record)
