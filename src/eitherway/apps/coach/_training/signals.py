"""The inputs that today's workout is planned from."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated

from pydantic import Field, model_validator

from eitherway.apps.coach._training import history
from eitherway.apps.coach._training.barbell import Barbell
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.maxes import share_of_max
from eitherway.apps.coach._training.programme import WEEKS, Accessory, Programme
from eitherway.apps.coach._training.strength import Strength, Typed
from eitherway.apps.coach._training.terms import Kind, Lift, Muscle, Severity
from eitherway.apps.coach._training.values import Line, Value
from eitherway.plugin import Problem

MAX_NOTE_LENGTH = 2000
MIN_CYCLE_DAYS, USUAL_CYCLE_DAYS, MAX_CYCLE_DAYS, _PERIOD_DAYS = 18, 28, 90, 5


class Disruption(Value):
    kind: Kind
    severity: Severity
    lifts: tuple[Lift, ...] = ()  # Empty means every lift.

    @model_validator(mode="before")
    @classmethod
    def _parse_text(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        kind, *rest = (part.strip() for part in value.lower().split(":", 2))
        if not rest:
            raise ValueError("write KIND:SEVERITY, such as injury:minor")
        return {"kind": kind, "severity": rest[0], "lifts": re.findall(r"\w+", "".join(rest[1:]))}


class CheckIn(Value):
    soreness: dict[Muscle, Annotated[int, Field(ge=1, le=10)]] = Field(default_factory=dict)
    sleep: int = Field(3, ge=1, le=5)
    energy: int = Field(3, ge=1, le=5)
    cycle_day: int | None = Field(None, ge=1, le=MAX_CYCLE_DAYS)
    cycle_length: int = Field(USUAL_CYCLE_DAYS, ge=MIN_CYCLE_DAYS, le=MAX_CYCLE_DAYS)
    disruptions: tuple[Disruption, ...] = Field((), max_length=12)
    note: Annotated[Line, Field(max_length=MAX_NOTE_LENGTH)] = ""

    @property
    def day_of_28(self) -> int | None:
        """The like day of a 28-day cycle. A cycle's start and its second half keep their length."""
        if self.cycle_day is None or self.cycle_day <= _PERIOD_DAYS:
            return self.cycle_day
        return max(_PERIOD_DAYS + 1, self.cycle_day + USUAL_CYCLE_DAYS - self.cycle_length)


class Work(Value):
    """The main lift's work sets. Zero sets means that the lift is skipped."""

    weight: float
    sets: int
    reps: int
    reps_max: int | None = None
    rpe: float
    rest: int


class Signals(Value):
    """Everything that the model sees and the log keeps. Weights are in the barbell's unit."""

    lift: Lift
    week: int
    day: str
    one_rep_max: float
    base: Work
    barbell: Barbell
    accessory_weights: dict[str, float]
    rpe_over_target: float | None
    days_since_lift: int | None
    is_since_typed: bool = False
    """Whether those days count from a max that was typed in since."""
    sets_this_week: dict[Muscle, float]
    check_in: CheckIn


def gather(
    lift: Lift,
    week: int,
    today: date,
    one_rep_max: float,
    barbell: Barbell,
    sets: Sequence[LoggedSet],
    check_in: CheckIn,
    programme: Programme,
    typed: Sequence[Typed] = (),
) -> Signals:
    """Compute the signals. `sets` are the lifter's sets up to today, oldest first."""
    day, scheme = programme.day(lift, week)
    heaviest = one_rep_max * programme.envelope.most_of_max
    if not barbell.loads(maximum=heaviest):
        raise Problem(
            f"A {lift} max of {barbell.shown(one_rep_max)} leaves no room above the "
            f"{barbell.shown(barbell.bar)} bar. Correct the max, or the bar in the profile."
        )
    lift_sets = [done for done in history.working_sets(sets, lift) if done.weight_kg > 0]
    # How hard the work felt says nothing of plans from a max that was typed in since.
    since = max(
        today - timedelta(programme.estimate.days - 1), typed[-1].at.date() if typed else date.min
    )
    recent = [done for done in lift_sets if done.at.date() >= since]
    last = lift_sets[-1].at.date() if lift_sets else today
    days_off = Strength(lift_sets, programme, typed).days_off(today)
    return Signals(
        lift=lift,
        week=(week - 1) % WEEKS + 1,
        day=day,
        one_rep_max=one_rep_max,
        base=Work(
            weight=barbell.nearest(one_rep_max * scheme.share, heaviest),
            **scheme.model_dump(exclude={"share"}),
        ),
        barbell=barbell,
        accessory_weights={
            accessory.name: _accessory_weight(
                accessory, one_rep_max, sets, last, barbell, programme
            )
            for accessory in programme.lift[lift].accessories
        },
        # A deload's target RPE is too low to compare an imported workout with.
        rpe_over_target=history.rpe_over_target(recent, None if day == "deload" else scheme.rpe),
        days_since_lift=days_off,
        is_since_typed=days_off not in (None, (today - last).days),
        sets_this_week=history.sets_by_muscle(sets, today, programme),
        check_in=check_in,
    )


def _accessory_weight(
    accessory: Accessory,
    one_rep_max: float,
    sets: Sequence[LoggedSet],
    last_workout: date,
    barbell: Barbell,
    programme: Programme,
) -> float:
    weight, table = one_rep_max * accessory.share, programme.around
    own = Strength(history.working_sets(sets, accessory.name), programme)
    if own.max and (own.days_off(last_workout) or 0) < programme.estimate.days:
        from_history = barbell.from_kg(own.max.kg) * share_of_max(table.accessory_reps)
        weight = min(from_history, weight * table.accessory_most)
    return round(weight, 1)
