"""The one estimate of a lifter's max, which plans, briefs and charts all show.

Each workout keeps the estimate within what its sets say. It moves by a small step at a time, unless
another workout has said the same.
"""

from collections import deque
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from eitherway.apps.coach._training.evidence import Max, at_least, at_most, is_light, went_to_plan
from eitherway.apps.coach._training.history import LoggedSet, by_session
from eitherway.apps.coach._training.maxes import without_typos
from eitherway.apps.coach._training.programme import Programme, effect_of


class Typed(NamedTuple):
    kg: float
    at: datetime


class Strength:
    def __init__(
        self, sets: Sequence[LoggedSet], programme: Programme, typed: Sequence[Typed] = ()
    ) -> None:
        """Replay one exercise's working sets and typed maxes, each oldest first."""
        self.max: Max | None = None
        self.by_day: dict[date, Max] = {}
        """The estimate at the end of each day that had a workout, or on which it was typed."""
        self.last_day: date | None = None
        self._programme, self._table = programme, programme.estimate
        self._shown: list[Max] = []
        """What recent workouts have borne out."""
        self._limit: Max | None = None
        """The last workout's, if it showed one."""
        self._before_break, self._pace = 0.0, self._table.progress
        believed, waiting = set(without_typos(sets, self._table)), deque(typed)
        for session in by_session(done for done in sets if done.weight_kg > 0):
            self._take_typed(waiting, until=session[0].at)
            self._add(session, [done for done in session if done in believed])
        self._take_typed(waiting, until=datetime.max)

    def days_off(self, today: date) -> int | None:
        """The days since the last workout, or since the max was typed if that is later."""
        typed_on = self.max.day if self.max and self.max.cause == "typed" else date.min
        return max(0, (today - max(self.last_day, typed_on)).days) if self.last_day else None

    def _take_typed(self, waiting: deque[Typed], until: datetime) -> None:
        while waiting and waiting[0].at <= until:
            kg, at = waiting.popleft()
            self._restart(Max(kg, "typed", at.date()))

    def _restart(self, given: Max) -> None:
        self.max = self.by_day[given.day] = given
        self._shown, self._limit = [given], None
        self._before_break, self._pace = 0.0, self._table.progress

    def _add(self, session: list[LoggedSet], believed: list[LoggedSet]) -> None:
        first, day = session[0], session[0].at.date()
        days_off, self.last_day = (
            self.days_off(day) or 0,
            max(session[-1].at.date(), self.last_day or day),
        )
        planned_from = first.planned_max_kg if first.target_rpe else None
        is_new = not self.max or (
            first.is_max_given and abs(self.max.kg - (planned_from or 0)) > 0.01
        )
        if planned_from and is_new:
            self._restart(Max(planned_from, "planned", day))
        self._shown = [one for one in self._shown if (day - one.day).days < self._table.days]
        before = self.max
        if before and days_off >= self._table.break_days:
            share = share_after_break(days_off, self._programme)
            self.max = Max(before.kg * share, "break", day)
            self._shown = [Max(one.kg * share, "break", one.day) for one in self._shown]
            self._before_break = max(self._before_break, before.kg)
        if believed:
            self.max = self._weigh(believed, self.max, day) if self.max else self._start(believed)
        if before and self.max and self.max.kg < before.kg and self.max.cause == "progress":
            self.max = self.max._replace(cause="break")
        if self.max:
            self.by_day[day] = self.max

    def _start(self, session: list[LoggedSet]) -> Max | None:
        """An accessory's first plan is a guess, so what was lifted stands, unless it was cut."""
        first, least = session[0], at_least(session, None, self._programme)
        guess = first.planned_max_kg or 0
        is_cut = is_light(first._replace(weight_kg=first.planned_kg or 0), guess, self._programme)
        self._shown = [least] if least and not is_cut else []
        return next(iter(self._shown), None)

    def _weigh(self, session: list[LoggedSet], old: Max, day: date) -> Max | None:
        least = at_least(session, old.kg, self._programme)
        new, step, limit = old, self._table.missed, self._limit
        self._limit = at_most(session, old.kg, self._programme)
        if least and least.kg > old.kg * (1 + self._pace):
            recent = (
                one.kg for one in self._shown if (day - one.day).days < self._table.break_days
            )
            highest = max(old.kg * (1 + step), self._before_break, *recent)
            new = least if least.kg <= highest else least._replace(kg=highest, is_held_back=True)
            self._limit, self._pace = None, self._table.progress
        elif self._limit:
            lowest = min(old.kg * (1 - step), limit.kg if limit else old.kg)
            new = self._limit._replace(kg=max(self._limit.kg, lowest, least.kg if least else 0))
            new = new if new.kg < old.kg else old
            # The lifter is near their limit, so it is approached more slowly from now on.
            self._shown, self._before_break, self._pace = [new], 0.0, self._pace / 2
        elif went_to_plan(session, old.kg, self._programme):
            regained = min(old.kg * (1 + self._table.regain), self._before_break)
            new = Max(max(old.kg * (1 + self._pace), regained), "progress", day)
        self._shown += [least] if least else []
        if session[0].planned_kg:  # The plan asks for less than the lifter can do.
            self._shown.append(new._replace(day=day))
        # A lifter who trains freely, and has not shown this much for months, has less.
        best = max(
            self._shown, key=lambda one: one.kg, default=old if old.cause == "typed" else None
        )
        return new if best and best.kg >= new.kg else best


def share_after_break(days: int | None, programme: Programme) -> float:
    """The share of their max that a lifter is taken to have kept."""
    effect, table = effect_of(programme.step.days_off, days), programme.estimate
    share = min(1.0, effect.weight) if effect else 1.0
    return min(share, table.after_break) if (days or 0) >= table.days else share
