"""The model's adjustment to a workout, and the safety limits that it is clamped to."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, WithJsonSchema

from eitherway.apps.coach._training.barbell import nearest
from eitherway.apps.coach._training.formula import fatigue_steps, weekly_sets_left
from eitherway.apps.coach._training.maxes import most_for_reps
from eitherway.apps.coach._training.plan import SAFETY_LIMIT, Draft
from eitherway.apps.coach._training.programme import Programme, effect_of
from eitherway.apps.coach._training.signals import Signals, Work
from eitherway.apps.coach._training.strength import share_after_break
from eitherway.apps.coach._training.terms import counted
from eitherway.apps.coach._training.values import one_line

_MAX_LINES, _MAX_LENGTH_ASKED, _MAX_LENGTH_KEPT = 5, 100, 240


def _trim(lines: list[str]) -> list[str]:
    """Shorten a long rationale, since rejecting it would lose the plan too."""
    own = (line for line in map(one_line, lines) if line and not line.startswith(SAFETY_LIMIT))
    kept = list(dict.fromkeys(own))[:_MAX_LINES]
    return [s if len(s) <= _MAX_LENGTH_KEPT else f"{s[:_MAX_LENGTH_KEPT]}…" for s in kept]


class Adjustment(BaseModel):
    intensity_modifier: float = Field(ge=0.40, le=1.20)
    set_modifier: int = Field(ge=-3, le=2)
    skip_main_lift: bool
    rationale: Annotated[
        list[str],
        AfterValidator(_trim),
        WithJsonSchema(
            {
                "type": "array",
                "items": {"type": "string", "maxLength": _MAX_LENGTH_ASKED},
                "minItems": 1,
                "maxItems": _MAX_LINES,
            }
        ),
    ]


class Limit(NamedTuple):
    why: str
    min_weight: float = 0
    max_weight: float = float("inf")
    min_sets: int = -1000
    max_sets: int = 1000

    def allows_weight(self, weight: float) -> bool:
        return self.min_weight - 1e-9 <= weight <= self.max_weight + 1e-9

    def allows_sets(self, sets: int) -> bool:
        return self.min_sets <= sets <= self.max_sets


def clamp(answer: Adjustment, formula: Work, signals: Signals, programme: Programme) -> Draft:
    """Return the plan nearest to the model's within every limit. The formula's is always valid."""
    base, barbell = signals.base, signals.barbell
    lines = answer.rationale or ["The model gave no reason."]
    calm = is_calm(signals, programme)
    if answer.skip_main_lift and not calm:
        return Draft(formula.model_copy(update={"sets": 0}), lines)

    limits = list(_limits(formula, signals, programme, calm=calm))
    wanted = base.weight * answer.intensity_modifier
    asked_weight, asked_sets = barbell.nearest(wanted), base.sets + answer.set_modifier
    loads = [w for w in barbell.loads() if all(limit.allows_weight(w) for limit in limits)]
    counts = [n for n in range(1, base.sets + 3) if all(limit.allows_sets(n) for limit in limits)]
    weight = nearest(wanted, [*loads, formula.weight])
    sets = min([*counts, formula.sets], key=lambda count: (abs(count - asked_sets), count))

    final = f"{sets} × {barbell.shown(weight)}"
    if answer.skip_main_lift:
        lines = [*lines, f"{SAFETY_LIMIT} the model's skip became {final} (no adverse signal)."]
    elif broken := [
        limit.why
        for limit in limits
        if (weight != asked_weight and not limit.allows_weight(asked_weight))
        or (sets != asked_sets and not limit.allows_sets(asked_sets))
    ]:
        asked = f"{asked_sets} × {barbell.shown(asked_weight)}" if asked_sets > 0 else "zero sets"
        lines = [
            *lines,
            f"{SAFETY_LIMIT} the model's {asked} became {final} ({'; '.join(broken)}).",
        ]
    return Draft(formula.model_copy(update={"weight": weight, "sets": sets}), lines)


def is_calm(signals: Signals, programme: Programme) -> bool:
    """Whether there is no adverse signal and no note."""
    check_in = signals.check_in
    effects = [effect for _, effect in fatigue_steps(signals, programme)]
    effects += [effect_of(programme.step.soreness, level) for level in check_in.soreness.values()]
    return not (
        check_in.note
        or check_in.disruptions
        or any(effect.weight < 1 or effect.sets < 0 for effect in effects if effect)
        or weekly_sets_left(signals, programme)[0] < signals.base.sets
    )


def _limits(
    formula: Work, signals: Signals, programme: Programme, *, calm: bool
) -> Iterator[Limit]:
    base, check_in, table = signals.base, signals.check_in, programme.envelope
    heaviest, lightest = signals.one_rep_max * table.most_of_max, base.weight * table.least_of_base
    yield Limit(f"at most {table.most_of_max:.0%} of the max", max_weight=heaviest)
    max_today = signals.one_rep_max * share_after_break(signals.days_since_lift, programme)
    liftable = max_today * most_for_reps(formula.reps, programme.estimate.chart)
    yield Limit(
        f"at most what you can lift for {counted(formula.reps, 'rep')}", max_weight=liftable
    )
    yield Limit(f"at least {table.least_of_base:.0%} of the base", min_weight=lightest)
    yield Limit("the weekly cap", max_sets=weekly_sets_left(signals, programme)[0])
    yield Limit("one set remains", min_sets=1)
    # This applies to any muscle or lift, even one that the formula ignores today.
    if any(d.kind in ("injury", "illness") for d in check_in.disruptions) or any(
        level >= table.guarded_soreness for level in check_in.soreness.values()
    ):
        why = "no more than the formula when injured, ill or sore"
        yield Limit(why, max_weight=formula.weight, max_sets=formula.sets)
    near = f"{counted(table.calm_sets, 'set')} and {table.calm_weight:.0%}"
    if calm:
        lighter, fewer = base.weight * (1 - table.calm_weight), base.sets - table.calm_sets
        why = f"with no adverse signal, at most {near} below the base"
        yield Limit(why, min_weight=lighter, min_sets=fewer)
    # A note or an adverse signal is a reason to do less, and never one to do more.
    heavier, more = base.weight * (1 + table.calm_weight), base.sets + table.calm_sets
    yield Limit(f"at most {near} above the base", max_weight=heavier, max_sets=more)
