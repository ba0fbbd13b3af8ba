"""What a lifter says about a file, and the questions that a file can raise."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from eitherway.apps.coach._logs.columns import Nameable
from eitherway.apps.coach._training.profile import Profile
from eitherway.apps.coach._training.terms import DistanceUnit, Unit
from eitherway.apps.coach._training.values import Line, Value
from eitherway.plugin import Problem

Order = Literal["day-first", "month-first"]
Activity = Literal["run", "ride", "other", "skip"]

MAX_MEANINGS = 200


class Hints(Value):
    """Units and order apply only where the file is silent."""

    unit: Unit | None = None
    distance_unit: DistanceUnit | None = None
    date_order: Order | None = None
    encoding: str | None = None
    columns: dict[Line, Nameable] = Field(default_factory=dict, max_length=MAX_MEANINGS)
    activities: dict[Line, Activity] = Field(default_factory=dict, max_length=MAX_MEANINGS)
    time_zone: str | None = None

    def with_those_of(self, profile: Profile) -> Self:
        """Add what the lifter has said before."""
        remembered = {
            "columns": profile.columns | self.columns,
            "activities": profile.activities | self.activities,
            "time_zone": profile.time_zone,
        }
        return self.model_copy(update=remembered)


class MissingHint(Problem):
    """The file cannot be read without a hint. Only `fix` names the command's options."""

    def __init__(self, hint: str, cause: str, fix: str, unknown: Sequence[str] = ()) -> None:
        super().__init__(f"{cause} {fix}")
        self.hint, self.cause, self.unknown = hint, cause, unknown
