"""What happened in each ISO week, in kg, metres and seconds."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import groupby

from pydantic import Field

from eitherway.apps.coach._training.exercises import is_assisted
from eitherway.apps.coach._training.history import LoggedSet, monday_of, working_sets
from eitherway.apps.coach._training.profile import Profile
from eitherway.apps.coach._training.programme import Programme
from eitherway.apps.coach._training.terms import LIFTS, Lift
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._weeks.records import Record, records_by_week
from eitherway.apps.coach._weeks.sports import Sport, is_too_fast, sport_of


class SportTotals(Value):
    count: int
    metres: float
    seconds: float
    seconds_per_km: float | None
    """Over the runs or rides that have both a distance and a time."""
    all_have_distance: bool
    all_have_time: bool

    @property
    def overall_pace(self) -> float | None:
        return self.seconds_per_km if self.all_have_distance and self.all_have_time else None


class Totals(Value):
    monday: date
    workouts: int = 0
    working_sets: int = 0
    tonnage_kg: float = 0
    has_a_slip: bool = False
    """Whether a weight looks like a typo. If so, the tonnage is shown but not compared."""
    best_max_kg: dict[Lift, float] = Field(default_factory=dict)
    """The estimate at the end of the week, for each lift that was trained in it."""
    sports: dict[Sport, SportTotals] = Field(default_factory=dict)


class Facts(Totals):
    records: tuple[Record, ...] = ()
    is_top_tonnage: bool = False  # Above every earlier week's.
    streak: int = 0  # Weeks in a row with training, this one included.
    compared_with: Totals | None = None  # The latest earlier week with training.
    gap_weeks: int = 0  # Weeks without training since `compared_with`.
    days_so_far: int | None = None
    """Only for a week in progress. `compared_with` then covers as many days."""

    def without_estimates(self) -> "Facts":
        """What the log alone says."""
        records = tuple(record for record in self.records if record.kind != "estimated_max")
        before = self.compared_with and self.compared_with.model_copy(update={"best_max_kg": {}})
        return self.model_copy(
            update={"best_max_kg": {}, "records": records, "compared_with": before}
        )


def facts_by_week(
    sets: Sequence[LoggedSet], programme: Programme, profile: Profile, today: date
) -> dict[date, Facts]:
    """Compute the facts of each week with training, by its Monday. `sets` are oldest first."""
    maxes = {lift: profile.strength(lift, sets, programme).by_day for lift in LIFTS}
    records, typo_weeks = records_by_week(sets, maxes, programme.estimate)

    def totals_of(monday: date, week: list[LoggedSet], days: int = 7) -> Totals:
        dates = [monday + timedelta(days=day) for day in range(days)]
        week = [done for done in week if done.at.weekday() < days]
        lifted = {
            lift: round(by_day[day].kg, 3)
            for lift, by_day in maxes.items()
            if working_sets(week, lift)
            for day in dates
            if day in by_day
        }
        return _totals(monday, week, lifted, monday in typo_weeks)

    weeks: dict[date, Facts] = {}
    before, sets_before, streak, top_tonnage = None, [], 0, 0.0
    for monday, group in groupby(sets, key=lambda done: monday_of(done.at.date())):
        totals, days_so_far = totals_of(monday, week := list(group)), None
        if monday == monday_of(today):
            days_so_far = max(today.weekday(), week[-1].at.weekday()) + 1
            before = before and totals_of(before.monday, sets_before, days_so_far)
        gap = (monday - before.monday).days // 7 - 1 if before else 0
        streak = 1 if gap else streak + 1
        weeks[monday] = Facts(
            **dict(totals),
            records=tuple(records.get(monday, ())),
            is_top_tonnage=0 < top_tonnage < totals.tonnage_kg,
            streak=streak,
            compared_with=before,
            gap_weeks=gap,
            days_so_far=days_so_far,
        )
        before, sets_before, top_tonnage = totals, week, max(top_tonnage, totals.tonnage_kg)
    return weeks


def _totals(monday: date, sets: list[LoggedSet], maxes: dict[Lift, float], typo: bool) -> Totals:
    working = [done for done in sets if done.reps and not done.warmup and not sport_of(done)]
    loaded = (done for done in working if not is_assisted(done.exercise))
    by_sport: dict[Sport, list[LoggedSet]] = {}
    for done in sets:
        if sport := sport_of(done):
            by_sport.setdefault(sport, []).append(done)
    return Totals(
        monday=monday,
        workouts=len({done.session for done in sets}),
        working_sets=len(working),
        tonnage_kg=round(sum(max(0, done.weight_kg) * done.reps for done in loaded), 2),
        has_a_slip=typo,
        best_max_kg=maxes,
        sports={sport: _sport_totals(by_sport[sport]) for sport in sorted(by_sport, reverse=True)},
    )


def _sport_totals(legs: list[LoggedSet]) -> SportTotals:
    """Total one sport's week. All the intervals of a workout count as one run or ride."""
    timed = [leg for leg in legs if leg.metres and leg.seconds]
    km = sum(leg.metres for leg in timed) / 1000
    return SportTotals(
        count=len({leg.at for leg in legs}),
        metres=round(sum(leg.metres for leg in legs), 1),
        seconds=round(sum(leg.seconds for leg in legs), 1),
        seconds_per_km=round(sum(leg.seconds for leg in timed) / km, 2) if km else None,
        all_have_distance=all(leg.metres and not is_too_fast(leg) for leg in legs),
        all_have_time=all(leg.seconds and not is_too_fast(leg) for leg in legs),
    )
