"""Which of a file's sets are new."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from eitherway.apps.coach._logs.reader import Log
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.terms import KG_IN, METRES_IN

# The same log exported in the other unit differs by its rounding.
_NEAR = [(kg, metres) for metres in (0, -1, 1) for kg in (0, -1, 1)]


class Changes(NamedTuple):
    new: list[LoggedSet]
    corrected: dict[int, LoggedSet]
    """By id, the sets that were imported before under the wrong unit."""


def changes(log: Log, stored: Mapping[int, LoggedSet]) -> Changes:
    """Each stored set matches at most one of the file's, so three equal sets stay three."""
    unmatched = _Pool(stored.items())
    new = log.sets
    for near in (_NEAR[:1], _NEAR) if stored else ():
        new = [done for done in new if unmatched.take(done, near) is None]
    if not (log.assumed_unit and stored):
        return Changes(new, {})
    way = 1 if log.assumed_unit == "kg" else -1
    kg, metres = KG_IN["lb"] ** way, (METRES_IN["mi"] / METRES_IN["km"]) ** way
    found = Changes([], {})
    for done in new:
        misread = done._replace(weight_kg=done.weight_kg * kg, metres=done.metres * metres)
        if (set_id := unmatched.take(misread, _NEAR)) is None:
            found.new.append(done)
        else:
            found.corrected[set_id] = done
    return found


class _Pool:
    def __init__(self, sets: Iterable[tuple[int, LoggedSet]]) -> None:
        self._ids: dict[object, dict[tuple[int, int], list[int]]] = defaultdict(dict)
        for set_id, done in sets:
            self._ids[_key(done)].setdefault(_amounts(done), []).append(set_id)

    def take(self, done: LoggedSet, near: list[tuple[int, int]]) -> int | None:
        if alike := self._ids.get(_key(done)):
            kg, metres = _amounts(done)
            for more_kg, more_metres in near:
                if ids := alike.get((kg + more_kg, metres + more_metres)):
                    return ids.pop()
        return None


def _key(done: LoggedSet) -> object:
    """What two equal sets share. The time is to the minute, as a spreadsheet drops seconds."""
    at = done.at.replace(second=0)
    return at, done.exercise.casefold(), done.reps, done.warmup, round(done.seconds)


def _amounts(done: LoggedSet) -> tuple[int, int]:
    return round(done.weight_kg * 10), round(done.metres / 20)
