"""Which of a file's sets are new."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from eitherway.apps.coach._logs.reader import Log
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.terms import KG_IN, METRES_IN
from eitherway.apps.coach._training.twins import without_twins

# The same log exported in the other unit differs by its rounding.
_NEAR = [(kg, metres) for metres in (0, -1, 1) for kg in (0, -1, 1)]


class Changes(NamedTuple):
    unstored: list[LoggedSet]
    new: list[LoggedSet]
    """Those of them that were not ticked here either."""
    corrected: dict[int, LoggedSet]
    """By id, the sets that were imported before under the wrong unit, or edited since."""


def changes(log: Log, stored: Mapping[int, LoggedSet], ticked: Sequence[LoggedSet]) -> Changes:
    unstored, corrected = _unstored(log, stored)
    if not ticked:
        return Changes(unstored, unstored, corrected)
    merged = without_twins([*ticked, *stored.values(), *unstored])
    counted = Counter(done._replace(workout_id=None) for done in merged)
    return Changes(unstored, [*(Counter(unstored) & counted).elements()], corrected)


def _unstored(
    log: Log, stored: Mapping[int, LoggedSet]
) -> tuple[list[LoggedSet], dict[int, LoggedSet]]:
    """Each stored set matches at most one of the file's, so three equal sets stay three."""
    unmatched = _Pool(stored.items())
    new = log.sets
    for near in (_NEAR[:1], _NEAR) if stored else ():
        new = [done for done in new if unmatched.take(done, near) is None]
    corrected: dict[int, LoggedSet] = {}
    if log.assumed_unit and stored:
        new, corrected = _corrections(new, lambda done: unmatched.take(_misread(done, log), _NEAR))
    if len(new) < len(log.sets):  # It shares sets with the stored log, so it is a later export.
        slots = defaultdict(list)
        for set_id in unmatched.left():
            slots[_slot(stored[set_id])].append(set_id)
        new, edited = _corrections(
            new, lambda done: ids.pop() if (ids := slots[_slot(done)]) else None
        )
        corrected |= edited
    return new, corrected


def _corrections(
    sets: list[LoggedSet], take: Callable[[LoggedSet], int | None]
) -> tuple[list[LoggedSet], dict[int, LoggedSet]]:
    """The sets for which `take` finds no stored set, and the others by that set's id."""
    ids = [take(done) for done in sets]
    new = [done for set_id, done in zip(ids, sets, strict=True) if set_id is None]
    return new, {set_id: done for set_id, done in zip(ids, sets, strict=True) if set_id is not None}


def _misread(done: LoggedSet, log: Log) -> LoggedSet:
    """The set as it would be stored under the other unit."""
    way = 1 if log.assumed_unit == "kg" else -1
    kg, metres = KG_IN["lb"] ** way, (METRES_IN["mi"] / METRES_IN["km"]) ** way
    return done._replace(weight_kg=done.weight_kg * kg, metres=done.metres * metres)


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

    def left(self) -> list[int]:
        return [set_id for alike in self._ids.values() for ids in alike.values() for set_id in ids]


def _slot(done: LoggedSet) -> object:
    """What a set keeps when it is edited. To the minute, as a spreadsheet drops seconds."""
    return done.at.replace(second=0), done.exercise.casefold()


def _key(done: LoggedSet) -> object:
    """What two equal sets share, besides their amounts."""
    return _slot(done), done.reps, done.warmup, round(done.seconds)


def _amounts(done: LoggedSet) -> tuple[int, int]:
    return round(done.weight_kg * 10), round(done.metres / 20)
