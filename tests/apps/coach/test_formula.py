import pytest

from eitherway.apps.coach._training.barbell import Barbell, usual_barbell
from eitherway.apps.coach._training.exercises import identity
from eitherway.apps.coach._training.maxes import estimate
from eitherway.apps.coach._workout_decision import todays_workout
from eitherway.plugin import Problem
from tests.support.coach import PROGRAMME, done, max_of, signals


@pytest.fixture(autouse=True)
def no_log(monkeypatch):
    monkeypatch.setenv("EITHERWAY_STORE", "off")


def planned(**given):
    return todays_workout(signals(**given), PROGRAMME).value


def main_work(**given):
    sets = planned(**given).main_sets
    return (len(sets), sets[0].reps, sets[0].weight) if sets else "skip"


def rated(*rpes, target=8.5):
    return [s for days, rpe in enumerate(rpes) for s in done(9 - days, rpe=rpe, target_rpe=target)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (2, 5, 112.5)),
        ({"soreness": {"quads": 8}}, (1, 5, 107.5)),
        ({"history": rated(9.5, 9.5)}, (2, 5, 110)),
        ({"disruptions": ["injury:minor"]}, (2, 5, 90)),
        ({"disruptions": ["injury:moderate"]}, (1, 5, 67.5)),
        ({"disruptions": ["injury:major"]}, "skip"),
        ({"disruptions": ["injury:major"], "soreness": {"quads": 9}}, "skip"),
        ({"disruptions": ["injury:major"], "week": 4}, "skip"),
    ],
)
def test_the_worked_examples(given, expected):
    assert main_work(**given) == expected


@pytest.mark.parametrize(
    ("given", "sets", "weight"),
    [
        ({"history": rated(9.5)}, 2, 200),
        ({"history": rated(9, 9.5)}, 2, 195),
        ({"history": rated(9.5, 10)}, 2, 190),
        ({"history": rated(10, 10, 8, 7.5)}, 2, 205),
        ({"history": rated(7, 7.5)}, 2, 210),
        ({"history": rated(9.5, 9.5, target=9.5)}, 2, 200),
        ({"history": rated(9.5, 9.5, target=None)}, 2, 195),
        ({"history": rated(6, 6, target=None)}, 2, 200),
        ({"history": done(50) + done(3, weight=0, reps=20)}, 1, 160),
        ({"history": done(50) + done(0)}, 2, 200),
        ({"sleep": 2, "energy": 1}, 1, 190),
        ({"sleep": 5, "energy": 2}, 2, 195),
        ({"sleep": 4, "energy": 3}, 2, 200),
        ({"sleep": 4, "energy": 4}, 2, 205),
        *(({"cycle_day": day}, 1, 190) for day in (1, 5, 24, 28)),
        *(({"cycle_day": day}, 2, 200) for day in (6, 16)),
        *(({"cycle_day": day}, 2, 195) for day in (17, 23)),
        ({"history": done(9)}, 2, 200),
        *(({"history": done(days)}, 2, 190) for days in (10, 20)),
        *(({"history": done(days)}, 1, 180) for days in (21, 41)),
        ({"history": done(42) + done(1, warmup=True) + done(1, "Front Squat")}, 1, 160),
        ({"soreness": {"quads": 4, "chest": 10}}, 2, 200),
        ({"soreness": {"quads": 2, "glutes": 5}}, 1, 200),
        ({"soreness": {"lower_back": 7}}, 1, 190),
        ({"soreness": {"quads": 9}, "sleep": 1, "energy": 1}, 3, 80),
        ({"history": done(1, sets=19)}, 1, 200),
        ({"history": done(5, sets=20)}, 2, 200),
        ({"history": done(1, sets=19), "soreness": {"quads": 9}}, 1, 80),
        ({"disruptions": ["illness:minor"], "sleep": 5, "energy": 5}, 2, 200),
        ({"disruptions": ["illness:moderate"]}, 1, 150),
        ({"disruptions": ["fatigue:minor", "travel:minor"]}, 2, 140),
        ({"disruptions": ["fatigue:minor"], "history": done(50)}, 1, 160),
        ({"disruptions": ["injury:major:bench,deadlift"]}, 2, 200),
        ({"week": 4, "sleep": 1, "energy": 1, "cycle_day": 1, "history": done(50)}, 3, 100),
        ({"week": 4, "soreness": {"quads": 7}}, 1, 95),
        ({"week": 9, "sleep": 5, "energy": 5, "history": rated(5, 5)}, 4, 237.5),
    ],
)
def test_each_step_from_a_base_of_200(given, sets, weight):
    assert main_work(one_rep_max=250, **given)[::2] == (sets, weight)


@pytest.mark.parametrize("history", [done(4, sets=20), done(0, "Deadlift", sets=18)])
def test_at_a_weekly_cap_the_lift_and_its_accessories_are_skipped(history):
    plan = planned(history=history)
    assert (plan.main_sets, plan.warmups, plan.accessories) == ((), (), ())
    assert plan.rationale[0].endswith("skip the squat.")


def test_the_twelve_weeks_and_their_repeat():
    def weeks(lift):
        return [main_work(lift=lift, week=week, one_rep_max=200) for week in range(1, 14)]

    heavy = [(2, 5, 160), (2, 3, 170), (4, 1, 180)]
    explosive = [(3, 8, 130), (2, 6, 140), (2, 2, 150)]
    rep = [(3, 8, 140), (3, 4, 160), (3, 3, 170)]
    for lift, days in {
        "squat": (heavy, rep, explosive),
        "bench": (rep, explosive, heavy),
        "deadlift": (explosive, heavy, rep),
    }.items():
        cycle = [work for block in zip(*days, strict=True) for work in (*block, (3, 5, 80))]
        assert weeks(lift) == [*cycle, cycle[0]]


def test_only_a_step_that_changes_something_is_in_the_rationale():
    assert planned().rationale == ()
    assert planned(sleep=1, energy=2, soreness={"quads": 5}, cycle_day=20).rationale == (
        "Sleep 1/5 and energy 2/5: 1 set fewer, 5% lighter.",
        "Cycle day 20: 2.5% lighter.",
    )


def test_warmups_and_accessories_follow_the_work():
    def around(**given):
        plan = planned(**given)
        accessories = [(len(one.sets), one.sets[0].weight) for one in plan.accessories]
        return [(s.weight, s.reps) for s in plan.warmups], accessories

    assert around() == ([(45, 5), (67.5, 3), (85, 2), (102.5, 1)], [(3, 62.5), (3, 85)])
    assert around(disruptions=["injury:moderate"])[1] == [(2, 37.5), (2, 50)]
    assert around(history=done(9, "Front Squat (Barbell)", 50, 10))[1][0] == (3, 50)
    assert around(history=done(300, "Front Squat", 50, 10))[1][0] == (3, 62.5)
    assert around(history=done(9, "Front Squat", 200, 10))[1][0] == (3, 125)
    assert around(one_rep_max=30)[0] == [(20, 5), (22.5, 1)]


def test_loading():
    assert [usual_barbell("kg").nearest(w) for w in (5, 101.24, 101.25)] == [20, 100, 102.5]
    fives = Barbell(unit="lb", bar=45, plates=[(45, None), (25, None), (10, None), (5, None)])
    assert (fives.loads(126, 140), fives.plates_for(135)) == ([135], (45,))
    assert Barbell(unit="kg", bar=20, plates=[(25, None), (15, None)]).plates_for(80) == (15, 15)
    assert Barbell(unit="kg", bar=15, plates=[(10, 2), (5, 1)]).loads() == [15, 25, 35, 45, 55, 65]
    first = planned(barbell=usual_barbell("lb"), one_rep_max=315).main_sets[0]
    assert (first.weight, first.weight_kg, first.plates_per_side) == (
        250,
        113.398,
        (45, 45, 10, 2.5),
    )
    with pytest.raises(Problem, match="no room above the 20 kg bar"):
        planned(one_rep_max=21)


@pytest.mark.parametrize(
    ("reps", "rpe", "expected"),
    [(1, None, 100), (6, None, 120), (1, 10, 100), (5, 8, 123.3), (5, 8.5, 121.4), (10, 6, 133.3)],
)
def test_a_set_s_estimate(reps, rpe, expected):
    (one,) = done(0, reps=reps, rpe=rpe)
    assert round(estimate(one, PROGRAMME.estimate.chart), 1) == expected


@pytest.mark.parametrize(
    "typos",
    [done(3, weight=825, sets=3), done(3, weight=225) + done(6, weight=225), done(1, reps=55)],
)
def test_a_typo_is_never_the_max(typos):
    usual = [s for days in range(2, 30, 5) for s in done(days, reps=6)]
    history = sorted(done(200, weight=110, reps=6) + usual + typos)
    assert max_of(history).kg == pytest.approx(120)


def test_a_heavy_day_among_light_ones_is_believed_and_an_old_one_is_not():
    light = [s for days in (9, 7, 5) for s in done(days, weight=90, sets=3)]
    assert max_of([*light, *done(2, weight=140, sets=3)]).done.weight_kg == 140
    assert max_of(done(999) + done(2, weight=60, reps=15)) is None


def test_two_typos_do_not_vouch_for_each_other():
    history = [
        s for day, kg in enumerate((400, 400, 100, 100)) for s in done(day, weight=kg, reps=1)
    ]
    assert max_of(history).kg == 100


@pytest.mark.parametrize(
    ("lift", "other", "sets", "room"),
    [
        *(
            ("squat", "Squat", 19, 1),
            ("bench", "Bench Press", 20, 2),
            ("deadlift", "Deadlift", 17, 1),
        ),
        *(("deadlift", "Squat", 32, 2), ("squat", "Deadlift", 17, 2), ("bench", "Squat", 40, 3)),
    ],
)
def test_sets_are_cut_to_the_weekly_caps(lift, other, sets, room):
    assert main_work(lift=lift, history=done(1, other, sets=sets))[0] == room


def test_a_single_workout_may_climb_but_not_leap():
    def top(*weights):
        sets = [s for weight in weights for s in done(0, weight=weight, reps=1)]
        return max_of(sets).kg

    assert (top(20, 60, 100), top(20, 100, 100), top(100, 100, 300)) == (100, 100, 100)
    assert top(60, 60, 500, 500) == 60


def test_names_of_the_lifts():
    same = {
        "squat": ["Squat", "Squat (Barbell)", "Barbell Back Squat", "Low-Bar Squats", "Kniebeuge"],
        "bench": ["Flat Barbell Bench Press", "Bench Press (Barbell)", "Développé Couché (Barre)"],
        "deadlift": ["Deadlift (Barbell)", "Conventional Deadlift", "Kreuzheben (Langhantel)"],
    }
    assert {lift: {*map(identity, names)} for lift, names in same.items()} == {k: {k} for k in same}
    others = [
        *("Front Squat (Barbell)", "Goblet Squat", "Squat (Smith Machine)", "Squat (Bodyweight)"),
        *("Bench Press (Dumbbell)", "Incline Bench Press", "Bench Dip", "Romanian Deadlift"),
    ]
    assert not {*map(identity, others)} & same.keys()
