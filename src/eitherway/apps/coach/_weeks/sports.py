"""Tells runs and rides from the rest."""

from functools import lru_cache
from typing import Literal

from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.history import LoggedSet

Sport = Literal["run", "ride"]

_WORDS: dict[Sport, str] = {
    "run": "run running jog jogging treadmill parkrun laufen laufband joggen course correr corrida",
    "ride": "ride riding cycle cycling bike biking bicycle spin spinning radfahren vélo cyclisme",
}


def sport_of(done: LoggedSet) -> Sport | None:
    """One with reps is a lift whatever its name, as a bicycle crunch is."""
    return None if done.reps and not done.metres else _named(done.exercise)


@lru_cache(maxsize=4096)
def _named(exercise: str) -> Sport | None:
    words = set(identity(exercise).split())
    if words & {"walk", "walking", "sled"}:
        return None
    return next((s for s, names in _WORDS.items() if words & set(identity(names).split())), None)
