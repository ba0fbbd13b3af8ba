"""The coach's formula on simulated lifters for a year, and on a real log day by day.

    python -m benchmarks.lifters [STRONG_CSV_IN_KG]

A simulated lifter has a true max for each lift, which drifts, varies by the day, and falls in an
illness or a break. They can lift what Tuchscherer's chart says of it, and tick what they managed.
"""

import random
import sys
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Literal, NamedTuple

from eitherway.apps.coach._importing import read_file
from eitherway.apps.coach._logs.hints import Hints
from eitherway.apps.coach._training.barbell import usual_barbell
from eitherway.apps.coach._training.formula import prescribe
from eitherway.apps.coach._training.history import LoggedSet, working_sets
from eitherway.apps.coach._training.maxes import estimate
from eitherway.apps.coach._training.plan import complete
from eitherway.apps.coach._training.programme import programme_with
from eitherway.apps.coach._training.signals import CheckIn, gather
from eitherway.apps.coach._training.strength import Strength
from eitherway.apps.coach._training.terms import LIFT_NAMES, LIFTS, Lift
from eitherway.apps.coach._training.ticking import SetEntry, parts_of, to_logged_set
from eitherway.apps.coach._training.workout import Workout

PROGRAMME, BARBELL = programme_with(), usual_barbell("kg")
CHART = PROGRAMME.estimate.chart
START = datetime(2025, 1, 6, 18)
# The change of a true max in a year of training.
GROWTH = {"novice": 0.40, "steady": 0.12, "stalled": 0.0, "fading": -0.10}


class Habits(NamedTuple):
    rates: Literal["never", "honestly", "the target"] = "never"
    is_human: bool = False
    """Leaves the small plates off, goes up a range of reps, adds sets, and mistypes some."""


HABITS = [
    *(Habits(rates, is_human=True) for rates in ("honestly", "never", "the target")),
    *(Habits(rates) for rates in ("honestly", "never")),
]


class Day(NamedTuple):
    week: int
    weight: float
    estimate: float
    """The max that the plan was made from, over the true one."""
    demand: float
    """The planned weight, over the most that the lifter could lift for its reps that day."""


def workout_for(
    lift: Lift, week: int, day: date, history: list[LoggedSet], check_in: CheckIn
) -> Workout | None:
    if not (found := Strength(working_sets(history, lift), PROGRAMME).max):
        return None
    signals = gather(lift, week, day, round(found.kg, 1), BARBELL, history, check_in, PROGRAMME)
    plan = complete(prescribe(signals, PROGRAMME), signals, PROGRAMME)
    return Workout.model_construct(
        id=f"{day}", signals=signals, max_source="", formula=plan, llm=None
    )


def sets_done(
    workout: Workout, max_today: float, habits: Habits, now: datetime, chance: random.Random
) -> Iterator[LoggedSet]:
    plan = workout.plan
    planned, is_easy = plan.main_sets[0], (plan.target_rpe or 0) <= PROGRAMME.deload.rpe
    has_extra = habits.is_human and not is_easy and chance.random() < 0.15
    extra = f"main-{len(plan.main_sets) + 1}" if has_extra else ""
    part = next(part for part in parts_of(workout, {}, extra) if part.key == "main")
    weight = planned.weight // 5 * 5 if habits.is_human else planned.weight
    can_do = sum(weight <= max_today * share for share in CHART)
    for row in part.rows:
        most = (planned.reps_max if row.planned else len(CHART)) if habits.is_human else None
        wanted = max(planned.reps, min(most or 0, can_do - chance.choice([1, 1, 2])))
        slips = chance.random() < 0.02  # A rep lost for no reason of strength.
        reps = max(0, min(wanted, can_do) - slips)
        felt = min(10, max(5, 10 - (can_do - reps) + chance.choice([-0.5, 0, 0.5])))
        felt = 5 if weight < max_today * CHART[-1] * 0.95 else felt
        rpe = {"never": None, "honestly": felt, "the target": plan.target_rpe}[habits.rates]
        entry = SetEntry(weight=weight, reps=reps, rpe=rpe)
        if habits.is_human and chance.random() < 0.02:
            typo = entry.model_copy(update={"weight": weight + chance.choice([-10, 10, 20, 100])})
            # One in five confirms a typo without reading the question.
            entry = entry if part.doubt(row, typo, BARBELL) and chance.random() < 0.8 else typo
        yield to_logged_set(workout, part, row, entry, now, PROGRAMME)


def year_of(kind: str, habits: Habits, seed: int) -> Iterator[Day]:
    chance = random.Random(seed)
    lift, trained = chance.choice(LIFTS), chance.uniform(70, 220)
    history = [LoggedSet(START - timedelta(4), LIFT_NAMES[lift], trained * CHART[5], 5)]
    fitness, weeks_off = 1.0, 0
    for week in range(1, 53):
        if not weeks_off and chance.random() < 0.05:
            weeks_off = chance.choice([1, 1, 2, 3, 6, 14])
        if weeks_off:  # Strength fades by a percent a week, and comes back a little faster.
            weeks_off, fitness = weeks_off - 1, fitness * 0.99
            continue
        trained *= (1 + GROWTH[kind]) ** (1 / 52)
        is_ill, sleep = chance.random() < 0.04, chance.choice([2, 3, 3, 3, 4])
        form = (0.85 if is_ill else 1) * (1 + 0.01 * (sleep - 3)) * chance.gauss(1, 0.015)
        check_in = CheckIn(
            sleep=sleep,
            energy=sleep,
            soreness={"quads": 9, "chest": 9, "glutes": 9} if chance.random() < 0.03 else {},
            disruptions=["illness:moderate"] if is_ill else [],
        )
        now, true_max = START + timedelta(weeks=week - 1), trained * fitness
        workout = workout_for(lift, week, now.date(), history, check_in)
        assert workout
        history += sets_done(workout, true_max * form, habits, now, chance)
        planned = workout.plan.main_sets[0]
        demand = planned.weight / (true_max * form * CHART[planned.reps - 1])
        yield Day(week, planned.weight, workout.signals.one_rep_max / true_max, demand)
        fitness = min(1.0, fitness * 1.015)


def walk(file: Path) -> None:
    """Plan each day of a log from the days before, and set that beside what was lifted."""
    logged = sorted(read_file(file, Hints(unit="kg")).sets, key=lambda done: done.at)
    for lift in LIFTS:
        lifted, demands, against_the_day = working_sets(logged, lift), [], []
        for day in sorted({done.at.date() for done in lifted}):
            week = (day - logged[0].at.date()).days // 7 + 1
            before = [done for done in logged if done.at.date() < day]
            workout = workout_for(lift, week, day, before, CheckIn())
            if not (workout and workout.plan.main_sets) or workout.signals.day == "deload":
                continue
            first = workout.plan.main_sets[0]
            planned = estimate(LoggedSet(START, lift, first.weight_kg, first.reps), CHART)
            near = [s for s in lifted if abs((s.at.date() - day).days) <= 14 and s.reps <= 12]
            demands.append(planned / max(estimate(done, CHART) for done in near))
            same_day = [estimate(done, CHART) for done in near if done.at.date() == day]
            against_the_day += [planned / max(same_day)] if same_day else []
        print(
            f"{lift}: {len(demands)} plans. Against that day's best set, median "
            f"{median(against_the_day):.0%} ({min(against_the_day):.0%} to "
            f"{max(against_the_day):.0%}); against the best within two weeks, at most "
            f"{max(demands):.0%}"
        )


def main() -> None:
    for habits in HABITS:
        for kind in GROWTH:
            days = [day for seed in range(25) for day in year_of(kind, habits, seed)]
            low, *_, high = quantiles((day.estimate for day in days), n=20)
            print(
                f"{habits}, {kind}: of {len(days):,} workouts "
                f"{fmean(day.demand > 1 for day in days):.1%} are beyond them; the max is within "
                f"10% in {fmean(abs(day.estimate - 1) <= 0.1 for day in days):.0%} "
                f"({low:.0%} to {high:.0%} in nine of ten)"
            )
    if sys.argv[1:]:
        walk(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
