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
from typing import NamedTuple

from eitherway.apps.coach._importing import read_file
from eitherway.apps.coach._logs.reader import Hints
from eitherway.apps.coach._training.barbell import usual_barbell
from eitherway.apps.coach._training.formula import prescribe
from eitherway.apps.coach._training.history import LoggedSet, working_sets
from eitherway.apps.coach._training.maxes import estimate
from eitherway.apps.coach._training.plan import complete
from eitherway.apps.coach._training.programme import programme_with
from eitherway.apps.coach._training.signals import CheckIn, gather
from eitherway.apps.coach._training.terms import LIFT_NAMES, LIFTS, Lift
from eitherway.apps.coach._training.ticking import SetEntry, parts_of, to_logged_set
from eitherway.apps.coach._training.tracking import Tracker
from eitherway.apps.coach._training.workout import Workout

PROGRAMME, BARBELL = programme_with(), usual_barbell("kg")
CHART = PROGRAMME.estimate.chart
START = datetime(2025, 1, 6, 18)
# The change of a true max in a year of training.
GROWTH = {"novice": 0.40, "steady": 0.12, "stalled": 0.0, "fading": -0.10}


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
    if not (found := Tracker(working_sets(history, lift), PROGRAMME).max):
        return None
    signals = gather(lift, week, day, round(found.kg, 1), BARBELL, history, check_in, PROGRAMME)
    plan = complete(prescribe(signals, PROGRAMME), signals, PROGRAMME)
    return Workout.model_construct(
        id=f"{day}", signals=signals, max_source="", formula=plan, llm=None
    )


def year_of(kind: str, *, rates: bool, seed: int) -> Iterator[Day]:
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
        part = next(part for part in parts_of(workout, {}) if part.key == "main")
        planned = part.rows[0].planned
        can_do = sum(planned.weight <= true_max * form * share for share in CHART)
        for row in part.rows:
            slips = chance.random() < 0.02  # A rep lost for no reason of strength.
            reps = max(1, min(planned.reps, can_do) - slips)
            rpe = min(10, max(5, 10 - (can_do - reps) + chance.choice([-0.5, 0, 0.5])))
            entry = SetEntry(weight=planned.weight, reps=reps, rpe=rpe if rates else None)
            history.append(to_logged_set(workout, part, row, entry, now, PROGRAMME))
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
    for kind in GROWTH:
        for rates in (False, True):
            days = [day for seed in range(25) for day in year_of(kind, rates=rates, seed=seed)]
            low, *_, high = quantiles((day.estimate for day in days), n=20)
            print(
                f"{kind}, {'with' if rates else 'no'} RPE: of {len(days):,} workouts "
                f"{fmean(day.demand > 1 for day in days):.1%} are beyond them, by at most "
                f"{max(0, max(day.demand for day in days) - 1):.1%}; the max is {low:.0%} to "
                f"{high:.0%} of the true one, in nine of ten"
            )
    if sys.argv[1:]:
        walk(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
