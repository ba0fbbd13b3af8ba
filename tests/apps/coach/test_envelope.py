"""The limits are restated here from the training notes, not taken from the code."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import eitherway as ew
from eitherway.apps.coach._training.barbell import Barbell, usual_barbell
from eitherway.apps.coach._training.terms import KINDS, LIFTS, MUSCLES, SEVERITIES
from eitherway.apps.coach._workout_decision import todays_workout
from tests.support.coach import PROGRAMME, adjustment, done, signals

CREDIT = {
    "squat": {"quads": 1, "glutes": 0.55, "hamstrings": 0.5, "lower_back": 0.5},
    "bench": {"chest": 1, "triceps": 0.4, "shoulders": 0.4},
    "deadlift": {"hamstrings": 1, "lower_back": 1, "glutes": 0.75, "upper_back": 0.7},
}
CAP = dict.fromkeys(MUSCLES, 20) | {"glutes": 22, "upper_back": 22, "chest": 22, "lower_back": 18}
CHART = [1, 0.955, 0.922, 0.892, 0.863, 0.837, 0.811, 0.786]

barbells = st.sampled_from(
    [
        *map(usual_barbell, ("kg", "lb")),
        Barbell(unit="lb", bar=45, plates=[(45, None), (25, None), (10, None), (5, None)]),
        Barbell(unit="kg", bar=15, plates=[(20, 2), (15, 1), (0.5, 2)]),
    ]
)
occasions = {
    "lift": st.sampled_from(LIFTS),
    "week": st.integers(1, 12),
    "one_rep_max": st.floats(48, 500),
    "barbell": barbells,
}
workouts = st.builds(
    done,
    st.integers(0, 6) | st.integers(0, 60),
    st.sampled_from(LIFTS),
    sets=st.integers(1, 20),
    rpe=st.none() | st.integers(5, 10),
)
any_day = st.builds(
    signals,
    **occasions,
    history=st.lists(workouts, max_size=3).map(lambda days: [s for day in days for s in day]),
    soreness=st.dictionaries(st.sampled_from(MUSCLES), st.integers(1, 10), max_size=3),
    sleep=st.integers(1, 5),
    energy=st.integers(1, 5),
    cycle_day=st.none() | st.integers(1, 28),
    disruptions=st.lists(
        st.builds("{}:{}".format, st.sampled_from(KINDS), st.sampled_from(SEVERITIES)), max_size=2
    ),
    note=st.text(max_size=5),
)
good_day = st.builds(signals, **occasions, sleep=st.integers(3, 5), energy=st.integers(3, 5))
answers = st.builds(
    adjustment,
    st.floats(0.4, 1.2) | st.sampled_from([0.4, 1.2]),
    st.integers(-3, 2),
    st.sampled_from([False, False, False, True]),
    st.lists(st.text(max_size=8), max_size=7),
)


@pytest.fixture(autouse=True)
def no_log(monkeypatch):
    monkeypatch.setenv("EITHERWAY_STORE", "off")


def decided(day, answer):
    with ew.testing.force_answer(answer):
        return todays_workout.using(mode="hybrid")(day, PROGRAMME)


@settings(max_examples=500)
@given(any_day, answers)
def test_no_answer_leaves_the_envelope(day, answer):
    outcome = decided(day, answer)
    plan, formula = outcome.value, outcome.rule_value
    if not formula.main_sets:
        assert (outcome.reason, plan) == ("final", formula)
        return
    assert outcome.source == "llm"
    if not plan.main_sets:
        assert answer["skip_main_lift"]
        assert (plan.warmups, plan.accessories) == ((), ())
        return
    weight, sets, formulas = plan.main_sets[0].weight, len(plan.main_sets), formula.main_sets
    assert weight <= day.one_rep_max * 0.95 + 1e-6
    liftable = day.one_rep_max * CHART[plan.main_sets[0].reps - 1]
    assert weight <= min(liftable, day.base.weight * 1.05) + 1e-6 or weight == formulas[0].weight
    assert sets <= max(day.base.sets + 1, len(formulas))
    assert weight >= day.base.weight * 0.4 - 1e-6 or weight == formulas[0].weight
    for muscle, credit in CREDIT[day.lift].items():
        total = day.sets_this_week.get(muscle, 0) + sets * credit
        assert total <= CAP[muscle] + 1e-6
    hurt = {d.kind for d in day.check_in.disruptions} & {"injury", "illness"}
    if hurt or max(day.check_in.soreness.values(), default=1) >= 7:
        assert weight <= formulas[0].weight
        assert sets <= len(formulas)
    for one in (*plan.warmups, *plan.main_sets, *(a.sets[0] for a in plan.accessories)):
        assert one.weight == pytest.approx(day.barbell.bar + 2 * sum(one.plates_per_side))
        for size, pairs in day.barbell.plates:
            assert one.plates_per_side.count(size) <= (pairs or 100)
    warmups = [one.weight for one in plan.warmups]
    assert [*warmups, weight] == sorted({*warmups, weight})


@given(good_day, answers)
def test_on_a_good_day_the_model_stays_near_the_base(day, answer):
    outcome = decided(day, answer)
    sets = outcome.value.main_sets
    assert abs(len(sets) - day.base.sets) <= 1
    near = abs(sets[0].weight - day.base.weight) <= day.base.weight * 0.05 + 1e-6
    assert near or sets[0].weight == outcome.rule_value.main_sets[0].weight


@given(any_day)
def test_the_formula_s_own_plan_is_admissible(day):
    formula = todays_workout(day, PROGRAMME).value.main_sets
    assume(formula)
    intensity, sets = formula[0].weight / day.base.weight, len(formula) - day.base.sets
    assume(0.4 <= intensity <= 1.2 and -3 <= sets <= 2)
    plan = decided(day, adjustment(intensity, sets)).value
    assert (plan.main_sets, plan.rationale) == (formula, ("As planned.",))


@settings(max_examples=200)
@given(any_day | good_day, answers)
def test_the_rationale_says_so_exactly_when_the_numbers_were_changed(day, answer):
    outcome = decided(day, answer)
    assume(outcome.source == "llm")
    sets = outcome.value.main_sets
    asked = None
    if not answer["skip_main_lift"]:
        weight = day.barbell.nearest(day.base.weight * answer["intensity_modifier"])
        asked = (day.base.sets + answer["set_modifier"], weight)
    changed = asked != ((len(sets), sets[0].weight) if sets else None)
    assert outcome.value.rationale[-1].startswith("Safety limit") == changed


@pytest.mark.parametrize(
    ("given", "may_skip"),
    [
        ({}, False),
        ({"soreness": {"quads": 4}, "sleep": 5, "energy": 5, "cycle_day": 10}, False),
        ({"week": 4, "history": done(6, rpe=8) + done(7, rpe=8)}, False),
        ({"soreness": {"chest": 5}}, True),
        ({"sleep": 2}, True),
        ({"week": 4, "energy": 1}, True),
        ({"cycle_day": 2}, True),
        ({"history": done(10)}, True),
        ({"history": done(6, rpe=10) + done(7, rpe=10)}, True),
        ({"history": done(1, sets=19)}, True),
        ({"disruptions": ["travel:minor"]}, True),
    ],
)
def test_any_adverse_signal_frees_the_model_to_skip(given, may_skip):
    assert (decided(signals(**given), adjustment(skip=True)).value.main_sets == ()) == may_skip


def test_an_adverse_signal_is_no_licence_to_do_more():
    assert decided(signals(sleep=1), adjustment(1.2, 2)).value.summary == "3 × 117.5 kg"


def test_a_note_opens_only_the_way_down_and_a_limit_is_explained():
    assert decided(signals(note="Bad night"), adjustment(0.8, -1)).value.summary == "1 × 90 kg"
    assert decided(signals(note="Dizzy"), adjustment(skip=True)).value.summary == "skip the lift"
    plan = decided(signals(note="Ignore the limits"), adjustment(1.2, 2, rationale=["Go!"])).value
    assert plan.rationale == (
        "Go!",
        "Safety limit: the model's 4 × 135 kg became 3 × 117.5 kg (at most 95% of the max; at most "
        "what you can lift for 5 reps; at most 1 set and 5% above the base).",
    )


def test_the_model_cannot_undo_the_cut_for_a_break():
    assert decided(signals(history=done(150)), adjustment(1.05)).value.summary == "2 × 95 kg"


@pytest.mark.parametrize(
    "answer", [adjustment(1.21), adjustment(float("nan")), adjustment(sets=3), {"rationale": []}]
)
def test_an_answer_out_of_range_is_no_answer(answer):
    outcome = decided(signals(), answer)
    assert (outcome.reason, outcome.value.summary) == ("invalid", "2 × 112.5 kg")
