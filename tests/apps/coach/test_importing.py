import io
import json
from datetime import datetime

import pytest

from eitherway.apps import coach
from eitherway.apps.coach import _importing
from eitherway.apps.coach._importing import MAX_BYTES, read_file
from eitherway.apps.coach._logs.hints import Hints
from eitherway.plugin import Problem
from tests.support.coach import STRONG, done, strong_file
from tests.support.processes import eitherway, shared

FITNOTES = "Date,Exercise,Category,Weight (kgs),Reps,Distance,Distance Unit,Time,Comment\n"


def read(text, encoding="utf-8", **hints):
    return read_file(io.BytesIO(text.encode(encoding)), Hints(**hints))


def exported(*fields):
    return [tuple(row[field] for field in fields) for row in coach.export_sets()]


def imported(name, **options):
    return coach.import_log(shared(f"workouts/{name}.csv"), **options)


def test_the_real_log_and_importing_it_again(store):
    assert imported("real_strong_kg", unit="kg")["imported"] == 666
    again = imported("real_strong_kg", unit="kg")
    assert (again["imported"], again["known"], again["skipped"]) == (0, 666, [])
    rows = exported("date", "warmup")
    assert (len(rows), sum(warmup for _, warmup in rows)) == (666, 162)
    assert (rows[0][0][:10], rows[-1][0][:10]) == ("2026-04-24", "2026-07-22")


def test_a_file_with_no_unit_asks_for_one_and_stores_nothing():
    file = shared("workouts/strong_one_row.csv")
    refused = eitherway("coach", "import", file, "--json")
    assert (refused.returncode, refused.stdout, exported()) == (2, "", [])
    assert "--unit kg" in refused.stderr
    answer = json.loads(eitherway("coach", "import", file, "--unit", "lb", "--json").stdout)
    assert (answer["imported"], answer["skipped"]) == (1, [])
    assert json.loads(eitherway("coach", "export").stdout)["weight_kg"] == 36.287


def test_french_headers_and_a_rest_row():
    assert imported("strong_french_rest_rows", unit="kg")["skipped"] == []
    assert exported("weight_kg", "warmup", "rpe") == [(40, True, None), (82.5, False, 8)]


def test_a_unit_for_each_row_beats_the_option():
    assert imported("strong_semicolon_mixed", unit="lb")["skipped"] == [
        {"line": 7, "why": "55555 reps is not believable."}
    ]
    assert exported("weight_kg", "reps", "rpe", "distance_km", "seconds") == [
        *((62.5, 5, 8.5, 0, 0), (83.915, 3, None, 0, 0)),
        *((0, 8, None, 0, 0), (0, 0, None, 5, 1620)),
    ]


def test_hevy():
    assert imported("hevy_dates")["app"] == "Hevy"
    assert exported("date", "warmup", "weight_kg") == [
        ("2025-02-03T17:00:00", False, 124.738),
        ("2025-03-12T09:05:00", True, 61.235),
        ("2025-08-09T18:40:00", False, 142.882),
    ]


def test_fitnotes():
    assert imported("fitnotes_unquoted_comma")["app"] == "FitNotes"
    assert exported("exercise", "weight_kg", "reps", "distance_km", "seconds") == [
        ("Barbell Squat", 83.915, 5, 0, 0),
        ("Row (Wide, Seated)", 40, 10, 0, 0),
        ("Cycling", 0, 0, 12, 1880),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Workout Name,Exercise Name,Set Order,kg,Reps,km\n2025-03-04,A,Übung,0,62.5,5,",
        "Datum,Workout-Name,Name der Übung,Reihenfolge festlegen,Gewicht (kg),Wiederh.,Sekunden\n"
        "2025-03-04,A,Übung,F,62.5,5.0,0\n2025-03-04,A,Übung,Ruhezeit,0,0.0,120",
        '"Workout #";"Date";"Duration (sec)";"Exercise Name";"Set Order";"Weight (kg)";"Reps"\n'
        '"1";"2025-03-04";"82800";"Übung";"FAILURE";"62,5";"5"\n"1";"2025-03-04";"";"x";"Note";"";""',
        "My log\n\nDate\tExercise\tWeight\tReps\r\n04.03.2025\tÜbung\t62,5 kg\t5\r\n\t\t\t\r\n",
        "Date,Exercise,Category,Weight (kg),Weight (lbs),Reps\n2025-03-04,Übung,Legs,62.5,137.8,5",
        f"{FITNOTES}2025-03-04,Übung,Legs,62.5,5,,,,slow, then fast, then slow\n{FITNOTES}",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_one_set_in_every_shape(text, encoding):
    log = read(text, encoding)
    assert [s[:5] for s in log.sets] == [(datetime(2025, 3, 4), "Übung", 62.5, 5, False)]
    assert log.skipped == []


@pytest.mark.parametrize(
    "written",
    [
        *("2025-03-14 18:40:00", "2025-03-14T18:40:00.000Z", "2025-03-14T18:40:00+02:00"),
        *(
            "14 Mar 2025, 18:40",
            "Mar 14, 2025, 6:40\u202fPM",
            "Friday, March 14, 2025 at 6:40 p.m.",
        ),
        *("14 März 2025, 18:40", "14 mars 2025, 18:40", "14 de mar. de 2025, 18:40"),
        *("14 мар. 2025, 18:40", "14 3月 2025, 18:40", "2025年3月14日 18:40"),
        *("14/03/2025 18:40", "3/14/25 6:40 PM", "14.03.2025 18:40", "45730.7777778"),
    ],
)
def test_dates(written):
    (one,) = read(f'Date,Exercise,kg,Reps\n"{written}",Squat,100,5').sets
    assert one.at == datetime(2025, 3, 14, 18, 40)


def test_commas_in_a_name_and_in_a_comment():
    rows = ("Row (Wide, 2, Seated),Back,40,10,,,,", "Row, Wide,Back,40,10,,,,slow, then fast")
    log = read(FITNOTES + "".join(f"2025-03-04,{row}\n" for row in rows))
    assert [s[1:4] for s in log.sets] == [("Row (Wide, 2, Seated)", 40, 10), ("Row, Wide", 40, 10)]


def test_damage_that_would_pass_for_another_set_is_reported():
    def sets(text):
        log = read(text, unit="kg")
        return [(s.weight_kg, s.reps) for s in log.sets], [row["line"] for row in log.skipped]

    header = "Date,Exercise,Weight,Reps,Distance,Notes\n2025-03-04,Squat,100,12,,\n"
    assert sets(header + "2025-03-04,Squat,102,5,8,,\n") == ([(100, 12)], [3])
    assert sets(header + "2025-03-04,Squat,100,1") == ([(100, 12)], [3])
    quotes = ('"tight', "", 'box 24"')
    rows = "".join(f"2025-03-04,Squat,90,5,,{note}\n" for note in quotes)
    assert sets(header + rows) == ([(100, 12), *[(90, 5)] * 3], [])
    assert sets("Date,Exercise,Weight,Reps,Unit\n2025-03-04,Squat,100,5,lbs") == ([(45.359, 5)], [])


def test_a_new_lifter_takes_the_log_s_unit_and_replace_undoes_an_import(tmp_path):
    assert list(coach.export_sets()) == []
    first = coach.import_log(strong_file(tmp_path, done(0, sets=3)), unit="lb", lifter="Ann")
    assert (first["unit"], coach.plan_workout("squat")["unit"]) == ("lb", "lb")
    assert coach.import_log(strong_file(tmp_path, done(1)), unit="kg")["unit"] == "lb"
    with pytest.raises(Problem, match="would only delete"):
        coach.import_log(strong_file(tmp_path, []), replace=True)
    coach.import_log(strong_file(tmp_path, done(2, reps=7)), unit="kg", replace=True)
    assert exported("reps") == [(7,)]


def test_an_ambiguous_date_is_settled_by_another_or_by_the_user():
    text = "Date,Exercise,kg,Reps\n03/04/2025,Squat,100,5\n"
    with pytest.raises(Problem, match=r"Line 2: in 03/04/2025.*--date-order"):
        read(text)
    assert read(text, date_order="month-first").sets[0].at.month == 3
    assert read(text + "13/04/2025,Squat,100,5", date_order="month-first").sets[0].at.month == 4


def test_a_bad_row_costs_only_itself():
    rows = {
        "Squat,1,100,877777,0,0,": "877777 reps",
        "Squat,1,10000,5,0,0,": "10,000 kg",
        "Squat,1,NaN,5,0,0,": "The weight 'NaN'",
        "Squat,1,100,5.5,0,0,": "not a whole number",
        "Squat,1,100,0,0,0,": "no reps",
        "Squat,1,100,5,0,0,85": "RPE runs from 1 to 10",
        "Squat,X,100,5,0,0,": "not a kind of set",
        "Squat,1,62,5,5,0,0,8": "11 cells under 10",
        "Running,1,0,0,5000,1500,": "--distance-unit m",
        ",1,100,5,0,0,": "exercise's name",
        '"Squat,1,100,5,0,0,': "cut off",
    }
    lines = [f"2025-03-04,A,23h,{row}\n" for row in (*rows, '"Squat",1,100,5,0,0,')]
    log = read(STRONG + "".join(lines) + "2025-02-30,A,1h,Squat,1,100,5,0,0,", unit="kg")
    assert len(log.sets) == 1
    assert [row["line"] for row in log.skipped] == [*range(2, 13), 14]
    for row, why in zip(log.skipped, [*rows.values(), "not a date"], strict=True):
        assert why in row["why"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Date,Exercise,Notes\n2025-03-04,Squat,", "lacks the columns Weight, Reps"),
        (b"\x89PNG\r\n\x1a\n\x00\xff", "lacks the columns Date, Exercise, Weight, Reps"),
        (b"PK\x03\x04", "export it as CSV"),
        (b" \n", "empty"),
    ],
)
def test_another_kind_of_file_is_explained(data, message):
    with pytest.raises(Problem, match=message):
        read_file(io.BytesIO(data), Hints())


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(Problem, match="limit of 50 MB"):
        coach.import_log(tmp_path / "huge.csv")


def test_a_longer_export_adds_only_what_is_new_and_like_sets_all_count(store, tmp_path):
    def add(sets, **options):
        return coach.import_log(strong_file(tmp_path, sets), unit="kg", **options)["imported"]

    assert add(done(7, sets=3)) == 3
    assert add(done(7, sets=4) + done(0, sets=2)) == 3
    assert add(done(7, sets=2)) == 0
    assert add(done(7, sets=2), lifter="Another") == 2
    assert len(exported()) == 6


def test_a_set_that_was_edited_in_the_other_app_is_corrected(store, tmp_path):
    def add(sets):
        result = coach.import_log(strong_file(tmp_path, sets), unit="kg")
        return result["imported"], result["corrected"]

    add(done(7, sets=2) + done(7, weight=180) + done(0, "Running", 0, 0, metres=5000))
    edited = done(7, sets=2) + done(7, weight=108) + done(0, "Running", 0, 0, metres=5500)
    assert add(edited + done(7, "Bench Press")) == (1, 2)
    rows = sorted(exported("weight_kg", "distance_km"))
    assert rows == [(0, 5.5), (100, 0), (100, 0), (100, 0), (108, 0)]
    # A file that shares no set with the log is its continuation, and replaces nothing.
    assert add(done(7, weight=60)) == (1, 0)


def test_the_wrong_unit_is_mended_by_importing_again(store, tmp_path):
    file = strong_file(tmp_path, done(0, sets=2) + done(0, "Running", 0, 0, metres=5000))
    coach.import_log(file, unit="lb")
    again = coach.import_log(file, unit="kg")
    assert (again["imported"], again["corrected"]) == (0, 3)
    assert exported("weight_kg", "distance_km") == [(100, 0), (100, 0), (0, 5)]
    in_pounds = strong_file(tmp_path, done(0, weight=220.5, sets=2))
    assert coach.import_log(in_pounds, unit="lb")["known"] == 2


def test_an_import_that_fails_stores_nothing(store, tmp_path, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(_importing.lifters, "save", fail)
    with pytest.raises(KeyboardInterrupt):
        coach.import_log(strong_file(tmp_path, done(0)), unit="kg")
    assert exported() == []


def test_a_plain_table_names_no_app_and_the_formula_owns_up_to_an_unread_note(tmp_path):
    (file := tmp_path / "log.csv").write_text("Date,Exercise,Weight,Reps\n2026-01-05,Squat,100,5\n")
    assert coach.import_log(file, unit="kg")["app"] == "a spreadsheet"
    shown = eitherway("coach", "plan", "--lift", "squat", "--note", "Torn quad").stdout
    assert "It cannot read your note" in shown


def test_one_stray_byte_is_never_garbled_silently():
    file = shared("workouts/one_stray_byte.csv")
    warned = eitherway("coach", "import", file, "--unit", "kg", "--json")
    assert json.loads(warned.stdout)["imported"] == 2
    assert "Windows-1252" in warned.stderr
    assert "--encoding" in warned.stderr
    refused = eitherway("coach", "import", file, "--unit", "kg", "--encoding", "utf-8")
    assert refused.returncode == 2
    assert "line 3" in refused.stderr


def test_another_encoding_can_be_named(tmp_path, caplog):
    (file := tmp_path / "log.csv").write_text(
        "Date,Exercise,kg,Reps\n2026-01-05,Жим,60,5", "cp1251"
    )
    coach.import_log(file, encoding="cp1251")
    assert (exported("exercise"), caplog.text) == ([("Жим",)], "")


def imported_rows(file, **options):
    done = coach.import_log(file, **options)
    fields = ("date", "exercise", "weight_kg", "reps", "distance_km", "seconds")
    return done, [tuple(row[field] for field in fields) for row in coach.export_sets()]


def test_stronglifts(tmp_path):
    assert [row[1:4] for row in imported_rows(shared("workouts/stronglifts.csv"))[1]] == [
        *(("Squat", 70, 5), ("Squat", 70, 4))
    ]
    (file := tmp_path / "log.csv").write_text(
        "Date (yyyy/mm/dd),Body Weight (LB),Exercise,Reps,Start Time (h:mm),"
        "Set 1 (Reps), Set 1 (LB),Set 2 (Reps), Set 2 (LB),Set 3 (Reps), Set 3 (LB)\n"
        "2026/03/04,180,Deadlift,5,7:37 PM,0,225,5,200,,\n"
        "2026/03/06,180,Squat,5,7:37 PM,five,225\n"
        "2026/03/08,180,Squat,5,7:37 PM,5,22"
    )
    done, rows = imported_rows(file, replace=True)
    assert (done["app"], [row["line"] for row in done["skipped"]]) == ("StrongLifts", [3, 4])
    assert rows == [("2026-03-04T19:37:00", "Deadlift", 90.718, 5, 0, 0)]


def test_strava():
    done, rows = imported_rows(shared("workouts/strava.csv"))
    assert (done["app"], rows) == ("Strava", [("2025-03-04T06:30:00", "Run", 0, 0, 5.2, 1800)])
    assert "1 run covering 5.2 km" in coach.weekly_brief()["text"]


def test_garmin(tmp_path):
    (file := tmp_path / "Activities.csv").write_text(
        "Activity Type,Date,Favorite,Title,Distance,Calories,Time,Avg HR\n"
        'Running,2026-03-02 07:00:00,false,"Home, and back","3,10","1,020",00:28:10.5,--\n'
        'Track Running,2026-03-03 07:00:00,false,Laps,"6.400",500,00:30:00,150\n'
        "Yoga,2026-03-04 07:00:00,false,Yoga,--,39,00:20:00,70\n"
        "Strength Training,2026-03-05 07:00:00,false,Gym,--,39,00:50:00,70\n"
    )
    with pytest.raises(Problem, match="which unit its distances"):
        coach.import_log(file)
    done, rows = imported_rows(file, distance_unit="mi")
    assert [row[4:] for row in rows] == [(4.989, 1690.5), (6.4, 1800), (0, 1200)]
    assert (done["app"], "gym session" in done["skipped"][0]["why"]) == ("Garmin Connect", True)


@pytest.mark.parametrize(("name", "records"), [("german", 0), ("less", 1)])
def test_assisted_exercises(name, records):
    coach.import_log(shared(f"workouts/hevy_assisted_{name}.csv"))
    facts = coach.weekly_brief()["facts"]
    assert (len(facts["records"]), facts["tonnage_kg"]) == (records, 0)


def test_the_older_stronglifts(tmp_path):
    done, rows = imported_rows(shared("workouts/stronglifts_wide.csv"))
    assert (done["skipped"], len(rows), len({row[0] for row in rows})) == ([], 11, 2)
    assert sum(row[2] * row[3] for row in rows) == 3402.5
    weights = "Weight (KG),Weight (LB)"
    header = f"Date,Exercise 1,{weights},Set 1,Set 2,Exercise 2,{weights},Set 1"
    log = read(f"{header}\n01/14/19,Squat,61.2,135,5,0,Row,40,88.2,8\n")
    assert ([one[1:4] for one in log.sets], dict(log.units)) == (
        [("Squat", 61.235, 5), ("Row", 40, 8)],
        {"lb": 1, "kg": 1},
    )


@pytest.mark.parametrize(
    ("name", "columns", "run"),
    [
        ("danish", ["Dato=date", "Aktivitetstype=exercise", "Tid=time"], "Løb"),
        (
            "polish",
            ["Data=date", "Typ aktywności=exercise", "Dystans=distance", "Czas=time"],
            "Bieganie",
        ),
    ],
)
def test_unknown_headers_and_activities_are_asked_about_once(name, columns, run):
    command = ["coach", "import", shared(f"workouts/garmin_{name}.csv"), "--unit", "kg"]
    said = [f"--column={one}" for one in columns]
    assert "--column" in eitherway(*command).stderr
    assert (f"{run}=run" in eitherway(*command, *said).stderr, exported()) == (True, [])
    assert eitherway(*command, *said, "--activity", f"{run}=run").returncode == 0
    assert "1 run covering 5 km at 5:30 per km" in coach.weekly_brief()["text"]
    assert json.loads(eitherway(*command, "--json").stdout)["known"] == 1


def test_sets_under_unknown_headers_keep_their_unit():
    columns = {"Päivä": "date", "Liike": "exercise", "Paino (lb)": "weight", "Toistot": "reps"}
    log = read("Päivä,Liike,Paino (lb),Toistot\n2025-03-04,Kyykky,100,5", columns=columns)
    assert [one[1:4] for one in log.sets] == [("Kyykky", 45.359, 5)]


def test_a_time_that_a_spreadsheet_has_shortened():
    done, rows = imported_rows(shared("workouts/garmin_resaved.csv"), unit="lb")
    assert (done["unit"], [row[4:] for row in rows]) == ("lb", [(16.0934, 5400)])
    times = {"25:30": 1530, "25:30.5": 1530.5, "0:25": 1500, "00:00:25": None}
    log = read(
        "Activity Type,Date,Distance,Time\n"
        + "".join(f"Running,2026-03-02,5,{t}\n" for t in times),
        unit="kg",
    )
    assert [one.seconds for one in log.sets] == [*filter(None, times.values())]
    assert log.skipped == [{"line": 5, "why": "5 km in 25 s is not believable."}]
