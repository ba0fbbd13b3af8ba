"""A lifter's equipment, maxes and current week of the programme."""

import re
from datetime import date, timedelta
from typing import Self

from pydantic import Field

from eitherway.apps.coach._training.barbell import MAX_KG, Barbell, usual_barbell
from eitherway.apps.coach._training.history import monday_of
from eitherway.apps.coach._training.programme import WEEKS
from eitherway.apps.coach._training.terms import Lift, Unit, figure
from eitherway.apps.coach._training.values import Value
from eitherway.plugin import Problem

_PLATE = re.compile(r"(\d*[.,]?\d+)(?:[x×](\d{1,3}))?")


class Profile(Value):
    barbell: Barbell = Field(default_factory=lambda: usual_barbell("kg"))
    maxes_kg: dict[Lift, float] = Field(default_factory=dict)
    """The maxes that the lifter typed in. Any other lift's max is estimated from the log."""
    week_one: date | None = None  # The Monday of a week 1. While None, every week is week 1.
    is_set_up: bool = False
    """Whether the lifter has given a weight or a unit. If not, the first import sets the unit."""
    intelligence: bool = True  # Whether the model may write this lifter's briefs.

    @property
    def plates_text(self) -> str:
        plates = self.barbell.plates
        return " ".join(f"{size:g}x{pairs}" if pairs else f"{size:g}" for size, pairs in plates)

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

    def applied_to(self, profile: Profile, today: date) -> Profile:
        start = profile.barbell
        if self.unit and self.unit != start.unit:
            start = usual_barbell(self.unit)
        barbell = Barbell.checked(
            unit=start.unit,
            bar=start.bar if self.bar is None else self.bar,
            plates=start.plates if self.plates is None else _parse_plates(self.plates),
        )
        maxes = {lift: kg for lift, kg in profile.maxes_kg.items() if lift not in self.maxes}
        for lift, weight in self.maxes.items():
            if weight is not None:
                maxes[lift] = barbell.in_kg(checked_max(weight, barbell))
        intelligence = profile.intelligence if self.intelligence is None else self.intelligence
        changed = Profile(
            barbell=barbell,
            maxes_kg=maxes,
            week_one=profile.week_one,
            is_set_up=profile.is_set_up or any((self.unit, self.bar, self.plates, self.maxes)),
            intelligence=intelligence,
        )
        return changed if self.week is None else changed.in_week(self.week, today)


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


def _parse_plates(text: str) -> list[tuple[float, int | None]]:
    """Parse "20x2 10 2,5". A comma is a decimal point unless commas separate the plates."""
    text = re.sub(r"\s*([x×])\s*", r"\1", text.strip().lower())
    commas_separate = ", " in text or not re.search(r"[;\s]", text)
    plates = []
    for word in re.split(r"[,;\s]+" if commas_separate else r"[;\s]+", text.rstrip(",;")):
        if not (found := _PLATE.fullmatch(word)):
            raise Problem(
                f"{word[:20]!r} is not a plate. List the sizes, such as 20 10 5 2.5, and write "
                "20x2 where there are only two pairs."
            )
        plates.append((float(found[1].replace(",", ".")), int(found[2]) if found[2] else None))
    return plates
