"""One call, start to end: rule, policy, model, accept, compare, outcome, log."""

from functools import partial
from time import monotonic, time_ns
from typing import Any, NamedTuple

from eitherway._base.frozen import frozen
from eitherway._base.jsonable import snapshot
from eitherway._base.labels import SKIPS, Mode
from eitherway._base.rng import generator
from eitherway._base.settings import Settings, current
from eitherway._base.waiting import Waiter
from eitherway._core import background, stand_ins
from eitherway._core.consultation import Consultation
from eitherway._core.conversation import NO_MODEL
from eitherway._core.definition import Definition
from eitherway._core.outcome import Outcome, new_id
from eitherway._core.policy import choose
from eitherway._core.ruling import Ruling, unsure
from eitherway._core.stand_ins import StandIn
from eitherway._models.model import ModelLike
from eitherway._store.logs import log_at, page_of
from eitherway._store.record import Record, stored_name
from eitherway._store.standings import Rule, Scope

# The share of its deadline that a process's first call may spend waiting for stored state.
_LOAD_SHARE = 0.25


class Plan(NamedTuple):
    """A definition, and what `using` has changed."""

    definition: Definition
    mode: Mode | None = None
    model: ModelLike | None = None
    deadline: float | None = None
    tags: dict[str, Any] | None = None

    def model_under(self, settings: Settings) -> ModelLike | None:
        return self.model or self.definition.options.model or settings.model


async def decide(
    plan: Plan, args: tuple[Any, ...], kwargs: dict[str, Any], caller: Waiter
) -> Outcome[Any]:
    started, created_ns = monotonic(), time_ns()
    definition, settings = plan.definition, current()
    name, options = definition.name, definition.options
    deadline = plan.deadline or options.deadline
    given = definition.parameters.visible(args, kwargs)  # Now, before the rule can change them.

    log = log_at(settings.store) if settings.store else None
    load_by = started + deadline * _LOAD_SHARE
    mode = settings.mode or plan.mode
    if log and not mode:
        if not log.loaded.is_set:
            await caller.wait(log.loaded, min(log.load_by, load_by))
        mode = log.modes.get(name)
    mode = mode or options.mode

    model: ModelLike | StandIn | None = plan.model_under(settings)
    has_model = model is not None or options.llm is not None
    if stand_ins.active and (stand_in := stand_ins.stand_in_for(name)):
        model, has_model = stand_in, not stand_in.absent

    page = None
    if options.max_disagreement and has_model and mode != "rule":
        scope = Scope(name, definition.basis, _label(model), options.max_disagreement)
        page = page_of(scope, log)
        if log and mode == "auto" and not page.loaded.is_set:
            await caller.wait(page.loaded, min(page.load_by, load_by))

    consultation = None
    if options.parallel and has_model and mode in ("llm", "hybrid"):
        consultation = Consultation(definition, mode, model, given, deadline, started)
        consultation.begin()
    try:
        ruling = definition.rule(*args, **kwargs)
        if definition.is_async:
            ruling = await ruling
    except BaseException:
        if consultation:
            consultation.withdraw()
        raise
    if not isinstance(ruling, Ruling):
        ruling = unsure(ruling)
    value = ruling.value
    value_then = snapshot(value) if log else None

    rule, trust = ruling.rule or definition.rule_name, ruling._trust
    skips, count = trust == "sure", None
    # Having no answer is never compared, so no record of the rule speaks for it.
    if page and not definition.abstains(value):
        standing_of = Rule(stored_name(rule), trust)
        skips, count = page.skips(standing_of), partial(page.count, standing_of)
    asking, reason = choose(mode, trust, has_model, skips)
    chance = 0.0 if asking == "never" else 1.0
    if options.audit and reason in SKIPS and has_model and not definition.abstains(value):
        chance = options.audit if stand_ins.is_allowed(model) else 0.0
        asking = "in_background" if generator.random() < chance else "never"

    fields: dict[str, Any] = {
        "id": new_id(created_ns),
        "value": value,
        "source": "rule",
        "reason": reason,
        "rule": rule,
        "score": ruling.score,
        "rule_value": value,
        "elapsed": 0.0,
    }
    opinion = None
    if asking != "never":
        stand_ins.check_allowed(name, model)
        named = definition.parameters.by_name(args, kwargs)
        consultation = consultation or Consultation(
            definition, mode, model, given, deadline, started
        )
        if asking == "now":
            opinion = await consultation.opinion(named, ruling, caller)
            fields.update(opinion.for_outcome())
            if count and opinion.divergence:
                count(opinion.divergence.agrees)
    elif consultation:
        opinion = consultation.withdraw()
        fields["usage"] = opinion.usage
    elif reason == "no_model":
        fields["detail"] = NO_MODEL
    fields["elapsed"] = monotonic() - started

    record = Record(
        fields["id"],
        created_ns / 1e9,
        name,
        options.version,
        mode,
        fields["source"],
        fields["reason"],
        rule,
        trust,
        ruling.score,
        fields["elapsed"],
        chance,
        definition.basis,
        given,
        value_then,
        plan.tags,
        opinion.for_log() if opinion and log else None,
        options.redact,
    )
    if consultation and asking == "in_background":
        background.compare_later(consultation, named, ruling, record, log, count)
    elif log:
        log.add(record)

    outcome = frozen(Outcome, fields)
    if stand_ins.captures:
        stand_ins.report(name, outcome)
    return outcome


def _label(model: ModelLike | StandIn | None) -> str:
    return stored_name(stand_ins.label_of(model) or "")
