"""A lifter's equipment, maxes and current week of the programme."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Self

from pydantic import Field, NaiveDatetime, PositiveFloat, model_validator

from eitherway.apps.coach._training.barbell import MAX_KG, Barbell, usual_barbell
from eitherway.apps.coach._training.evidence import Max
from eitherway.apps.coach._training.history import LoggedSet, monday_of, working_sets
from eitherway.apps.coach._training.plates import format_plates, parse_plates
from eitherway.apps.coach._training.programme import WEEKS, Programme
from eitherway.apps.coach._training.signals import MAX_CYCLE_DAYS, MIN_CYCLE_DAYS, USUAL_CYCLE_DAYS
from eitherway.apps.coach._training.strength import Strength, Typed
from eitherway.apps.coach._training.terms import Lift, Unit, figure
from eitherway.apps.coach._training.values import Value
from eitherway.apps.coach._training.zones import Zone, local_time
from eitherway.plugin import Problem


class Profile(Value):
    barbell: Barbell = Field(default_factory=lambda: usual_barbell("kg"))
    maxes_kg: dict[Lift, float] = Field(default_factory=dict)
    """The maxes that the lifter typed in. Any other lift's max is estimated from the log."""
    typed_at: dict[Lift, NaiveDatetime] = Field(default_factory=dict)
    """When each was typed. Later workouts move it."""
    typed_before: dict[Lift, list[tuple[PositiveFloat, NaiveDatetime]]] = Field(
        default_factory=dict
    )
    """The ones before those, so that a new max does not rewrite the past."""
    week_one: date | None = None  # The Monday of a week 1. While None, every week is week 1.
    is_set_up: bool = False
    """Whether the lifter has given a weight or a unit. If not, the first import sets the unit."""
    intelligence: bool = True  # Whether the model may write this lifter's briefs.
    time_zone: Zone | None = None  # Until it is known, the server's.
    cycle_length: int = USUAL_CYCLE_DAYS
    columns: dict[str, str] = Field(default_factory=dict)
    activities: dict[str, str] = Field(default_factory=dict)
    """What the lifter has said that their logs' headers and activities mean."""

    @model_validator(mode="after")
    def _check_maxes(self) -> Self:
        if not all(
            0 < kg <= MAX_KG + 1 and self.typed_at.get(lift) for lift, kg in self.maxes_kg.items()
        ):
            raise ValueError("each max needs a believable weight, and the time when it was typed")
        return self

    def now(self) -> datetime:
        """The time on the lifter's own clock."""
        return local_time(datetime.now(UTC), self.time_zone)

    def today(self) -> date:
        return self.now().date()

    def strength(self, lift: Lift, sets: Iterable[LoggedSet], programme: Programme) -> Strength:
        return Strength(working_sets(sets, lift), programme, self.typed(lift))

    def in_own_unit(self, found: Max) -> float:
        return round(self.barbell.from_kg(found.kg), 2 if found.cause == "typed" else 1)

    @property
    def plates_text(self) -> str:
        return format_plates(self.barbell.plates, self.barbell.unit)

    def typed(self, lift: Lift) -> list[Typed]:
        """Oldest first."""
        if lift not in self.maxes_kg:
            return []
        earlier = map(Typed._make, self.typed_before.get(lift, ()))
        return [*earlier, Typed(self.maxes_kg[lift], self.typed_at[lift])]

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
    time_zone: Zone | None = None
    cycle_length: int | None = Field(default=None, ge=MIN_CYCLE_DAYS, le=MAX_CYCLE_DAYS)

    def applied_to(self, profile: Profile) -> Profile:
        plain = {"intelligence", "time_zone", "cycle_length"}
        profile = profile.model_copy(update=self.model_dump(include=plain, exclude_none=True))
        start, now = profile.barbell, profile.now()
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
        changed = profile.model_copy(
            update={
                "barbell": barbell,
                "maxes_kg": maxes,
                "typed_at": profile.typed_at | dict.fromkeys(self.maxes, now),
                "typed_before": profile.typed_before
                | {lift: profile.typed(lift) for lift in self.maxes},
                "is_set_up": profile.is_set_up
                or any((self.unit, self.bar, self.plates, self.maxes)),
            }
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
