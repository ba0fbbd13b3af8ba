"""Follows an exercise's one-rep max from workout to workout.

An imported workout shows only what was lifted, so the best set of the last weeks counts. Of a
planned one the coach also knows what it asked for, which is less than the lifter can do. So that
moves the max in small steps: up if it went well, and down if reps were missed at a heavy weight.
"""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple

from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.history import LoggedSet, by_session
from eitherway.apps.coach._training.maxes import estimate, most_for_reps, plausible_estimates
from eitherway.apps.coach._training.programme import Estimate, Programme, effect_of
from eitherway.apps.coach._training.terms import LIFTS

Cause = Literal["set", "typed", "planned", "progress", "missed", "break"]


class Max(NamedTuple):
    kg: float
    cause: Cause
    """What last changed it."""
    day: date
    done: LoggedSet | None = None
    """The set that it was estimated from."""


class Typed(NamedTuple):
    kg: float
    at: datetime


class Tracker:
    def __init__(
        self, sets: Sequence[LoggedSet], programme: Programme, typed: Typed | None = None
    ) -> None:
        """Replay one exercise's working sets, oldest first. A typed max replaces all before it."""
        self.max: Max | None = None
        self.by_day: dict[date, float] = {}
        """The max after a planned workout, and an imported day's own best set."""
        self.last_day: date | None = None
        self._programme, self._table = programme, programme.estimate
        self._recent: list[Max] = []
        """What an imported workout has to beat."""
        self._open_break = 0
        """The days of a break that only light workouts have followed."""
        self._before_break = 0.0
        self._estimates = {best.done: best.kg for best in plausible_estimates(sets, self._table)}
        for session in by_session(done for done in sets if done.weight_kg > 0):
            if typed and typed.at <= session[0].at:
                self._take_typed(typed)
                typed = None
            self._add(session)
        if typed:
            self._take_typed(typed)

    def days_off(self, today: date) -> int | None:
        """The break that today's workout would end."""
        return max(self._open_break, (today - self.last_day).days) if self.last_day else None

    def _take_typed(self, typed: Typed) -> None:
        self.max, self._before_break = Max(typed.kg, "typed", typed.at.date()), 0.0
        self._recent = [self.max]

    def _add(self, session: list[LoggedSet]) -> None:
        day, planned = session[0].at.date(), [done for done in session if done.planned_max_kg]
        days_off, self.last_day = self.days_off(day) or 0, session[-1].at.date()
        if planned and (planned[0].is_max_given or not self.max):
            self.max = Max(planned[0].planned_max_kg or 0, "planned", day)
        is_light = bool(planned) and self._is_light(planned[0], days_off)
        is_break = days_off >= self._table.break_days
        self._open_break = days_off if is_break and is_light else 0
        if is_break and not is_light:
            self._discount(share_after_break(days_off, self._programme), day)
        shown = [Max(kg, "set", day, done) for done in session if (kg := self._estimates.get(done))]
        if planned and self.max:
            self.max = self._after_planned(self.max, planned, shown, is_light=is_light)
            self._recent, self.by_day[day] = [self.max._replace(day=day)], self.max.kg
            return
        recent = [one for one in self._recent if (day - one.day).days < self._table.days]
        if best := max(shown, key=lambda one: one.kg, default=None):
            recent = [*(one for one in recent if one.kg >= best.kg), best]
            self.by_day[day] = max(best.kg, self.by_day.get(day, 0))
        if not (self.max and self.max.cause == "typed" and not recent):
            self.max, self._recent = next(iter(recent), None), recent

    def _discount(self, share: float, day: date) -> None:
        if self.max and share < 1:
            self._before_break = max(self._before_break, self.max.kg)
            self.max = Max(self.max.kg * share, "break", day)
            self._recent = [Max(one.kg * share, "break", one.day) for one in self._recent]

    def _is_light(self, done: LoggedSet, days_off: int) -> bool:
        """Whether the plan asked for too little to say anything of the max."""
        weight, reps = done.planned_kg or done.weight_kg, done.planned_reps or done.reps
        max_kg = (done.planned_max_kg or weight) * share_after_break(days_off, self._programme)
        is_easy = done.target_rpe is not None and done.target_rpe <= self._programme.deload.rpe
        return (
            is_easy or weight < max_kg * most_for_reps(reps, self._table.chart) * self._table.light
        )

    def _after_planned(
        self, old: Max, sets: list[LoggedSet], shown: list[Max], *, is_light: bool
    ) -> Max:
        table, day = self._table, sets[0].at.date()
        # What was lifted proves a max. What an RPE adds to that is a feeling.
        lifted = (one.done._replace(rpe=None) for one in shown if one.done)
        proved = max(
            (Max(estimate(done, table.chart), "set", day, done) for done in lifted),
            key=lambda one: one.kg,
            default=Max(0, "set", day),
        )
        if proved.kg > old.kg * (1 + table.progress):
            return proved
        if is_light:
            return old
        is_accessory = identity(sets[0].exercise) not in LIFTS
        if missed := [
            s for s in sets if _fell_short(s) and (is_accessory or self._was_hard(s, old.kg))
        ]:
            if len(missed) == len(sets):  # The old level is not coming back as quickly as hoped.
                self._before_break = 0.0
            # An accessory's first weight is only a guess, so what was lifted replaces it.
            cut = 1 if is_accessory and proved.kg else table.missed * len(missed) / len(sets)
            return Max(min(old.kg, max(old.kg * (1 - cut), proved.kg)), "missed", day)
        if any(map(_fell_short, sets)) or len(sets) < (sets[0].planned_sets or len(sets) + 1):
            return old
        kg = max(self._raised(old.kg, sets))
        return Max(kg, "progress", day) if kg > old.kg else old

    def _was_hard(self, done: LoggedSet, max_kg: float) -> bool:
        """A lifter who takes much weight off, and does not call it hard, has an easy day."""
        most = max_kg * most_for_reps(done.planned_reps or done.reps, self._table.chart)
        if done.rpe and done.target_rpe:
            return done.rpe >= done.target_rpe or done.weight_kg >= (done.planned_kg or 0)
        return done.weight_kg >= min(most * self._table.light, done.planned_kg or 0)

    def _raised(self, kg: float, sets: list[LoggedSet]) -> Iterator[float]:
        """Each reason to raise the max after a workout done in full gives a new one."""
        table = self._table
        yield kg
        if felt := [_at_least(done, table) for done in sets if done.rpe]:
            # Half of the way, since the formula also goes heavier after easy workouts.
            yield min((kg + min(felt)) / 2, kg * (1 + table.missed))
        else:
            yield kg * (1 + table.progress)
        if not felt or min(felt) >= kg:
            yield min(kg * (1 + table.regain), self._before_break)


def share_after_break(days: int | None, programme: Programme) -> float:
    """The share of their max that a lifter is taken to have kept."""
    effect, table = effect_of(programme.step.days_off, days), programme.estimate
    share = min(1.0, effect.weight) if effect else 1.0
    return min(share, table.after_break) if (days or 0) >= table.days else share


def _fell_short(done: LoggedSet) -> bool:
    return done.weight_kg < (done.planned_kg or 0) or done.reps < (done.planned_reps or 0)


def _at_least(done: LoggedSet, table: Estimate) -> float:
    """The max by a set's RPE. A set too easy for the chart counts as its last entry."""
    is_on_chart = done.reps + 10 - (done.rpe or 10) <= len(table.chart)
    return estimate(done, table.chart) if is_on_chart else done.weight_kg / table.chart[-1]
