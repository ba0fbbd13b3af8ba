"""One call, start to end: rule, policy, model, accept, compare, outcome, log."""

from time import monotonic, time_ns
from typing import Any, NamedTuple

from eitherway._base.frozen import frozen
from eitherway._base.labels import Mode
from eitherway._base.plain import snapshot
from eitherway._base.settings import Settings, current
from eitherway._base.waiting import Caller
from eitherway._core import background, stand_ins
from eitherway._core.consultation import Consultation
from eitherway._core.conversation import NO_MODEL
from eitherway._core.definition import Definition
from eitherway._core.outcome import Outcome, new_id
from eitherway._core.policy import choose
from eitherway._core.ruling import Ruling, unsure
from eitherway._core.stand_ins import StandIn
from eitherway._models.model import ModelLike
from eitherway._store.logs import log_at
from eitherway._store.record import Record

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
    plan: Plan, args: tuple[Any, ...], kwargs: dict[str, Any], caller: Caller
) -> Outcome[Any]:
    started, created_ns = monotonic(), time_ns()
    definition, settings = plan.definition, current()
    name, options = definition.name, definition.options
    deadline = plan.deadline or options.deadline
    given = definition.parameters.visible(args, kwargs)  # Now, before the rule can change them.

    log = log_at(settings.store) if settings.store else None
    mode = settings.mode or plan.mode
    if log and not mode:
        if not log.loaded.is_set:
            await caller.wait(log.loaded, min(log.load_by, started + deadline * _LOAD_SHARE))
        mode = log.modes.get(name)
    mode = mode or options.mode

    model: ModelLike | StandIn | None = plan.model_under(settings)
    has_model = model is not None or options.llm is not None
    if stand_ins.active and (stand_in := stand_ins.stand_in_for(name)):
        model, has_model = stand_in, not stand_in.absent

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

    asking, reason = choose(mode, ruling._trust, has_model)
    fields: dict[str, Any] = {
        "id": new_id(created_ns),
        "value": value,
        "source": "rule",
        "reason": reason,
        "rule": ruling.rule or definition.rule_name,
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
        fields["rule"],
        ruling._trust,
        ruling.score,
        fields["elapsed"],
        0.0 if asking == "never" else 1.0,
        given,
        value_then,
        plan.tags,
        opinion.for_log() if opinion and log else None,
        options.redact,
    )
    if consultation and asking == "in_background":
        background.compare_later(consultation, named, ruling, record, log)
    elif log:
        log.add(record)

    outcome = frozen(Outcome, fields)
    if stand_ins.captures:
        stand_ins.report(name, outcome)
    return outcome
