"""What is a lifter's own: their time zone, their data and their leaving."""

import json
from datetime import timedelta

import pytest

import eitherway as ew
from eitherway.apps import coach
from eitherway.apps.coach import _archiving, _briefing, _importing
from eitherway.apps.coach._data import imports, lifters
from eitherway.apps.coach._data.tables import database
from eitherway.plugin import Problem
from tests.apps.coach.test_training import train
from tests.support.coach import FRIDAY, choice, done, strong_file
from tests.support.decisions import records, router
from tests.support.processes import eitherway, shared

LOS_ANGELES = ("coach", "profile", "--time-zone", "america/los angeles")


def dates(**options):
    return [row["date"] for row in coach.export_sets(**options)]


@pytest.mark.parametrize("zone_first", [True, False])
def test_strava_s_times_follow_the_zone_and_a_run_from_two_apps_counts_once(
    store, tmp_path, zone_first
):
    steps = [
        lambda: eitherway(*LOS_ANGELES),
        lambda: coach.import_log(shared("workouts/strava.csv")),
    ]
    for step in steps if zone_first else steps[::-1]:
        step()
    assert dates() == ["2025-03-03T22:30:00"]
    (garmin := tmp_path / "garmin.csv").write_text(
        "Activity Type,Date,Distance,Time\n"
        "Running,2025-03-03 22:30:41,5.24,00:30:09\nRunning,2025-03-03 07:00:00,5.2,00:30:00\n"
    )
    assert [coach.import_log(garmin, unit="kg")["imported"] for _ in range(2)] == [1, 0]
    eitherway("coach", "profile", "--time-zone", "Asia/Kolkata")
    again = coach.import_log(shared("workouts/strava.csv"))
    assert (again["imported"], again["corrected"]) == (0, 1)
    assert dates() == ["2025-03-03T07:00:00", "2025-03-04T12:00:00"]


def test_today_is_the_lifter_s_own():
    days = []
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):  # They are 25 hours apart.
        eitherway("coach", "profile", "--time-zone", zone)
        days.append(coach.plan_workout("squat", one_rep_max=100)["date"])
    assert days[0] > days[1]
    assert (
        "such as America/Los_Angeles" in eitherway("coach", "profile", "--time-zone", "../x").stderr
    )


@pytest.fixture
def trained(store, tmp_path):
    eitherway(*LOS_ANGELES, "--plates", "20 10 5 2.5 1.25")
    coach.import_log(strong_file(tmp_path, done(14, weight=120) + done(0, weight=112.5)), unit="kg")
    train(FRIDAY, rpe=8, last_set={"reps": 0})
    train(FRIDAY + timedelta(7), check_in={"note": "My knee"})
    with ew.testing.force_answer(choice()):
        assert coach.weekly_brief(generate=True)["source"] == "llm"
    _briefing.every_week(lifters.chosen(None))
    (file := tmp_path / "all.json").write_text(eitherway("coach", "export", "--all").stdout)
    return file


def without_ids(text):
    data = json.loads(text)
    for one in (*data["sets"], *data["workouts"], *data["weeks"]):
        for key in ("id", "lifter_id", "workout_id"):
            one.pop(key, None)
    data["sets"].sort(key=str)
    return data | {"name": None}


@pytest.mark.parametrize("has_left", [False, True])
def test_a_download_imports_unchanged(trained, has_left):
    assert coach.import_log(trained)["imported"] == 0
    if has_left:
        eitherway("coach", "delete", "--lifter", "Me")
    counts = [coach.import_log(trained, lifter="Twin")["imported"] for _ in range(2)]
    assert counts == [len(json.loads(trained.read_text())["sets"]), 0]
    twin = lifters.chosen("Twin")
    assert without_ids(_archiving.download(twin)) == without_ids(trained.read_text())
    with database.reading() as connection:
        (one,) = imports.of_lifter(connection, twin.id)
    _importing.undo(twin, one.token)
    left = json.loads(_archiving.download(twin))
    assert left["sets"] == left["workouts"] == []


def test_the_lines_of_an_export_import_too(trained, tmp_path):
    (file := tmp_path / "sets.jsonl").write_text(exported := eitherway("coach", "export").stdout)
    coach.import_log(file, lifter="Twin")
    assert eitherway("coach", "export", "--lifter", "Twin").stdout == exported
    assert coach.import_log(file)["imported"] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "newer version"),
        ('"reps": 5', '"reps": -5', "sets.reps"),
        ('"workouts": [{"id": "', '"workouts": [{"id": "/', "workouts.id"),
        ('"sets": [{', '"sets": [', "not a whole download"),
    ],
)
def test_a_damaged_download_is_refused_whole(trained, old, new, message):
    trained.write_text(trained.read_text().replace(old, new))
    with pytest.raises(Problem, match=message):
        coach.import_log(trained, lifter="Twin")
    assert "no lifter named" in eitherway("coach", "export", "--lifter", "Twin").stderr


def test_leaving_removes_their_logged_calls_and_nobody_else_s(trained):
    eitherway("coach", "profile", "--lifter", "Other")
    other = coach.plan_workout("squat", one_rep_max=100, lifter="Other")
    theirs = router().using(tags={"user_id": lifters.chosen("Me").id})("refund")
    assert "My knee" in str(records())
    eitherway("coach", "delete", "--lifter", "me")
    assert [record["id"] for record in records()] == [other["id"], theirs.id]
    assert (lifters.chosen(None).name, dates()) == ("Other", [])
