"""Builds a decision's plan, and builds it again when anything that went into it has changed."""

import operator
import weakref
from collections.abc import Callable, Sequence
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
from eitherway._core.ask.batch_retry import BatchRetry
from eitherway._core.ask.budget import Allowance
from eitherway._core.ask.cache import Cache
from eitherway._core.define.definition import Definition
from eitherway._core.plan import Plan
from eitherway._core.policy import Policy
from eitherway._core.run import Answerer, Run
from eitherway._learning.learner import Learner, short_digest
from eitherway._models.client import Client
from eitherway._models.model import ModelLike, as_list, model_names
from eitherway._store import controls, learners
from eitherway._store.budgets import Cap
from eitherway._store.controls import Controls, Tags
from eitherway._store.counts import DAY
from eitherway._store.deployments import Deployment, Fingerprint
from eitherway._store.record import Origin, stored_name
from eitherway._store.standings import Scope

if TYPE_CHECKING:
    from eitherway._learning.trainer import Trainer

Switches = tuple[fakes.Switch, ...]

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
    retry: BatchRetry | None = None


class _Plans:
    """The plans under some controls: a call's tags may put it in a roll-out, or under a pause."""

    def __init__(self, stored: Controls, build: Callable[[Tags], Plan[Run]]) -> None:
        self.untagged = build(None)
        self.inputs: object = None
        """All that went into these plans. When it changes, they are built again."""
        self.depend_on_tags = bool(stored.rollout or stored.pauses)
        self._stored, self._build = stored, build
        self._by_group: dict[tuple[bool, bool], Plan[Run]] = {}

    def for_tags(self, tags: Tags) -> Plan[Run]:
        group = self._stored.is_in_rollout(tags), self._stored.is_paused(tags)
        return self._by_group.get(group) or self._by_group.setdefault(group, self._build(tags))


class Planner:
    def __init__(self, definition: Definition, overrides: Overrides) -> None:
        self.definition = definition
        self.overrides = overrides
        self._plans_now: _Plans | None = None
        self._in_modes: dict[Mode, Planner] = {}
        if definition.options.learn:
            learning_planners[id(self)] = self

    def plan(self, tags: Tags) -> Plan[Run]:
        now, active, switches = settings.current(), runtime.active, fakes.switches
        plans, inputs = self._plans_now, (now, active, active.controls_changes, switches)
        if plans is None or plans.inputs != inputs or plans.untagged.loading:
            try:
                store = active.open_store(now.store)
            except Exception as error:  # The call still gets its answer, with no log.
                report_error("Opening the store", error)
                return self._plans(now, active, active.open_store(None), switches).untagged
            plans = self._plans(now, active, store, switches)
            plans.inputs, self._plans_now = inputs, plans
        return plans.for_tags(tags) if tags and plans.depend_on_tags else plans.untagged

    async def plan_once_loaded(
        self, tags: Tags, started: float, deadline: float, waiter: Waiter
    ) -> Plan[Run]:
        """Wait briefly for the stored state, so that even a first call obeys it."""
        for _ in range(2):  # Standings can be read only after their stored basis.
            for load in self.plan(tags).loading:
                await waiter.wait(load, min(load.until, started + deadline * _LOAD_SHARE))
        return self.plan(tags)

    def in_mode(self, mode: Mode) -> "Planner":
        """Kept, so that `using(mode=)` on every request plans only once."""
        if mode not in self._in_modes:
            self._in_modes[mode] = Planner(self.definition, self.overrides._replace(mode=mode))
        return self._in_modes[mode]

    def mode(self, now: Settings, stored: Controls, tags: Tags) -> Mode:
        forced = now.mode or self.overrides.mode
        return forced or stored.mode_for(tags) or self.definition.options.mode

    def models(self, now: Settings) -> tuple[ModelLike, ...]:
        given = self.overrides.models or self.definition.options.models or now.model
        return as_list(given) if given else ()

    def model_name(self, now: Settings, switches: Switches) -> str | None:
        if fake := fakes.fake_model(switches, self.definition.name):
            return fake.name
        return model_names(self.models(now)) or None

    def _controls(self, store: runtime.Store) -> Controls:
        return store.state.controls.get(self.definition.name, controls.NONE)

    def _plans(
        self, now: Settings, active: runtime.Runtime, store: runtime.Store, switches: Switches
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
        switches: Switches,
        is_loaded: bool,
        stored: Controls,
        tags: Tags,
    ) -> Plan[Run]:
        definition, options = self.definition, self.definition.options
        forced, mode = now.mode or self.overrides.mode, self.mode(now, stored, tags)
        # Under a forced `rule` nothing stored can matter, so the kill switch never waits for it.
        is_provisional = not is_loaded and forced != "rule"
        loading = [store.state.loaded] if is_provisional else []

        name, fake = self.model_name(now, switches), fakes.fake_model(switches, definition.name)
        clients = () if fake else tuple(Client(model, active.network) for model in self.models(now))
        has_model = name is not None or bool(options.llm and not fake)
        learner_audit = options.audit if options.learn in ("model", "both") else 0.0
        policy = Policy(mode, has_model, stored.is_paused(tags), options.audit, learner_audit)
        will_ask = has_model and mode in ("llm", "hybrid") and not policy.is_paused

        keeps_evidence = forced != "rule"
        if definition.spellings.are_several:
            found = store.state.basis_of(definition.spellings)
            loading += [found.loaded] if keeps_evidence else []
            definition = replace(definition, basis=found.basis or definition.basis)
            keeps_evidence &= found.basis is not None

        is_hook, reported = bool(options.llm and not fake), store.state.hook_models
        change = reported[definition.name].change if is_hook and definition.name in reported else ""
        standings = learner_of = None
        if (limit := options.max_disagreement) and has_model and keeps_evidence:
            scope = Scope(
                definition.name, definition.basis, stored_name(change or name or ""), limit
            )
            standings = store.state.standings_of(scope)
            loading += [standings.loaded] if forced in (None, "auto") else []
        if options.learn and keeps_evidence and now.store and store.writer:
            trainer = active.trainer(now.store)
            learner_of = _learners(definition, trainer, now, name, clients, is_hook, change)
        elif options.learn and not (store.writer or switches):
            message = (
                f"{definition.name!r} cannot learn, since it learns from the log, which is off."
            )
            warn((definition.name, "learn"), message)

        def is_stopped(tags: Tags) -> bool:
            latest = self._controls(store)
            return latest.is_paused(tags) or self.mode(settings.current(), latest, tags) == "rule"

        plan: Plan[Run] = Plan(
            definition=definition,
            origin=_origin(definition, now, mode, self._mode_set_by(now, stored, tags)),
            runtime=active,
            state=store.state,
            policy=policy,
            answerer=self._answerer(fake, is_provisional),
            clients=clients,
            model_name=None if is_hook else name,
            cache=_cache(definition, active, store, now),
            allowance=_allowance(definition, active, store),
            thinking=options.thinking if now.thinking else None,
            parallel=options.parallel
            and will_ask
            and not (options.cache or fake or is_provisional),
            standings=standings,
            learner_of=learner_of,
            is_patient=self.overrides.retry is not None,
            is_paused=lambda tags: self._controls(store).is_paused(tags),
            is_stopped=is_stopped,
            may_quote=may_quote(definition),
            log=store.writer,
            sinks=(_note_call,) if learner_of else (),
            loading=tuple(load for load in loading if is_provisional or not load.is_set),
            is_provisional=is_provisional,
        )
        for switch in switches:
            plan = switch.adapt(plan)
        return plan

    def _answerer(self, fake: fakes.FakeModel | None, is_provisional: bool) -> Answerer:
        answerer: Answerer = (
            answerers.from_hook if self.definition.options.llm else answerers.from_prompt
        )
        if fake:
            answerer = fake.answer
        elif self.overrides.retry:
            answerer = partial(self.overrides.retry.answer, answerer)
        return partial(answerers.once_state_is_read, answerer) if is_provisional else answerer

    def _mode_set_by(self, now: Settings, stored: Controls, tags: Tags) -> ModeSetBy | None:
        if now.mode or self.overrides.mode:
            return "settings" if now.mode else "using"
        if stored.rollout:
            return "inside_rollout" if stored.is_in_rollout(tags) else "outside_rollout"
        return None


def may_quote(definition: Definition) -> bool:
    """Only a hook that is given the call can see an excluded argument, or `self`."""
    options = definition.options
    has_hook = options.has_hook or options.choices or callable(options.partition)
    return not (options.redact or (definition.parameters.hidden and has_hook))


def _origin(definition: Definition, now: Settings, mode: Mode, set_by: ModeSetBy | None) -> Origin:
    name, options = definition.name, definition.options
    models = options.models or now.model
    deployment = Deployment(
        name,
        definition.basis,
        stored_name(model_names(as_list(models))) if models else "",
        options.max_disagreement or 0.0,
        options.compare is operator.eq,
        definition.value_schema,
        options.learn or "",
    )
    return Origin(
        decision=name,
        version=options.version,
        mode=mode,
        mode_set_by=set_by,
        basis=definition.basis,
        redact=options.redact,
        deployment=deployment,
    )


def _cache(
    definition: Definition, active: runtime.Runtime, store: runtime.Store, now: Settings
) -> Cache | None:
    options = definition.options
    if not options.cache:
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


def _learners(
    definition: Definition,
    trainer: "Trainer",
    now: Settings,
    model: str | None,
    clients: Sequence[Client],
    is_hook: bool,
    reported: str,
) -> Callable[[str, Sequence[str] | None], Learner]:
    teacher, subject = definition.options.learn, definition.subject
    assert teacher is not None
    assert subject is not None
    servers = [client.server for client in clients if teacher != "labels"]
    servers += [reported] if reported and teacher != "labels" else []
    scope = learners.Scope(
        decision=definition.name,
        teacher=teacher,
        question=Fingerprint.of(definition.basis).prompt,
        model=(model := stored_name(model or "")),
        max_disagreement=subject.limits.max_disagreement,
        encoder=now.encoder,
        max_missed=ascii(subject.limits[1:]),
        setting=short_digest(servers)[:8],
    )
    # A hook may report any model, and a label holds whichever model answered.
    is_logged_as_named = bool(model) and teacher != "labels" and not is_hook
    return partial(trainer.learner, scope, subject, model if is_logged_as_named else None)


def _note_call(run: Run, _: object) -> None:
    if run.learner:
        run.learner.note_call(run.deadline)
