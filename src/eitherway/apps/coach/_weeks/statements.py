"""Words a week's facts as whole sentences. A brief is a selection of these statements."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from eitherway.apps.coach._training.terms import LIFTS, counted
from eitherway.apps.coach._weeks.facts import Facts, SportTotals, Totals
from eitherway.apps.coach._weeks.records import Kind, Record
from eitherway.apps.coach._weeks.sports import Sport
from eitherway.apps.coach._weeks.units import Units, duration

# How notable each kind of statement is. A change adds a point for each percent, up to a limit.
_NOTABILITY = {
    "in_progress": 300,
    "gap": 200,
    "first": 200,
    "lift_record": 90,
    "distance_record": 85,
    "top_tonnage": 75,
    "max_record": 70,
    "milestone": 65,
    "other_record": 45,
    "volume": 25,
    "pace": 25,
    "max": 15,
    "workouts": 26,
    "streak": 20,
}
_MAX_CHANGE_POINTS = 55
_POINTS_PER_PERCENT = {"volume": 1, "pace": 5, "max": 4}
_MIN_STREAK, _MILESTONE_WEEKS = 3, 4
_MAX_RECORDS_NAMED = 3

_RECORD_OPENING = {
    "lift_record": "New record{s}",
    "max_record": "Best estimated max yet",
    "distance_record": "Longest yet",
    "other_record": "Personal best{s}",
}
_ACTIVITY: dict[Sport, str] = {"run": "Running", "ride": "Riding"}


class Statement(NamedTuple):
    key: str  # Identifies the statement, whatever the units.
    text: str
    notability: float


def statements(facts: Facts, units: Units) -> list[Statement]:
    """List the week's totals first, then the other statements from the most notable down."""
    if not facts.workouts:
        return [Statement("totals", f"No training is logged for {_week_of(facts.monday)}.", 0)]
    found = [*_records(facts, units), *_consistency(facts)]
    if before := facts.compared_with:
        found += _Changes(facts, before, units).statements()
    else:
        found += _starting_points(facts, units)
    found.sort(key=lambda statement: -statement.notability)
    return [Statement("totals", _totals(facts, units), 0), *found]


def _totals(facts: Facts, units: Units) -> str:
    parts = []
    if facts.working_sets:
        moved = f" totalling {units.tonnage(facts.tonnage_kg)}" if facts.tonnage_kg else ""
        parts.append(counted(facts.working_sets, "working set") + moved)
    parts += [_describe_sport(sport, totals, units) for sport, totals in facts.sports.items()]
    workouts = counted(facts.workouts, "workout")
    so_far = "So far the week" if facts.days_so_far else "The week"
    return f"{so_far} has {workouts}{f', with {_join_with_and(parts)}' if parts else ''}."


def _describe_sport(sport: Sport, totals: SportTotals, units: Units) -> str:
    """Describe a sport's week, giving a distance or a time only if every session has one."""
    text = counted(totals.count, sport)
    if totals.all_have_distance:
        pace = f" at {units.pace(sport, totals.overall_pace)}" if totals.overall_pace else ""
        return f"{text} covering {units.distance(totals.metres)}{pace}"
    return f"{text} lasting {duration(totals.seconds)}" if totals.all_have_time else text


def _consistency(facts: Facts) -> Iterator[Statement]:
    if facts.days_so_far:
        yield _statement("in_progress", "This week is still in progress.")
    if not facts.compared_with:
        yield _statement("first", "This is the first week in the log.")
    elif facts.gap_weeks:
        last = _week_of(facts.compared_with.monday)
        yield _statement(
            "gap", f"Back after {counted(facts.gap_weeks, 'week')} off, last training in {last}."
        )
    elif facts.streak >= _MIN_STREAK:
        kind = "streak" if facts.streak % _MILESTONE_WEEKS else "milestone"
        yield _statement(kind, f"It is week {facts.streak} of training without a break.")


def _starting_points(facts: Facts, units: Units) -> Iterator[Statement]:
    if maxes := [f"{lift} {units.estimate(kg)}" for lift, kg in facts.best_max_kg.items()]:
        noun = "maxes start" if len(maxes) > 1 else "max starts"
        yield _statement("max", f"The estimated {noun} at {_join_with_and(maxes)}.")


def _records(facts: Facts, units: Units) -> Iterator[Statement]:
    shown: dict[Kind, Callable[[float], str]] = {
        "weight": units.weight,
        "estimated_max": units.estimate,
        "reps": lambda reps: counted(int(reps), "rep"),
        "distance": units.distance,
        "assistance": lambda kg: f"{units.weight(kg)} of help",
    }

    def describe(record: Record) -> str:
        new, old = map(shown[record.kind], (record.value, record.previous))
        reps = f" for {record.reps}" if record.kind in ("weight", "assistance") else ""
        return f"{record.exercise} {new}{reps} (was {old})"

    groups: dict[str, list[Record]] = {}
    heavier = {record.exercise for record in facts.records if record.kind == "weight"}
    for record in sorted(
        facts.records, key=lambda r: min(r.previous / r.value, r.value / r.previous)
    ):
        if len({*map(shown[record.kind], (record.value, record.previous))}) == 1:
            continue  # Too small a gain to show.
        if record.kind == "distance":
            groups.setdefault("distance_record", []).append(record)
        elif record.exercise not in LIFTS:
            groups.setdefault("other_record", []).append(record)
        elif record.kind != "estimated_max":
            groups.setdefault("lift_record", []).append(record)
        elif record.exercise not in heavier:
            groups.setdefault("max_record", []).append(record)
    for kind, records in groups.items():
        opening = _RECORD_OPENING[kind].format(s="s" if len(records) > 1 else "")
        yield _statement(
            kind, f"{opening}: {_join_with_and([*map(describe, records[:_MAX_RECORDS_NAMED])])}."
        )


class _Changes:
    """Compares two weeks. Figures that are equal once rounded are never said to have changed."""

    def __init__(self, facts: Facts, before: Totals, units: Units) -> None:
        self._now, self._before, self._units = facts, before, units
        week = _week_of(before.monday) if facts.gap_weeks else "the week before"
        self._then = f"in {week}" if facts.gap_weeks else week
        if facts.days_so_far:
            self._then = f"in the same days of {week}"

    def statements(self) -> Iterator[Statement]:
        now, before, units = self._now, self._before, self._units
        if now.tonnage_kg and before.tonnage_kg and not (now.has_a_slip or before.has_a_slip):
            yield self._tonnage()
        for lift, kg in now.best_max_kg.items():
            if old := before.best_max_kg.get(lift):
                yield self._change("max", f"The estimated {lift} max", kg, old, units.estimate)
        for sport, totals in now.sports.items():
            if earlier := before.sports.get(sport):
                yield from self._sport(sport, totals, earlier)
        if more := now.workouts - before.workouts:
            change = f"{counted(abs(more), 'workout')} {'more' if more > 0 else 'fewer'}"
            verb = "was" if abs(more) == 1 else "were"
            yield _statement("workouts", f"There {verb} {change} than {self._then}.")
        else:
            yield Statement("workouts", f"There were as many workouts as {self._then}.", 0)

    def _tonnage(self) -> Statement:
        new, old = self._now.tonnage_kg, self._before.tonnage_kg
        change = self._change("volume", "Tonnage", new, old, self._units.tonnage)
        if not self._now.is_top_tonnage or _percent(new, old) < 1:
            return change
        text = f"{change.text.removesuffix('.')}, the most of any week so far."
        return Statement(change.key, text, max(change.notability, _NOTABILITY["top_tonnage"]))

    def _sport(self, sport: Sport, now: SportTotals, before: SportTotals) -> Iterator[Statement]:
        activity, units = _ACTIVITY[sport], self._units
        if now.all_have_distance and before.all_have_distance:
            subject = f"{activity} distance"
            yield self._change("volume", subject, now.metres, before.metres, units.distance)
        elif now.all_have_time and before.all_have_time:
            yield self._change("volume", f"{activity} time", now.seconds, before.seconds, duration)
        if (new := now.overall_pace) and (old := before.overall_pace):
            is_now, was = units.pace(sport, new), units.pace(sport, old)
            way = "the same as" if is_now == was else f"{'faster' if new < old else 'slower'} than"
            text = f"{activity} averaged {is_now}, {way} {was} {self._then}."
            yield Statement(f"{activity} pace", text, _notability("pace", new, old))

    def _change(
        self, kind: str, subject: str, new: float, old: float, shown: Callable[[float], str]
    ) -> Statement:
        if shown(new) == shown(old):
            return Statement(subject, f"{subject} held at {shown(new)}, as {self._then}.", 1)
        percent = _percent(new, old)
        by = f" {percent:,.0f}%" if kind == "volume" and round(percent) not in (0, 100) else ""
        moved = f"{'rose' if new > old else 'fell'}{by} to {shown(new)}"
        text = f"{subject} {moved}, from {shown(old)} {self._then}."
        return Statement(subject, text, _notability(kind, new, old))


def _statement(kind: str, text: str) -> Statement:
    return Statement(kind, text, _NOTABILITY[kind])


def _percent(new: float, old: float) -> float:
    return abs(new - old) / old * 100


def _notability(kind: str, new: float, old: float) -> float:
    points = _percent(new, old) * _POINTS_PER_PERCENT[kind]
    return _NOTABILITY[kind] + min(_MAX_CHANGE_POINTS, points)


def _week_of(monday: date) -> str:
    return f"the week of {monday.day} {monday:%B %Y}"


def _join_with_and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
