"""When a brief is written, and by whom."""

import csv
import json
from collections import Counter
from datetime import date, datetime, timedelta

import pytest

from eitherway import plugin
from eitherway.apps import coach
from eitherway.apps.coach import _briefing
from eitherway.apps.coach._brief_decision import weeks_brief
from eitherway.apps.coach._data import lifters
from tests.support.coach import FRIDAY, choice, done, strong_file
from tests.support.decisions import records
from tests.support.processes import eitherway, shared
from tests.support.server import answer, error

LIE = choice(focus="T", note="You ran 88 km.")


@pytest.fixture
def trained(server, tmp_path):
    """Imports a workout in each of these weeks before FRIDAY's, and any other sets."""
    server.replies(answer(choice()))

    def train(*weeks_ago, also=(), **options):
        sets = [s for week in weeks_ago for s in done(7 * week, sets=3)] + list(also)
        coach.import_log(strong_file(tmp_path, sets), unit="kg", **options)

    return train


def week(ago, **options):
    return coach.weekly_brief(FRIDAY - timedelta(weeks=ago), **options)


def reasons(*weeks_ago, **options):
    return [week(ago, **options)["reason"] for ago in weeks_ago]


@pytest.mark.parametrize("mode", ["auto", "llm", "hybrid"])
def test_each_week_takes_its_path_and_names_its_rule(store, server, trained, mode):
    plugin.store_mode(weeks_brief, mode)
    trained(3, 1, 0)
    expected = ["first_week", "no_data", "inactive_week", "active_week"]
    assert reasons(3, 2, 1, 0) == [record["rule"] for record in records()] == expected
    assert [record["trust"] for record in records()] == ["final"] * 3 + ["unsure"]
    assert reasons(3, 2, generate=True) == ["first_week", "no_data"]
    assert len(server.requests) == 1
    assert reasons(1, generate=True) == reasons(1) == ["on_demand"]
    assert len(server.requests) == 2
    by_code, by_model = week(3), coach.weekly_brief()
    assert (by_code.keys(), by_model["week"]) == (by_model.keys(), "2026-W10")
    assert (by_code["source"], by_model["source"]) == ("rule", "llm")


def test_five_years_take_one_brief_and_reading_takes_none(server, trained):
    this_week = (FRIDAY - date.today()).days
    trained(*range(260), also=done(this_week) + done(this_week - 9000))
    assert len(server.requests) == 1
    logged = len(records())
    snapshots = _briefing.every_week(lifters.chosen(None))
    assert Counter(s.shown.reason for s in snapshots)["active_week"] == 1
    assert len(snapshots) == logged > 260
    assert coach.weekly_brief() == coach.weekly_brief(date.today())  # Not the mistyped year.
    assert (len(server.requests), len(records())) == (1, logged)


@pytest.mark.parametrize("switch", ["flag", "setting", "rule", "shadow", "kill switch"])
def test_intelligence_off_calls_no_model(server, trained, monkeypatch, switch):
    options = {"intelligence": switch != "flag"}
    if switch == "setting":
        eitherway("coach", "profile", "--no-intelligence")
    elif switch == "kill switch":
        monkeypatch.setenv("EITHERWAY_MODE", "rule")
    elif switch != "flag":
        plugin.store_mode(weeks_brief, switch)
    trained(3, 1, 0, **options)
    off = "intelligence_disabled"
    assert reasons(3, 2, 1, 0, generate=True, **options) == ["first_week", "no_data", off, off]
    assert ({record["reason"] for record in records()}, server.requests) == ({"final"}, [])


def test_a_model_s_brief_stays_until_its_facts_change(store, server, trained):
    trained(2, 1)
    written = week(1)
    assert week(1, intelligence=False)["reason"] == "intelligence_disabled"
    trained(0)
    assert (week(1), len(server.requests)) == (written, 2)
    eitherway("coach", "profile", "--unit", "lb")
    assert (week(1)["reason"], "3,307 lb" in week(1)["text"]) == ("active_week", True)
    trained(also=done(8))
    changed = week(1)
    assert (changed["id"], changed["reason"]) == (written["id"], "inactive_week")
    assert (changed["facts"]["workouts"], len(server.requests)) == (2, 3)


def test_a_failure_is_tried_again_on_a_recompute_and_not_on_a_read(server, trained, monkeypatch):
    with monkeypatch.context() as no_model:
        no_model.delenv("EITHERWAY_MODEL")
        trained(1, 0)
        fallback = week(0)
    server.replies(error(401))
    assert (fallback["reason"], reasons(0, 0)) == ("no_model", ["llm_failed"] * 2)
    assert (week(0)["text"], len(server.requests)) == (fallback["text"], 1)
    server.replies(answer(choice()))
    trained(1, 0)
    assert (reasons(0), week(0)["id"]) == (["active_week"], fallback["id"])
    server.replies(error(401))
    assert reasons(0, generate=True) + reasons(0) == ["llm_failed", "active_week"]
    trained(2)
    assert reasons(1, generate=True) + reasons(1) == ["llm_failed", "inactive_week"]


@pytest.mark.parametrize(("second", "reason"), [(choice(), "active_week"), (LIE, "llm_failed")])
def test_a_rejected_brief_is_repaired_once(server, trained, second, reason):
    server.replies(answer(LIE), answer(second))
    trained(1, 0)
    assert (reasons(0), len(server.requests), "88" in week(0)["text"]) == ([reason], 2, False)
    assert "no advice T" in server.requests[1].body["messages"][-1]["content"]


def test_the_command(trained):
    assert json.loads(eitherway("coach", "brief", "--json").stdout)["reason"] == "no_data"
    trained(2, 1, 0)
    asked = ["coach", "brief", "--week", FRIDAY - timedelta(days=5), "--generate"]
    assert (
        "AI's note: Nice work.\n\nChosen by the AI: you asked for it." in eitherway(*asked).stdout
    )
    off = json.loads(eitherway(*asked, "--no-intelligence", "--json").stdout)
    assert (off["start"], off["reason"]) == ("2026-02-23", "intelligence_disabled")


def test_the_real_log_s_weeks_against_a_count_from_the_file():
    file = shared("workouts/real_strong_kg.csv")
    coach.import_log(file, unit="kg")
    by_week = {}
    for row in csv.DictReader(file.read_text().splitlines()):
        by_week.setdefault(datetime.fromisoformat(row["Date"]).isocalendar()[:2], []).append(row)
    texts = set()
    for (year, number), rows in by_week.items():
        brief = coach.weekly_brief(date.fromisocalendar(year, number, 7))
        working = [row for row in rows if row["Set Order"] != "W"]
        tonnage = sum(float(row["Weight"]) * float(row["Reps"]) for row in working)
        assert f"{len({row['Date'] for row in rows})} workout" in brief["text"]
        assert f"{len(working)} working sets totalling {tonnage:,.0f} kg" in brief["text"]
        texts.add(brief["text"])
    assert len(texts) == 14


def test_the_embedded_model_s_brief_holds_only_true_figures(embedded_model, tmp_path, monkeypatch):
    coach.import_log(strong_file(tmp_path, done(7) + done(0, weight=110)), unit="kg")
    monkeypatch.setenv("EITHERWAY_MODEL", embedded_model)
    (plugin.data_folder("coach") / "programme.toml").write_text("deadline = 110")
    brief = coach.weekly_brief()
    assert records()[-1]["reason"] in ("unsure", "rejected", "invalid")
    figures = {word.strip("().,%") for word in brief["text"].split() if not word.isalpha()}
    true = {"1", "5", "10", "100", "110", "500", "550", "116.7", "128.3"}
    assert set() < {figure for figure in figures if figure[0].isdigit()} <= true
