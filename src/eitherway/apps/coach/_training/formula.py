"""The formula: the base, then each step in turn."""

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
    room, fullest = weekly_room(signals, programme)
    skips = [f"{_named(d)}: skip the {signals.lift}." for d in disruptions if d.severity == "major"]
    if not room:
        skips.append(f"{_weekly_sets(fullest, signals, programme)}: skip the {signals.lift}.")
    if skips:
        return Draft(base.model_copy(update={"sets": 0}), skips)

    work, share, sets, lines = base, 1.0, base.sets, []
    sorest, soreness = _sorest(signals, programme)
    sore = f"Soreness {soreness}/10 in the {spoken(sorest)}"
    if soreness >= programme.recovery.soreness:  # It replaces all that came before it.
        light = programme.recovery.work
        work = Work(weight=base.weight, **light.model_dump(exclude={"share"}))
        share, sets = light.share, light.sets
        lines.append(f"{sore}: recovery sets at {share:.0%} of the base weight.")
    else:
        steps = [] if signals.day == "deload" else list(first_steps(signals, programme))
        for cause, effect in [*steps, (sore, effect_of(programme.step.soreness, soreness))]:
            if effect:
                left = max(1, sets + effect.sets)
                lines += _said(cause, effect.weight, left - sets)
                share, sets = share * effect.weight, left
    if sets > room:
        lines += _said(_weekly_sets(fullest, signals, programme), 1, room - sets)
        sets = room
    if moderate := next((d for d in disruptions if d.severity == "moderate"), None):
        lines += _said(_named(moderate), 1, math.ceil(sets / 2) - sets)
        sets = math.ceil(sets / 2)
    worst = max(disruptions, key=lambda d: _cut(d, programme), default=None)
    if worst and (allowed := 1 - _cut(worst, programme)) < share:
        lines.append(f"{_named(worst)}: {figure(allowed * 100)}% of the base weight.")
        share = allowed

    most_of_max = programme.envelope.most_of_max
    weight = barbell.nearest(base.weight * share, signals.one_rep_max * most_of_max)
    if weight < barbell.nearest(base.weight * share):
        lines.append(f"Held at {barbell.shown(weight)}, within {most_of_max:.0%} of the max.")
    return Draft(work.model_copy(update={"weight": weight, "sets": sets}), lines)


def first_steps(signals: Signals, programme: Programme) -> Iterator[tuple[str, Effect | None]]:
    """The four steps that a deload ignores, each with its cause in words."""
    check_in, table = signals.check_in, programme.step
    if (over := signals.rpe_over_target) is not None:
        gap = f"{figure(abs(over))} {'over' if over > 0 else 'under'}"
        yield f"The last two rated workouts were {gap} the target RPE", effect_of(table.rpe, over)
    rested = f"Sleep {check_in.sleep}/5 and energy {check_in.energy}/5"
    yield rested, _readiness(check_in, programme.readiness)
    yield f"Cycle day {check_in.cycle_day}", effect_of(table.cycle_day, check_in.cycle_day)
    days = signals.days_since_lift
    yield f"{days} days since the last {signals.lift}", effect_of(table.days_off, days)


def weekly_room(signals: Signals, programme: Programme) -> tuple[int, Muscle]:
    """The sets that still fit under every cap, and the muscle that sets that number."""
    rooms = [
        ((programme.weekly_cap[muscle] - signals.sets_this_week.get(muscle, 0)) / credit, muscle)
        for muscle, credit in programme.lift[signals.lift].credit.items()
        if credit
    ]
    room, muscle = min(rooms, default=(100.0, programme.lift[signals.lift].primary[0]))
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


def _cut(disruption: Disruption, programme: Programme) -> float:
    severity = disruption.severity
    return 1.0 if severity == "major" else programme.disruption[disruption.kind][severity]


def _named(disruption: Disruption) -> str:
    return f"{disruption.severity.capitalize()} {disruption.kind}"


def _weekly_sets(muscle: Muscle, signals: Signals, programme: Programme) -> str:
    done, cap = signals.sets_this_week.get(muscle, 0), programme.weekly_cap[muscle]
    return f"{figure(done)} of {figure(cap)} weekly sets done for the {spoken(muscle)}"


def _said(cause: str, weight: float, sets: int) -> list[str]:
    """A line of rationale, unless nothing changed."""
    changes = []
    if sets:
        changes.append(f"{counted(abs(sets), 'set')} {'more' if sets > 0 else 'fewer'}")
    if weight != 1:
        changes.append(f"{figure(abs(weight - 1) * 100)}% {'heavier' if weight > 1 else 'lighter'}")
    return [f"{cause}: {', '.join(changes)}."] if changes else []
