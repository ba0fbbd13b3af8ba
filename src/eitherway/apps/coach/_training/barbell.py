"""What a bar and its plates can make. Weights here are in the barbell's own unit."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from eitherway.apps.coach._training.terms import KG_IN, Unit, figure
from eitherway.apps.coach._training.values import Value

HEAVIEST_KG = 600.0
_TICKS = 1000  # Sums are taken in thousandths, where they are exact.

Size = Annotated[float, Field(ge=0.25, le=100, multiple_of=0.005)]
Pairs = Annotated[int, Field(ge=1, le=50)]


class Barbell(Value):
    unit: Unit
    bar: float = Field(ge=1, le=100)
    plates: tuple[tuple[Size, Pairs | None], ...] = Field(min_length=1, max_length=16)
    """Each size, with the pairs there are of it, or None for as many as it takes."""

    def loads(self, least: float = 0, most: float = float("inf")) -> list[float]:
        """Every weight that can be made, from the empty bar up."""
        return [load for load in _loadings(self) if least - 1e-9 <= load <= most + 1e-9]

    def nearest(self, weight: float, most: float = float("inf")) -> float:
        return nearest(weight, self.loads(most=most) or self.loads()[:1])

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
    """Halves go up. The rounding keeps a half from being lost to binary fractions."""
    return min(loads, key=lambda load: (round(abs(load - weight), 6), -load))


@lru_cache(maxsize=32)
def _loadings(barbell: Barbell) -> dict[float, tuple[float, ...]]:
    """Greedy loading would miss 30 a side from 25s and 15s, so every sum is built."""
    most = round(barbell.from_kg(HEAVIEST_KG) / 2 * _TICKS)
    sides: dict[int, tuple[float, ...]] = {0: ()}
    for size, pairs in sorted(barbell.plates, key=lambda plate: -plate[0]):
        step, fresh = round(size * _TICKS), dict(sides)
        for _ in range(pairs or most // step):
            fresh = {
                side + step: (*plates, size)
                for side, plates in fresh.items()
                if side + step <= most and _is_better((*plates, size), sides.get(side + step))
            }
            sides |= fresh
    return {round(barbell.bar + 2 * side / _TICKS, 2): sides[side] for side in sorted(sides)}


def _is_better(plates: tuple[float, ...], known: tuple[float, ...] | None) -> bool:
    """Fewer plates, or as many with the heavier first."""
    return known is None or (-len(plates), plates) > (-len(known), known)
