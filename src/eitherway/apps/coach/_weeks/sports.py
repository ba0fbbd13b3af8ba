"""Recognises runs and rides among the logged sets."""

from functools import lru_cache
from typing import Literal

from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.history import LoggedSet

Sport = Literal["run", "ride"]

_WORDS: dict[Sport, str] = {
    "run": "run running jog jogging treadmill parkrun lauf laufen laufband joggen "
    "course correr corrida",
    "ride": "ride riding cycle cycling bike biking bicycle spin spinning radfahren radfahrt "
    "vélo cyclisme",
}
_MAX_METRES_PER_SECOND: dict[Sport, float] = {"run": 10.5, "ride": 25.0}


def is_too_fast(done: LoggedSet) -> bool:
    """Whether the speed is impossible, which means that the distance or the time is a typo."""
    sport = sport_of(done)
    return bool(sport and 0 < done.seconds < done.metres / _MAX_METRES_PER_SECOND[sport])


def sport_of(done: LoggedSet) -> Sport | None:
    """Return the set's sport. A set with reps and no distance, like a bicycle crunch, has none."""
    return (
        None if done.is_failed or (done.reps and not done.metres) else _sport_by_name(done.exercise)
    )


@lru_cache(maxsize=4096)
def _sport_by_name(exercise: str) -> Sport | None:
    words = set(identity(exercise).split())
    if words & {"walk", "walking", "sled", "crunch", "kick"}:
        return None
    return next((s for s, names in _WORDS.items() if words & set(identity(names).split())), None)
