"""What a brief says."""

import re
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import eitherway as ew
from eitherway.apps.coach._training.history import LoggedSet
from eitherway.apps.coach._training.profile import Profile
from eitherway.apps.coach._weeks.brief import Choice, Offer, by_code, by_model
from eitherway.apps.coach._weeks.facts import facts_by_week
from eitherway.apps.coach._weeks.statements import statements
from eitherway.apps.coach._weeks.units import Units
from tests.support.coach import FRIDAY, PROGRAMME, choice, done


def weeks(*days, today=date.max):
    sets = sorted((s for day in days for s in day), key=lambda s: s.at)
    return facts_by_week(sets, PROGRAMME, Profile(), today)


def latest(*days):
    return [*weeks(*days).values()][-1]


def said(*days, unit="kg"):
    return statements(latest(*days), Units(unit))


def offered(*days, today=date.max):
    return Offer.of([*weeks(*days, today=today).values()][-1], Units("kg"))


def outing(days_ago, km, minutes, name="Running (Treadmill)"):
    return done(days_ago, name, 0, 0, metres=km * 1000, seconds=minutes * 60)


def test_a_return_names_the_gap_whoever_writes():
    true = offered(done(28, sets=4), done(0, weight=90, sets=2), done(0, warmup=True))
    assert by_code(true).text == (
        "Back after 3 weeks off, last training in the week of 2 February 2026. "
        "The week has 1 workout, with 2 working sets totalling 900 kg. "
        "Tonnage fell 55% to 900 kg, from 2,000 kg in the week of 2 February 2026."
    )
    assert by_model(Choice(**choice("B")), true).text == (
        "Back after 3 weeks off, last training in the week of 2 February 2026. "
        "The week has 1 workout, with 2 working sets totalling 900 kg. "
        "Tonnage fell 55% to 900 kg, from 2,000 kg in the week of 2 February 2026. "
        "Next week, keep building back gradually."
    )


def test_a_runner_s_and_rider_s_week():
    days = (outing(8, 70, 420), outing(7, 70, 420), outing(1, 80, 400), outing(0, 8, 40))
    assert by_code(offered(*days)).text == (
        "Longest yet: run 80 km (was 70 km). "
        "Running averaged 5:00 per km, faster than 6:00 per km the week before. "
        "The week has 2 workouts, with 2 runs covering 88 km at 5:00 per km."
    )
    assert "Running distance fell 37% to 88 km, from 140 km the week before." in [
        statement.text for statement in said(*days)
    ]
    others = (outing(0, 5, 60, "Walking"), done(0, "Bicycle Crunch", 0, 20))
    rides = (outing(0, 32.187, 60, "Cycling"), outing(2, 0, 30, "Stationary Bike"), *others)
    assert said(*rides, unit="lb")[0].text == (
        "The week has 2 workouts, with 1 working set and 2 rides lasting 1 h 30 min."
    )
    assert said(rides[0], unit="lb")[0].text.endswith("1 ride covering 20 mi at 20 mph.")
    assert latest(*rides).sports["ride"].seconds == 5400


def test_weeks_are_iso_weeks_across_the_new_year():
    days = ["2024-12-29 23:59", "2024-12-30 00:00", "2025-01-05 23:59", "2025-01-06 00:00"]
    found = weeks([LoggedSet(datetime.fromisoformat(day), "Squat", 100, 5) for day in days])
    assert [(monday, week.workouts, week.streak) for monday, week in found.items()] == [
        *((date(2024, 12, 23), 1, 1), (date(2024, 12, 30), 2, 2), (date(2025, 1, 6), 1, 3))
    ]


def test_records():
    def records(*days):
        usual = (done(days_ago) for days_ago in (30, 28, 21, 14))
        return [(r.exercise, r.kind, round(r.value)) for r in latest(*usual, *days).records]

    assert records(done(0, "Barbell Squat", 105, 1)) == [("squat", "weight", 105)]
    assert records(done(0, reps=6)) == [("squat", "estimated_max", 120)]
    assert records(done(7, "Pull Up", 0, 8), done(0, "Pull Up", 0, 9)) == [("Pull Up", "reps", 9)]
    assert records(done(0, weight=100.017), done(0, "Curl"), done(0, weight=110, warmup=True)) == []
    assert records(done(0, weight=500)) == []
    rides = [
        outing(days, km, km * 3, "Cycling") for days, km in ((21, 8), (14, 100), (7, 8), (0, 20))
    ]
    assert records(*rides) == records(outing(7, 3, 15) * 4, outing(0, 6, 30)) == []
    assert records(outing(7, 5, 25), outing(0, 50, 25)) == []
    assert records(done(7, "Fly Low to High", 9), done(0, "Fly High to Low", 10)) == []
    # The 150 may have been real, so 105 is no heaviest weight.
    assert records(done(7, weight=150), done(0, weight=105)) == [("squat", "estimated_max", 122)]
    assert records(done(7, "Dip (Assisted)", 20), done(0, "Dip (Assisted)", 25)) == []


def test_nothing_is_said_from_a_part_or_from_a_slip():
    def text(*days):
        return " ".join(statement.text for statement in said(*days))

    assert "2 runs covering 22 km." in text(outing(1, 20, 0), outing(0, 2, 8))
    mixed = text(outing(7, 20, 100), outing(1, 10, 50), outing(0, 0, 110))
    assert ("Running time rose 60%" in mixed, "km" in mixed) == (True, False)
    assert "Tonnage" not in text(done(14), done(7), done(0), done(0, weight=1000))
    assert latest(done(0, "Pull Up (Assisted)", 40)).tonnage_kg == 0


@pytest.mark.parametrize(
    "name",
    [
        *("Chin Up (Assisted)", "Klimmzug (unterstützt)", "Traction (assistée)"),
        *(
            "Dominadas asistidas",
            "Barra fixa assistida",
            "Подтягивания (поддержка)",
            "辅助引体向上",
        ),
    ],
)
def test_less_help_is_a_record_and_no_tonnage(name):
    more, less = (latest(done(7, name, 25), done(0, name, kg)) for kg in (30, 20))
    assert (more.records, more.tonnage_kg, less.tonnage_kg) == ((), 0, 0)
    assert (
        f"{name} 20 kg of help for 5 (was 25 kg of help)" in statements(less, Units("kg"))[1].text
    )


@pytest.mark.parametrize("name", ["Brustunterstütztes Rudern", "Pull Up (Unassisted)"])
def test_support_is_no_assistance(name):
    assert latest(done(0, name, 20)).tonnage_kg == 100


def test_a_week_in_progress_says_so_and_meets_the_same_days():
    days = (done(11), done(9, sets=2), done(7, sets=3), done(4))
    monday, wednesday = (offered(*days, today=FRIDAY - timedelta(ago)) for ago in (4, 2))
    texts = [statement.text for statement in monday.statements]
    assert "Tonnage held at 500 kg, as in the same days of the week before." in texts
    assert by_code(wednesday).text == (
        "This week is still in progress. "
        "Tonnage fell 67% to 500 kg, from 1,500 kg in the same days of the week before. "
        "There was 1 workout fewer than in the same days of the week before. "
        "So far the week has 1 workout, with 1 working set totalling 500 kg."
    )
    assert by_model(Choice(**choice()), monday).text.startswith("This week is still in progress.")


def test_only_advice_that_applies_is_offered():
    def advice(*days):
        return [one.key for one in offered(*days).advice]

    assert advice(done(7), done(0)) == ["steady"]
    assert advice(done(7), done(0, weight=105, sets=2)) == ["hold_volume", "consolidate", "steady"]
    assert advice(done(8, "Deadlift"), done(7), done(0)) == [
        "routine",
        "include_deadlift",
        "steady",
    ]


lifting = st.builds(
    done,
    st.integers(0, 20),
    st.sampled_from(["Squat", "Bench Press", "Curl"]),
    st.sampled_from([0, 60, 60.01, 62.5, 100]),
    st.integers(1, 15),
    st.integers(1, 3),
    warmup=st.booleans(),
)
moving = st.builds(
    outing,
    st.integers(0, 20),
    st.sampled_from([0, 0.04, 5, 5.01, 42]),
    st.sampled_from([0.1, 25, 25.01, 200]),
    st.sampled_from(["Run", "Cycling"]),
)


@given(st.lists(lifting | moving, min_size=1, max_size=14), st.sampled_from(["kg", "lb"]))
def test_every_direction_agrees_with_its_own_figures(days, unit):
    def number(text):
        return float(text.replace(",", "").replace(":", "."))

    for facts in weeks(*days).values():
        true = statements(facts, Units(unit))
        assert len({statement.key for statement in true}) == len(true) >= 2
        assert 2 <= len(by_code(Offer(true, [])).statements) <= 3
        text = " ".join(statement.text for statement in true)
        n = r"([\d,.:]*\d) (?:kg|lb|km|mi\b|reps?)"
        for way, new, old in re.findall(rf"(rose|fell)(?: [\d,]+%)? to {n}, from {n}", text):
            assert number(new) > number(old) if way == "rose" else number(new) < number(old)
        for new, old in re.findall(rf"{n}(?: for \d+)? \(was {n}\)", text):
            assert number(new) > number(old)
        for new, per, way, old in re.findall(r"averaged (\S+) (.*?), (\w+er) than (\S+)", text):
            assert (number(new) < number(old)) == ((way == "faster") == per.startswith("per"))


@pytest.mark.parametrize("note", ["You got ill this week.", "Take a rest day if you feel tired."])
def test_the_model_s_own_words_stay_out_of_the_text(note):
    true = offered(done(7), done(0))
    brief = by_model(Choice(**choice(note=note)), true)
    assert (brief.note, brief.text) == (note, by_model(Choice(**choice(note="")), true).text)


@pytest.mark.parametrize(
    "note", ["88 km, up from 140", "Eighty-eight, wow", "You did \uff18\uff18", "That is ½ of it"]
)
def test_a_note_with_a_figure_is_left_out(note):
    assert by_model(Choice(**choice(note=note)), offered(done(7), done(0))).note is None


def test_the_model_chooses_only_among_what_is_offered():
    true = offered(done(7, "Plank", 0, 0, seconds=60), done(0, "Plank", 0, 0, seconds=60))
    with pytest.raises(ew.Reject, match=r"no fact H\. Choose from A, B"):
        by_model(Choice(**choice("H")), true)
    with pytest.raises(ew.Reject, match=r"no advice Q\. Choose from P"):
        by_model(Choice(**choice(focus="Q")), true)
    assert by_model(Choice(**choice("BB")), true).text == (
        "The week has 1 workout. There were as many workouts as the week before. "
        "Next week, keep to your plan, and sleep and eat well."
    )
