"""The typed form of `programme.toml`, whose comments explain each table."""

import math
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import Field

from eitherway.apps.coach._training.terms import Day, Kind, Lift, Muscle
from eitherway.apps.coach._training.values import Line, Value

WEEKS = 12
_WEEKS_PER_BLOCK = 4

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=100)]


class Scheme(Value):
    share: Annotated[Share, Field(gt=0)]
    sets: Count
    reps: Count
    reps_max: Count | None = None
    rpe: float = Field(ge=1, le=10)
    rest: int = Field(ge=0)


class Accessory(Value):
    name: Line
    share: Share


class LiftTable(Value):
    days: tuple[Day, Day, Day]
    primary: tuple[Muscle, ...] = Field(min_length=1)
    credit: dict[Muscle, Annotated[float, Field(ge=0)]]
    accessories: tuple[Accessory, ...]


class Effect(Value):
    weight: float = Field(1.0, gt=0, le=2)
    sets: int = Field(0, ge=-100, le=10)


class StepRow(Effect):
    least: float = -math.inf
    most: float = math.inf


class Steps(Value):
    rpe: tuple[StepRow, ...]
    cycle_day: tuple[StepRow, ...]
    days_off: tuple[StepRow, ...]
    soreness: tuple[StepRow, ...]


class Readiness(Value):
    low: int
    high: int
    both_low: Effect
    one_low: Effect
    both_high: Effect


class Recovery(Value):
    soreness: int
    work: Scheme


class WarmupsAndAccessories(Value):
    warmups: tuple[tuple[Share, Count], ...]
    accessory_sets: Count
    accessory_reps: Count
    accessory_deload: Share
    rest: int = Field(ge=0)
    accessory_most: float = Field(ge=1)


class Envelope(Value):
    most_of_max: Share
    least_of_base: Share
    guarded_soreness: int
    calm_weight: Share
    calm_sets: int = Field(ge=0)


class Estimate(Value):
    days: int = Field(ge=1, le=3650)
    chart: tuple[Annotated[Share, Field(gt=0)], ...] = Field(min_length=1)
    outlier: float = Field(gt=1)
    after_break: Share
    break_days: int = Field(ge=1)
    light: Share
    progress: Share
    regain: Share
    missed: Share


class Programme(Value):
    deadline: float = Field(gt=0, le=3600)
    block: dict[Literal["1", "2", "3"], dict[Day, Scheme]]
    deload: Scheme
    lift: dict[Lift, LiftTable]
    weekly_cap: dict[Muscle, Annotated[float, Field(ge=0)]]
    step: Steps
    readiness: Readiness
    recovery: Recovery
    disruption: dict[Kind, dict[Literal["minor", "moderate"], Share]]
    around: WarmupsAndAccessories
    envelope: Envelope
    estimate: Estimate

    def day(self, lift: Lift, week: int) -> tuple[Day | Literal["deload"], Scheme]:
        """Return a lift's day type and scheme in a week of the programme, counted from 1."""
        block, index = divmod((week - 1) % WEEKS, _WEEKS_PER_BLOCK)
        if index == _WEEKS_PER_BLOCK - 1:
            return "deload", self.deload
        day = self.lift[lift].days[index]
        return day, list(self.block.values())[block][day]


def effect_of(rows: Sequence[StepRow], signal: float | None) -> Effect | None:
    return next((r for r in rows if signal is not None and r.least <= signal <= r.most), None)


def shipped_toml() -> str:
    return files(__package__).joinpath("programme.toml").read_text(encoding="utf-8")


@lru_cache(maxsize=2)
def programme_with(changes: str = "") -> Programme:
    """Merge a user's TOML over the shipped tables. Raises `Problem` or `TOMLDecodeError`."""
    return Programme.checked(**_merged(tomllib.loads(shipped_toml()), tomllib.loads(changes)))


def _merged(shipped: Any, changed: Any) -> Any:
    if not (isinstance(shipped, dict) and isinstance(changed, dict)):
        return changed
    return shipped | {key: _merged(shipped.get(key), value) for key, value in changed.items()}
