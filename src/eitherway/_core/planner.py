"""Builds a decision's plan, and builds it again when anything that went into it has changed."""

from functools import partial
from typing import NamedTuple

from eitherway._base import settings
from eitherway._base.labels import Mode
from eitherway._base.notices import report_error
from eitherway._base.settings import Settings
from eitherway._base.waiting import Waiter
from eitherway._core import answerers, fakes, runtime
from eitherway._core.definition import Definition
from eitherway._core.plan import Answerer, Plan, Policy, Sink
from eitherway._core.policy import choose_route
from eitherway._models.client import Client
from eitherway._models.model import ModelLike, model_name
from eitherway._store.record import stored_name
from eitherway._store.standings import Scope
from eitherway._store.writer import LogWriter

# The share of its deadline that a process's first call may spend waiting for stored state.
_LOAD_SHARE = 0.25


class Overrides(NamedTuple):
    """What `using` has changed."""

    mode: Mode | None = None
    model: ModelLike | None = None
    deadline: float | None = None


class Planner:
    def __init__(self, definition: Definition, overrides: Overrides) -> None:
        self.definition = definition
        self.overrides = overrides
        self._cached: tuple[object, Plan] | None = None

    def plan(self) -> Plan:
        now, active, switches = settings.current(), runtime.active, fakes.switches
        inputs = (now, active, active.stored_modes_changes, switches)
        cached = self._cached
        if cached is None or cached[0] != inputs or cached[1].loading:
            try:
                store = active.open_store(now.store)
            except Exception as error:  # The call still gets its answer, with no log.
                report_error("Opening the store", error)
                return self._build(now, active, active.open_store(None), switches)
            cached = self._cached = (inputs, self._build(now, active, store, switches))
        return cached[1]

    async def plan_once_loaded(self, started: float, waiter: Waiter) -> Plan:
        """Wait briefly for the stored state, so that even a first call obeys it."""
        plan = self.plan()
        for load in plan.loading:
            await waiter.wait(load, min(load.until, started + plan.deadline * _LOAD_SHARE))
        return self.plan()

    def forced_mode(self, now: Settings) -> Mode | None:
        """The mode that beats a stored one."""
        return now.mode or self.overrides.mode

    def model(self, now: Settings) -> ModelLike | None:
        return self.overrides.model or self.definition.options.model or now.model

    def model_name(self, now: Settings, switches: fakes.Switches) -> str | None:
        if fake := switches.model_for(self.definition.name):
            return fake.name
        return model_name(model) if (model := self.model(now)) else None

    def _mode(self, now: Settings, store: runtime.Store) -> Mode:
        stored = store.state.modes.get(self.definition.name)
        return self.forced_mode(now) or stored or self.definition.options.mode

    def _build(
        self, now: Settings, active: runtime.Runtime, store: runtime.Store, switches: fakes.Switches
    ) -> Plan:
        definition, options = self.definition, self.definition.options
        forced = self.forced_mode(now)
        # Taken before the modes are: in the other order, a load could end unseen between the two.
        loading = [] if forced or store.state.loaded.is_set else [store.state.loaded]
        mode = self._mode(now, store)

        model, name = self.model(now), self.model_name(now, switches)
        client = Client(model, active.network) if model else None
        answerer: Answerer = answerers.from_hook if options.llm else answerers.from_prompt
        has_model = bool(client or options.llm) and not now.offline
        if fake := switches.model_for(definition.name):
            answerer, client, has_model = fake.answer, None, fake.name is not None
        forbidden = switches.forbid_models and not fake

        policy: Policy = partial(choose_route, mode, has_model, 0.0 if forbidden else options.audit)
        if forbidden:
            policy = fakes.forbidding_models(policy, definition.name)

        standings = None
        if options.max_disagreement and has_model and forced != "rule":
            limit = options.max_disagreement
            scope = Scope(definition.name, definition.basis, stored_name(name or ""), limit)
            standings = store.state.standings_of(scope)
            if forced in (None, "auto") and not standings.loaded.is_set:
                loading.append(standings.loaded)

        sinks: list[Sink] = [_log_sink(store.writer)] if store.writer else []
        can_start_early = has_model and not (fake or forbidden) and mode in ("llm", "hybrid")
        return Plan(
            definition=definition,
            runtime=active,
            mode=mode,
            deadline=self.overrides.deadline or options.deadline,
            policy=policy,
            answerer=answerer,
            client=client,
            model_name=None if options.llm and not fake else name,
            thinking=options.thinking if now.thinking else None,
            parallel=options.parallel and can_start_early,
            standings=standings,
            is_stopped=lambda: self._mode(settings.current(), store) == "rule",
            log=store.writer,
            sinks=(*sinks, *switches.sinks_for(definition.name)),
            loading=tuple(loading),
        )


def _log_sink(writer: LogWriter) -> Sink:
    return lambda run, outcome: writer.add(run.record)
