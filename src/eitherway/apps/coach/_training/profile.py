"""A lifter's equipment, maxes and current week of the programme."""

from datetime import date, datetime, timedelta
from typing import Self

from pydantic import Field

from eitherway.apps.coach._training.barbell import MAX_KG, Barbell, usual_barbell
from eitherway.apps.coach._training.history import monday_of
from eitherway.apps.coach._training.plates import format_plates, parse_plates
from eitherway.apps.coach._training.programme import WEEKS
from eitherway.apps.coach._training.terms import Lift, Unit, figure
from eitherway.apps.coach._training.tracking import Typed
from eitherway.apps.coach._training.values import Value
from eitherway.plugin import Problem


class Profile(Value):
    barbell: Barbell = Field(default_factory=lambda: usual_barbell("kg"))
    maxes_kg: dict[Lift, float] = Field(default_factory=dict)
    """The maxes that the lifter typed in. Any other lift's max is estimated from the log."""
    typed_at: dict[Lift, datetime] = Field(default_factory=dict)
    """When each was typed. Later workouts move it."""
    week_one: date | None = None  # The Monday of a week 1. While None, every week is week 1.
    is_set_up: bool = False
    """Whether the lifter has given a weight or a unit. If not, the first import sets the unit."""
    intelligence: bool = True  # Whether the model may write this lifter's briefs.

    @property
    def plates_text(self) -> str:
        return format_plates(self.barbell.plates, self.barbell.unit)

    def typed(self, lift: Lift) -> Typed | None:
        return Typed(self.maxes_kg[lift], self.typed_at[lift]) if lift in self.maxes_kg else None

    def max_of(self, lift: Lift) -> float | None:
        kg = self.maxes_kg.get(lift)
        return kg and round(self.barbell.from_kg(kg), 2)

    def week_on(self, day: date) -> int:
        return (day - self.week_one).days // 7 % WEEKS + 1 if self.week_one else 1

    def in_week(self, week: int, day: date) -> Self:
        week_one = monday_of(day) - timedelta(weeks=(checked_week(week) - 1) % WEEKS)
        return self.model_copy(update={"week_one": week_one})


class ProfileChanges(Value):
    """Edits to a profile. A field that is None is left unchanged."""

    unit: Unit | None = None
    """A new unit brings its usual bar and plates, unless those are given too."""
    bar: float | None = None
    plates: str | None = None
    maxes: dict[Lift, float | None] = Field(default_factory=dict)
    """In the new unit. A max of None goes back to being estimated."""
    week: int | None = None
    intelligence: bool | None = None

    def applied_to(self, profile: Profile, now: datetime) -> Profile:
        start = profile.barbell
        if self.unit and self.unit != start.unit:
            start = usual_barbell(self.unit)
        barbell = Barbell.checked(
            unit=start.unit,
            bar=start.bar if self.bar is None else self.bar,
            plates=start.plates if self.plates is None else parse_plates(self.plates, start.unit),
        )
        maxes = {lift: kg for lift, kg in profile.maxes_kg.items() if lift not in self.maxes}
        for lift, weight in self.maxes.items():
            if weight is not None:
                maxes[lift] = barbell.in_kg(checked_max(weight, barbell))
        intelligence = profile.intelligence if self.intelligence is None else self.intelligence
        changed = Profile(
            barbell=barbell,
            maxes_kg=maxes,
            typed_at=profile.typed_at | dict.fromkeys(self.maxes, now.replace(microsecond=0)),
            week_one=profile.week_one,
            is_set_up=profile.is_set_up or any((self.unit, self.bar, self.plates, self.maxes)),
            intelligence=intelligence,
        )
        return changed if self.week is None else changed.in_week(self.week, now.date())


def checked_max(weight: float, barbell: Barbell) -> float:
    limit = barbell.from_kg(MAX_KG)
    if not 0 < weight <= limit:
        raise Problem(
            f"A max must be above 0 and at most {figure(limit, 0)} {barbell.unit}, not {weight:g}."
        )
    return weight


def checked_week(week: int) -> int:
    if week < 1:
        raise Problem(f"There is no week {week}. The weeks run from 1 to {WEEKS} and repeat.")
    return week
