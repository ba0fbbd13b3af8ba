"""A run of workouts: how the max moves, and that each set counts once."""

from datetime import date, datetime, time, timedelta
from statistics import median

import pytest

from benchmarks.lifters import HABITS, year_of
from eitherway.apps import coach
from eitherway.apps.coach import _briefing, _importing, _planning, _session
from eitherway.apps.coach._data import imports, lifters
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._training.plates import format_plates, parse_plates
from eitherway.apps.coach._training.signals import CheckIn
from eitherway.apps.coach._training.ticking import SetEntry
from eitherway.apps.coach._weeks.statements import statements
from eitherway.apps.coach._weeks.units import Units
from eitherway.plugin import Problem
from tests.support.coach import FRIDAY, PROGRAMME, done, strong_file
from tests.support.processes import eitherway, shared

DECEMBER = date(2026, 12, 21)


def train(day, lift="squat", week=None, hour=18, last_set=None, check_in=None, **entry):
    """Plans a workout and ticks all but its warm-ups. `entry` changes each main set."""
    lifter, now = lifters.chosen(None), datetime.combine(day, time(hour))
    workout = _planning.plan(lifter, lift, CheckIn(**check_in or {}), day=day, week=week)
    for part in _session.parts(workout)[1:]:
        for row in part.rows:
            typed = {"weight": row.planned.weight, "reps": row.planned.reps}
            if part.key == "main":
                typed |= entry | (last_set or {} if row == part.rows[-1] else {})
            _session.tick(workout, row.slot, SetEntry(**typed), now, is_confirmed=True)
    return workout


def planned(day, lift="squat", week=1):
    plan = coach.plan_workout(lift, day=day, week=week)
    return plan["max_kg"], plan["main_sets"][0]["weight"]


@pytest.fixture
def real_log():
    coach.import_log(shared("workouts/real_strong_kg.csv"), unit="kg")


@pytest.fixture
def max_140(tmp_path):
    coach.import_log(strong_file(tmp_path, done(7, weight=120)), unit="kg")


@pytest.mark.parametrize("days_apart", [0, 3])
def test_a_break_is_cut_once(real_log, days_apart):
    days = [DECEMBER + timedelta(n * days_apart) for n in range(4)]
    workouts = [train(day, week=1, hour=10 + n, rpe=6) for n, day in enumerate(days)]
    weights = [workout.plan.main_sets[0].weight for workout in workouts]
    assert (weights[0], sorted(weights)) == (55, weights)
    assert 55 < weights[-1] <= 67.5


def test_even_a_recovery_workout_ends_a_break_and_its_missed_rep_says_nothing(real_log):
    sore = {"soreness": {"hamstrings": 9}}
    workout = train(DECEMBER, "deadlift", last_set={"reps": 4}, check_in=sore)
    assert workout.plan.summary == "3 × 25 kg"
    assert planned(DECEMBER + timedelta(2), "deadlift") == (81.4, 52.5)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({}, 140.6),
        ({"rpe": 6}, 143.8),
        ({"rpe": 10}, 135.2),
        ({"reps": 10}, 147),
        ({"last_set": {"reps": 4}}, 135.2),
        ({"reps": 1}, 133),
        ({"weight": 100}, 140),
        ({"weight": 110, "rpe": 8.5}, 140.6),
        ({"reps": 0}, 133),
        ({"weight": 60}, 140),
        ({"weight": 60, "rpe": 9}, 133),
        ({"weight": 700}, 140),
        ({"week": 4, "reps": 1, "rpe": 10}, 140),
        ({"check_in": {"disruptions": ["injury:moderate"]}, "reps": 2}, 140),
    ],
)
def test_what_one_workout_does_to_a_max_of_140(max_140, how, expected):
    train(FRIDAY, **how)
    assert planned(FRIDAY + timedelta(3))[0] == expected


@pytest.mark.parametrize("start", ["log", "profile"])
def test_a_lifter_who_does_every_set_gets_heavier_plans(tmp_path, start):
    today = date.today() + timedelta(1)
    if start == "log":
        coach.import_log(
            strong_file(tmp_path, done((FRIDAY - today).days + 3, weight=120)), unit="kg"
        )
    else:
        eitherway("coach", "profile", "--max", "squat=140")
    workouts = [train(today + timedelta(weeks=week)) for week in range(13)]
    assert [workout.signals.week for workout in workouts] == [*range(1, 13), 1]
    assert [workouts[week].plan.summary for week in (0, 12)] == ["2 × 112.5 kg", "2 × 115 kg"]
    accessories = [workout.signals.accessory_weights["Front Squat"] for workout in workouts[1:]]
    assert accessories == sorted(accessories)


def test_leaving_the_small_plates_off_is_no_miss(max_140):
    for days in (0, 3, 6):
        day = FRIDAY + timedelta(days)
        train(day, week=1, weight=planned(day)[1] - 2.5, rpe=8.5)
    plan = coach.plan_workout("squat", day=day)
    assert (plan["max_kg"], plan["max_source"][:6]) == (141.7, "raised")


def test_eight_weeks_at_the_target_rpe_are_progress(max_140):
    for week in range(1, 9):
        target = PROGRAMME.day("squat", week)[1].rpe
        train(day := FRIDAY + timedelta(weeks=week - 1), week=week, rpe=target)
    assert planned(day) == (143.4, 115)


@pytest.mark.parametrize(
    ("how", "steps"), [({"reps": 10}, [147, 150]), ({"reps": 1}, [133, 119.2])]
)
def test_a_second_workout_confirms_a_large_move(max_140, how, steps):
    found = []
    for day in (FRIDAY, FRIDAY + timedelta(3)):
        train(day, week=1, weight=112.5, **how)
        found.append(planned(day)[0])
    assert found[0] == steps[0]
    assert abs(found[1] / 140 - 1) >= abs(steps[1] / 140 - 1) - 0.02 > 0.05


def test_a_max_typed_today_owes_nothing_to_an_earlier_break(real_log):
    eitherway("coach", "profile", "--max", "squat=100")
    today = date.today() + timedelta(1)
    workout = train(today, week=1)
    assert (workout.plan.summary, workout.plan.rationale) == ("2 × 80 kg", ())
    later = coach.plan_workout("squat", day=today + timedelta(7))
    assert (later["max_kg"], later["rationale"]) == (100.4, [])
    eitherway("coach", "profile", "--max", "bench=80")
    idle = coach.plan_workout("bench", day=date.today() + timedelta(12))
    assert idle["rationale"] == ["12 days since you typed the max: 5% lighter."]


def test_a_likely_typo_is_asked_about_and_moves_little_if_confirmed(tmp_path):
    coach.import_log(strong_file(tmp_path, done(7, weight=100, reps=1)), unit="kg")
    workout = _planning.plan(lifters.chosen(None), "squat", CheckIn(), day=FRIDAY, week=1)
    typo = (workout, "main-1", SetEntry(weight=100, reps=5), datetime.combine(FRIDAY, time(18)))
    with pytest.raises(_session.Doubtful, match="well over your max"):
        _session.tick(*typo)
    _session.tick(*typo, is_confirmed=True)
    assert planned(FRIDAY)[0] == 105


def test_a_typo_on_a_light_day_is_asked_about_too():
    eitherway("coach", "profile", "--max", "squat=142")
    workout = _planning.plan(lifters.chosen(None), "squat", CheckIn(), day=FRIDAY, week=3)
    entry = SetEntry(weight=122.5, reps=8)  # For 92.5.
    with pytest.raises(_session.Doubtful):
        _session.tick(workout, "main-1", entry, datetime.combine(FRIDAY, time(18)))


@pytest.mark.parametrize(
    ("length", "day", "sets"), [(28, 26, 1), (35, 26, 2), (35, 33, 1), (28, 40, 1)]
)
def test_a_cycle_may_be_longer_than_28_days(length, day, sets):
    eitherway("coach", "profile", "--cycle-length", length)
    assert len(coach.plan_workout("squat", one_rep_max=140, cycle_day=day)["main_sets"]) == sets


def test_a_deload_is_not_reported_as_a_fallen_max(max_140):
    train(FRIDAY, week=4)
    assert "max held at 140 kg" in " ".join(_statements(FRIDAY))


def _statements(day):
    facts = _briefing.one_week(lifters.chosen(None), day).facts
    return [one.text for one in statements(facts, Units("kg"))]


@pytest.mark.parametrize("habits", HABITS)
def test_a_year_of_simulated_lifters(habits):
    for kind in ("steady", "stalled"):
        days = [day for seed in range(4) for day in year_of(kind, habits, seed)]
        assert sum(day.demand > 1 for day in days) <= len(days) / 50  # The sample is small.
        assert max(day.demand for day in days) < 1.07
        assert 0.9 < median(day.estimate for day in days) < 1.05
        assert all(0.7 < day.estimate < 1.2 for day in days)


def test_sets_count_when_they_were_done(store, max_140):
    train(FRIDAY, hour=7)
    old_plan = _planning.plan(
        lifters.chosen(None), "squat", CheckIn(), day=FRIDAY - timedelta(6), week=1
    )
    evening = datetime.combine(FRIDAY, time(19, 5))
    _session.tick(old_plan, "main-1", SetEntry(weight=110, reps=5), evening)
    _session.tick(old_plan, "main-1", SetEntry(weight=110, reps=4), evening + timedelta(3))
    *_, last = coach.export_sets()
    assert (last["date"], last["reps"]) == ("2026-03-06T19:05:00", 4)
    assert coach.weekly_brief(FRIDAY)["facts"]["workouts"] == 2


def test_a_workout_that_is_ticked_and_imported_counts_once(store, max_140, tmp_path):
    workout = train(FRIDAY, hour=17)
    before = list(coach.export_sets())
    same = done(0, "Squat (Barbell)", 112.5) + done(0, "Squat (Barbell)", 112.5, reps=4)
    file = strong_file(tmp_path, same + done(0, "Curl", 20) + done(-1, weight=112.5))
    assert coach.import_log(file, unit="kg")["imported"] == 2
    assert coach.import_log(file, unit="kg")["imported"] == 0
    assert len(list(coach.export_sets())) == len(before) + 2
    assert coach.weekly_brief(FRIDAY)["facts"]["workouts"] == 2
    _session.untick(workout, "main-2")  # The other app's set now stands for it.
    assert len(list(coach.export_sets())) == len(before) + 2


def test_imports_are_undone_from_the_last(store, tmp_path):
    def tokens():
        with database.reading() as connection:
            return [one.token for one in imports.of_lifter(connection, lifter.id)]

    states = [[]]
    for history, options in [
        (done(9), {"unit": "lb"}),
        (done(9) + done(2), {"unit": "kg"}),
        (done(1, "Curl"), {"unit": "kg", "replace": True}),
    ]:
        coach.import_log(strong_file(tmp_path, history), **options)
        states.append(list(coach.export_sets()))
    lifter = lifters.chosen(None)
    with pytest.raises(Problem, match="Undo that one first"):
        _importing.undo(lifter, tokens()[1])
    for token, state in zip(tokens(), states[-2::-1], strict=True):
        for _ in range(2):
            _importing.undo(lifter, token)
            assert list(coach.export_sets()) == state


@pytest.mark.parametrize(
    ("typed", "plates"),
    [
        ("20, 10, 2,5, 1,25", "20 10 2.5 1.25"),
        ("20;10;2,5 ; 0,5x2", "20 10 2.5 0.5x2"),
        ("45,25,10,5,2.5", "45 25 10 5 2.5"),
        ("20 x 2, 10,5, 2.5×4,", "20x2 10 5 2.5x4"),
        ("20 kg 5kg x 10 1.25x10", "20 5kgx10 1.25x10"),
    ],
)
def test_plates_are_read(typed, plates):
    assert format_plates(parse_plates(typed, "kg"), "kg") == plates


@pytest.mark.parametrize(
    ("typed", "question"),
    [
        ("2x20 2x10", "plates of 20 kg"),
        ("20x2 4x2.5", "plates of 2.5 kg"),
        ("20 4x1,25", "commas"),
        ("20,10,2,5,1,25", "which commas"),
        ("45lb 25lb", "the unit is kg"),
    ],
)
def test_plates_are_asked_about(typed, question):
    with pytest.raises(Problem, match=question):
        parse_plates(typed, "kg")
