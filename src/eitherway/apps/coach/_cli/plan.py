"""`plan`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from eitherway.apps.coach import _planning
from eitherway.apps.coach._cli.options import AsJson, Who, parse_date, parse_pairs
from eitherway.apps.coach._data import lifters
from eitherway.apps.coach._training.plan import PlannedSet
from eitherway.apps.coach._training.signals import CheckIn
from eitherway.apps.coach._training.terms import Lift, figure
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._workout_decision import Strategy
from eitherway.plugin import say, say_json


def plan(
    lift: Annotated[Lift, typer.Option(case_sensitive=False)],
    one_rep_max: Annotated[
        float | None,
        typer.Option("--max", help="In the lifter's unit. By default the profile's, or estimated."),
    ] = None,
    week: Annotated[int | None, typer.Option(help="By default the lifter's current week.")] = None,
    day: Annotated[str | None, typer.Option("--date", help="By default today.")] = None,
    soreness: Annotated[list[str] | None, typer.Option(help="From 1 to 10: quads=8.")] = None,
    sleep: Annotated[int, typer.Option(help="From 1 to 5.")] = 3,
    energy: Annotated[int, typer.Option(help="From 1 to 5.")] = 3,
    cycle_day: Annotated[int | None, typer.Option(help="Menstrual cycle day, from 1.")] = None,
    disruption: Annotated[
        list[str] | None,
        typer.Option(help="injury:minor, or for some lifts only, injury:minor:squat,deadlift."),
    ] = None,
    note: Annotated[str, typer.Option(help="Anything else. Only the model reads it.")] = "",
    strategy: Annotated[Strategy | None, typer.Option(help="By default the stored one.")] = None,
    lifter: Who = None,
    as_json: AsJson = False,
) -> None:
    """Plan a workout."""
    check_in = CheckIn.checked(
        soreness=parse_pairs(soreness, "--soreness", "quads=8"),
        sleep=sleep,
        energy=energy,
        cycle_day=cycle_day,
        disruptions=disruption or (),
        note=note,
    )
    workout = _planning.plan(
        lifters.chosen(lifter),
        lift,
        check_in,
        day=parse_date(day, "--date"),
        week=week,
        one_rep_max=one_rep_max,
        strategy=strategy,
    )
    if as_json:
        say_json(workout.to_json())
    else:
        say(*_describe(workout), *_comparison(workout))


def _describe(workout: Workout) -> Iterator[str]:
    plan = workout.plan
    yield from (f"{workout.title} ({workout.day})", workout.basis, "")
    for warmup in plan.warmups:
        yield _row("Warm-up", [warmup], plan.unit)
    if plan.main_sets:
        yield _row(plan.lift.capitalize(), plan.main_sets, plan.unit)
        yield f"  {'':<18} RPE {plan.target_rpe:g}, rest {plan.rest_seconds} s"
    else:
        yield f"  Skip the {plan.lift} today."
    for accessory in plan.accessories:
        yield _row(accessory.exercise, accessory.sets, plan.unit)
    yield from ("", workout.author)
    if workout.detail and workout.jit_strategy == "formula_fallback":
        yield workout.detail
    yield from (f"  - {line}" for line in plan.rationale)


def _row(name: str, sets: Sequence[PlannedSet], unit: str) -> str:
    first = sets[0]
    work = f"{len(sets)} × {first.rep_range} at {figure(first.weight)} {unit}"
    return f"  {name:<18} {work:<22} {first.loading}"


def _comparison(workout: Workout) -> Iterator[str]:
    if not (workout.comparison and workout.llm):
        return
    found = workout.comparison
    verdict = "worth a look" if found.should_surface else "they agree" if found.agrees else "close"
    yield from ("", f"Formula: {workout.formula.summary}", f"AI: {workout.llm.summary}")
    yield f"Weight {found.weight_pct:.1%} apart, sets {found.set_delta:+}: {verdict}."
