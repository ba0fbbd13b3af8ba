"""Which of a file's sets are new."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import time, timedelta
from functools import partial
from itertools import islice
from typing import NamedTuple

from eitherway.apps.coach._logs.layouts import STRAVA
from eitherway.apps.coach._logs.reader import Log
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.terms import KG_IN, METRES_IN
from eitherway.apps.coach._training.twins import without_twins
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._weeks.sports import sport_of

# The same log exported in the other unit differs by its rounding.
_NEAR = [(kg, metres) for metres in (0, -1, 1) for kg in (0, -1, 1)]
_SAME_START, _SAME_LENGTH, _MAX_OUTINGS_A_DAY = timedelta(minutes=10), 0.9, 50
_MAX_ZONE_SECONDS, _ZONE_STEP_SECONDS = 14 * 3600, 900


class Changes(NamedTuple):
    unstored: list[LoggedSet]
    new: list[LoggedSet]
    """Those of them that were not ticked here either."""
    corrected: dict[int, LoggedSet]
    """By id, the sets that were imported before under the wrong unit, or edited since."""
    workouts: Mapping[str, Workout] = {}
    """Those of a download that are not here."""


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
    outings = _Outings({i: stored[i] for i in unmatched.left() if i not in corrected})
    if log.app == STRAVA:
        new, moved = _corrections(new, partial(outings.take, _is_in_another_zone))
        corrected |= moved
    return [done for done in new if outings.take(_is_same_outing, done) is None], corrected


def _is_in_another_zone(one: LoggedSet, other: LoggedSet) -> bool:
    apart = abs((one.at - other.at).total_seconds())
    is_same = one._replace(at=other.at) == other
    return is_same and apart <= _MAX_ZONE_SECONDS and apart % _ZONE_STEP_SECONDS == 0


def _is_same_outing(one: LoggedSet, other: LoggedSet) -> bool:
    """Two apps start a little apart and measure a little differently. Some keep only the day."""
    has_time = one.at.time() != time() != other.at.time()
    is_at_once = (
        abs(one.at - other.at) <= _SAME_START if has_time else one.at.date() == other.at.date()
    )
    amounts = (
        (one.metres, other.metres) if one.metres and other.metres else (one.seconds, other.seconds)
    )
    is_as_long = min(amounts) > max(amounts) * _SAME_LENGTH
    # Equal intervals of one workout are not one outing twice.
    is_another_log = one.at != other.at or one.exercise != other.exercise
    return is_at_once and is_as_long and is_another_log and sport_of(one) == sport_of(other)


class _Outings:
    """Stored runs, rides and the like. Each stands for at most one of the file's."""

    def __init__(self, sets: Mapping[int, LoggedSet]) -> None:
        self._by_day = defaultdict[int, dict[int, LoggedSet]](dict)
        for set_id, done in sets.items():
            if not done.reps and (done.metres or sport_of(done)):
                self._by_day[done.at.toordinal()][set_id] = done

    def take(self, is_same: Callable[[LoggedSet, LoggedSet], bool], done: LoggedSet) -> int | None:
        for day in () if done.reps else range(done.at.toordinal() - 1, done.at.toordinal() + 2):
            for set_id, other in islice(self._by_day.get(day, {}).items(), _MAX_OUTINGS_A_DAY):
                if is_same(done, other):
                    del self._by_day[day][set_id]
                    return set_id
        return None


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
