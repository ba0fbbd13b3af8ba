"""The weights that a bar and its plates can make, in the barbell's own unit."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from eitherway.apps.coach._training.terms import KG_IN, Unit, figure
from eitherway.apps.coach._training.values import Value

MAX_KG = 600.0
_SCALE = 1000  # Plates are added up in whole thousandths, to avoid float error.

Size = Annotated[float, Field(ge=0.25, le=100, multiple_of=0.005)]
Pairs = Annotated[int, Field(ge=1, le=50)]


class Barbell(Value):
    unit: Unit
    bar: float = Field(ge=1, le=100)
    plates: tuple[tuple[Size, Pairs | None], ...] = Field(min_length=1, max_length=16)
    """Each plate size, with how many pairs there are. None means unlimited."""

    def loads(self, minimum: float = 0, maximum: float = float("inf")) -> list[float]:
        """Every weight that can be made, from the empty bar up."""
        return [load for load in _loadings(self) if minimum - 1e-9 <= load <= maximum + 1e-9]

    def nearest(self, weight: float, maximum: float = float("inf")) -> float:
        return nearest(weight, self.loads(maximum=maximum) or self.loads()[:1])

    def plates_for(self, load: float) -> tuple[float, ...]:
        """The fewest plates for one side, heaviest first."""
        return _loadings(self)[load]

    def in_kg(self, weight: float) -> float:
        return round(weight * KG_IN[self.unit], 3)

    def from_kg(self, kg: float) -> float:
        return kg / KG_IN[self.unit]

    def shown(self, weight: float) -> str:
        return f"{figure(weight)} {self.unit}"


USUAL: dict[Unit, tuple[float, tuple[float, ...]]] = {
    "kg": (20, (25, 20, 15, 10, 5, 2.5, 1.25)),
    "lb": (45, (45, 35, 25, 10, 5, 2.5)),
}


def usual_barbell(unit: Unit) -> Barbell:
    bar, sizes = USUAL[unit]
    return Barbell(unit=unit, bar=bar, plates=tuple((size, None) for size in sizes))


def nearest(weight: float, loads: Iterable[float]) -> float:
    """Pick the nearest load, and the heavier in a tie. `round` stops float error hiding a tie."""
    return min(loads, key=lambda load: (round(abs(load - weight), 6), -load))


@lru_cache(maxsize=32)
def _loadings(barbell: Barbell) -> dict[float, tuple[float, ...]]:
    """Map every possible load to one side's plates. Greedy loading would miss 15 + 15 = 30."""
    maximum = round(barbell.from_kg(MAX_KG) / 2 * _SCALE)
    sides: dict[int, tuple[float, ...]] = {0: ()}
    for size, pairs in sorted(barbell.plates, key=lambda plate: -plate[0]):
        step, frontier = round(size * _SCALE), dict(sides)
        for _ in range(pairs or maximum // step):
            frontier = {
                side + step: (*plates, size)
                for side, plates in frontier.items()
                if side + step <= maximum and _is_better((*plates, size), sides.get(side + step))
            }
            sides |= frontier
    return {round(barbell.bar + 2 * side / _SCALE, 2): sides[side] for side in sorted(sides)}


def _is_better(plates: tuple[float, ...], known: tuple[float, ...] | None) -> bool:
    """Prefer fewer plates, then heavier ones."""
    return known is None or (-len(plates), plates) > (-len(known), known)
