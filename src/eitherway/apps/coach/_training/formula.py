"""The formula: starts from the programme's base work, and applies each adjustment in turn."""

import math
from collections.abc import Iterator

from eitherway.apps.coach._training.plan import Draft
from eitherway.apps.coach._training.programme import Effect, Programme, Readiness, effect_of
from eitherway.apps.coach._training.signals import CheckIn, Disruption, Signals, Work
from eitherway.apps.coach._training.terms import Muscle, counted, figure, spoken


def prescribe(signals: Signals, programme: Programme) -> Draft:
    base, barbell = signals.base, signals.barbell
    disruptions = [
        d for d in signals.check_in.disruptions if signals.lift in (d.lifts or [signals.lift])
    ]
    room, muscle = weekly_sets_left(signals, programme)
    skips = [f"{_label(d)}: skip the {signals.lift}." for d in disruptions if d.severity == "major"]
    if not room:
        skips.append(f"{_describe_cap(muscle, signals, programme)}: skip the {signals.lift}.")
    if skips:
        return Draft(base.model_copy(update={"sets": 0}), skips)

    work, share, sets, lines = base, 1.0, base.sets, []
    sorest, soreness = _sorest(signals, programme)
    sore = f"Soreness {soreness}/10 in the {spoken(sorest)}"
    if soreness >= programme.recovery.soreness:  # Recovery sets replace every other step.
        light = programme.recovery.work
        work = Work(weight=base.weight, **light.model_dump(exclude={"share"}))
        share, sets = light.share, light.sets
        lines.append(f"{sore}: recovery sets at {share:.0%} of the base weight.")
    else:
        steps = [] if signals.day == "deload" else list(fatigue_steps(signals, programme))
        for cause, effect in [*steps, (sore, effect_of(programme.step.soreness, soreness))]:
            if effect:
                new_sets = max(1, sets + effect.sets)
                lines += _explain(cause, effect.weight, new_sets - sets)
                share, sets = share * effect.weight, new_sets
    if sets > room:
        lines += _explain(_describe_cap(muscle, signals, programme), 1, room - sets)
        sets = room
    if moderate := next((d for d in disruptions if d.severity == "moderate"), None):
        lines += _explain(_label(moderate), 1, math.ceil(sets / 2) - sets)
        sets = math.ceil(sets / 2)
    worst = max(disruptions, key=lambda d: _weight_cut(d, programme), default=None)
    if worst and (allowed := 1 - _weight_cut(worst, programme)) < share:
        lines.append(f"{_label(worst)}: {figure(allowed * 100)}% of the base weight.")
        share = allowed

    most_of_max = programme.envelope.most_of_max
    weight = barbell.nearest(base.weight * share, signals.one_rep_max * most_of_max)
    if weight < barbell.nearest(base.weight * share):
        lines.append(f"Held at {barbell.shown(weight)}, within {most_of_max:.0%} of the max.")
    return Draft(work.model_copy(update={"weight": weight, "sets": sets}), lines)


def fatigue_steps(signals: Signals, programme: Programme) -> Iterator[tuple[str, Effect | None]]:
    """Yield the cause and effect of RPE, readiness, cycle day and days off. A deload skips them."""
    check_in, table = signals.check_in, programme.step
    if (over := signals.rpe_over_target) is not None:
        gap = f"{figure(abs(over))} {'over' if over > 0 else 'under'}"
        yield f"The last two rated workouts were {gap} the target RPE", effect_of(table.rpe, over)
    rested = f"Sleep {check_in.sleep}/5 and energy {check_in.energy}/5"
    yield rested, _readiness(check_in, programme.readiness)
    yield f"Cycle day {check_in.cycle_day}", effect_of(table.cycle_day, check_in.day_of_28)
    days = signals.days_since_lift
    since = "you typed the max" if signals.is_since_typed else f"the last {signals.lift}"
    yield f"{days} days since {since}", effect_of(table.days_off, days)


def weekly_sets_left(signals: Signals, programme: Programme) -> tuple[int, Muscle]:
    """Return how many sets still fit under every weekly cap, and the limiting muscle."""
    by_muscle = [
        ((programme.weekly_cap[muscle] - signals.sets_this_week.get(muscle, 0)) / credit, muscle)
        for muscle, credit in programme.lift[signals.lift].credit.items()
        if credit
    ]
    room, muscle = min(by_muscle, default=(100.0, programme.lift[signals.lift].primary[0]))
    return max(0, math.floor(room + 1e-9)), muscle


def _readiness(check_in: CheckIn, table: Readiness) -> Effect | None:
    worse, better = sorted((check_in.sleep, check_in.energy))
    if worse <= table.low:
        return table.both_low if better <= table.low else table.one_low
    return table.both_high if worse >= table.high else None


def _sorest(signals: Signals, programme: Programme) -> tuple[Muscle, int]:
    levels = [
        (m, signals.check_in.soreness.get(m, 1)) for m in programme.lift[signals.lift].primary
    ]
    return max(levels, key=lambda level: level[1])


def _weight_cut(disruption: Disruption, programme: Programme) -> float:
    severity = disruption.severity
    return 1.0 if severity == "major" else programme.disruption[disruption.kind][severity]


def _label(disruption: Disruption) -> str:
    return f"{disruption.severity.capitalize()} {disruption.kind}"


def _describe_cap(muscle: Muscle, signals: Signals, programme: Programme) -> str:
    done, cap = signals.sets_this_week.get(muscle, 0), programme.weekly_cap[muscle]
    return f"{figure(done)} of {figure(cap)} weekly sets done for the {spoken(muscle)}"


def _explain(cause: str, weight: float, sets: int) -> list[str]:
    """Word a change as a line of rationale, or as no line if nothing changed."""
    changes = []
    if sets:
        changes.append(f"{counted(abs(sets), 'set')} {'more' if sets > 0 else 'fewer'}")
    if weight != 1:
        changes.append(f"{figure(abs(weight - 1) * 100)}% {'heavier' if weight > 1 else 'lighter'}")
    return [f"{cause}: {', '.join(changes)}."] if changes else []
