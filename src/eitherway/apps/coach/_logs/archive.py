"""All of a lifter's data as one JSON file, which an import takes back."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, NaiveDatetime

from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.profile import Profile
from eitherway.apps.coach._training.values import Line, Value
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._weeks.snapshot import Snapshot

APP = "the coach"

_Kg = Annotated[float, Field(ge=-1000, le=2000)]
_Count = Annotated[int, Field(ge=0, le=2000)]
_Rpe = Annotated[float, Field(ge=1, le=10)]


class ArchivedSet(Value):
    """A `LoggedSet`, checked, since the file may have been edited."""

    at: NaiveDatetime = Field(ge=datetime(1950, 1, 1), lt=datetime(3000, 1, 1))
    exercise: Annotated[Line, Field(min_length=1, max_length=200)]
    weight_kg: _Kg = 0
    reps: _Count = 0
    warmup: bool = False
    rpe: _Rpe | None = None
    metres: float = Field(0, ge=0, le=1e7)
    seconds: float = Field(0, ge=0, le=1e6)
    workout_id: str | None = None
    target_rpe: _Rpe | None = None
    planned_kg: Annotated[_Kg, Field(ge=0)] | None = None
    planned_reps: _Count | None = None
    planned_sets: _Count | None = None
    planned_max_kg: Annotated[_Kg, Field(ge=0)] | None = None
    is_max_given: bool | None = None
    slot: str | None = Field(None, pattern=r"^[a-z0-9]{1,20}-\d\d?$")

    @property
    def done(self) -> LoggedSet:
        return LoggedSet(*(getattr(self, name) for name in LoggedSet._fields))


class Archive(Value):
    format: Literal[1]
    name: Line
    profile: Profile
    sets: list[ArchivedSet]
    workouts: list[Workout]
    weeks: list[Snapshot]
