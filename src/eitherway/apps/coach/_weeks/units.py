"""Formats figures in the lifter's units. A lifter who uses pounds gets miles."""

from dataclasses import dataclass

from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.terms import (
    DISTANCE_WITH,
    KG_IN,
    METRES_IN,
    Unit,
    counted,
    figure,
)
from eitherway.apps.coach._weeks.sports import Sport


@dataclass(frozen=True)
class Units:
    of_weight: Unit

    @property
    def of_distance(self) -> str:
        return DISTANCE_WITH[self.of_weight]

    def weight(self, kg: float) -> str:
        return self._mass(kg, places=2 if self.of_weight == "kg" else 1)

    def estimate(self, kg: float) -> str:
        return self._mass(kg, places=1)

    def tonnage(self, kg: float) -> str:
        return self._mass(kg, places=0)

    def distance(self, metres: float) -> str:
        amount = metres / METRES_IN[self.of_distance]
        return f"{figure(amount, 1 if amount >= 1 else 3)} {self.of_distance}"

    def pace(self, sport: Sport, seconds_per_km: float) -> str:
        """Format a run as minutes per km or mile, and a ride as a speed."""
        seconds = seconds_per_km * METRES_IN[self.of_distance] / METRES_IN["km"]
        if sport == "ride":
            return f"{figure(3600 / seconds, 1)} {'km/h' if self.of_distance == 'km' else 'mph'}"
        return f"{round(seconds) // 60}:{round(seconds) % 60:02} per {self.of_distance}"

    def _mass(self, kg: float, places: int) -> str:
        return f"{figure(kg / KG_IN[self.of_weight], places)} {self.of_weight}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{figure(seconds, 0)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min".removeprefix("0 h ").removesuffix(" 0 min")


def describe_amount(done: LoggedSet, weight_unit: str, distance_unit: str) -> str:
    """Such as "100 kg × 5", "12 reps" or "5.2 km in 30 min"."""
    weight = (
        f"{figure(done.weight_kg / KG_IN[weight_unit])} {weight_unit}" if done.weight_kg else ""
    )
    if done.is_failed:
        return f"{weight} failed".strip()
    if done.reps:
        return f"{weight} × {done.reps}" if weight else counted(done.reps, "rep")
    distance = (
        f"{figure(done.metres / METRES_IN[distance_unit])} {distance_unit}" if done.metres else ""
    )
    time = duration(done.seconds) if done.seconds else ""
    return ", ".join(filter(None, [weight, " in ".join(filter(None, [distance, time]))]))
