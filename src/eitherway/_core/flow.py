"""One call, start to end: rule, policy, model, accept, compare, outcome, log."""

from dataclasses import dataclass
from time import monotonic, time_ns
from typing import Any

from eitherway._base.labels import Mode
from eitherway._base.plain import snapshot
from eitherway._base.settings import current
from eitherway._base.waiting import Caller
from eitherway._core import background, stand_ins
from eitherway._core.consultation import Consultation, Opinion
from eitherway._core.conversation import NO_MODEL
from eitherway._core.definition import Definition
from eitherway._core.outcome import Outcome, new_id
from eitherway._core.policy import choose
from eitherway._core.ruling import Ruling, unsure
from eitherway._models.model import ModelLike
from eitherway._store.logs import log_at
from eitherway._store.record import Record


@dataclass(frozen=True, slots=True)
class Plan:
    """A definition, and what `using` has changed."""

    definition: Definition
    mode: Mode | None = None
    model: ModelLike | None = None
    deadline: float | None = None
    tags: dict[str, Any] | None = None


async def decide(
    plan: Plan, args: tuple[Any, ...], kwargs: dict[str, Any], caller: Caller
) -> Outcome[Any]:
    started, created_ns = monotonic(), time_ns()
    definition, settings = plan.definition, current()
    name, options = definition.name, definition.options
    deadline = plan.deadline or options.deadline
    named = definition.parameters.by_name(args, kwargs)
    given = definition.parameters.visible(named)  # Taken now: the rule may change its arguments.

    log = log_at(settings.store) if settings.store else None
    mode = settings.mode or plan.mode
    if log and not mode:
        if not log.loaded.is_set:
            await caller.wait(log.loaded, min(log.load_by, started + deadline / 4))
        mode = log.modes.get(name)
    mode = mode or options.mode

    model = plan.model or options.model or settings.model
    stand_in = stand_ins.stand_in_for(name) if stand_ins.active else None
    has_model = not stand_in.absent if stand_in else bool(model or options.llm)

    def consultation() -> Consultation:
        thinking = options.thinking if settings.thinking else None
        return Consultation(definition, mode, stand_in or model, thinking, given, deadline, started)

    early = None
    if options.parallel and has_model and mode in ("llm", "hybrid"):
        early = consultation()
        early.begin()
    try:
        ruling = definition.rule(*args, **kwargs)
        if definition.is_async:
            ruling = await ruling
    except BaseException:
        if early:
            early.withdraw()
        raise
    if not isinstance(ruling, Ruling):
        ruling = unsure(ruling)
    logged_value = snapshot(ruling.value) if log else None

    asking, reason = choose(mode, ruling._trust, has_model=has_model)
    if stand_ins.bans and asking != "never" and not stand_in:
        raise stand_ins.forbidden(name)
    fields: dict[str, Any] = {
        "id": new_id(created_ns),
        "value": ruling.value,
        "source": "rule",
        "reason": reason,
        "rule": ruling.rule or definition.rule_name,
        "score": ruling.score,
        "rule_value": ruling.value,
    }
    opinion: Opinion | None = None
    if asking == "now":
        opinion = await (early or consultation()).opinion(named, ruling, caller)
        fields.update(opinion.for_outcome())
    elif early:
        opinion = early.withdraw()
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
        logged_value,
        plan.tags,
        opinion.for_log() if opinion and log else None,
        options.redact,
    )
    if asking == "in_background":
        record = background.compare_later(consultation(), named, ruling, record, log)
    if log:
        log.add(record)

    # A frozen dataclass's own `__init__` would cost as much as all the rest of a rule's call.
    outcome: Outcome[Any] = object.__new__(Outcome)
    object.__setattr__(outcome, "__dict__", fields)
    if stand_ins.captures:
        stand_ins.report(name, outcome)
    return outcome
