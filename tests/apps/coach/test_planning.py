import json
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

import eitherway as ew
from eitherway import plugin
from eitherway.apps import coach
from eitherway.apps.coach import _workout_decision
from eitherway.apps.coach._data import tables
from eitherway.apps.coach._programme_file import programme_file
from eitherway.apps.coach._workout_decision import todays_workout
from tests.support.coach import FRIDAY, adjustment, done, strong_file
from tests.support.decisions import records
from tests.support.processes import eitherway, eventually, shared
from tests.support.server import Hangs, Says, answer, closed_port, error


def squat(**options):
    return coach.plan_workout("squat", **{"one_rep_max": 140, **options})


def work(plan):
    return [(one["weight_kg"], one["reps"]) for one in plan["main_sets"]]


def comparisons():
    assert ew.flush()
    with tables.database.reading() as connection:
        query = text("SELECT * FROM jit_comparison_logs ORDER BY id")
        return connection.execute(query).mappings().all()


def test_the_migrations_lead_to_the_tables(store):
    def ours(name, kind, _):
        return kind != "table" or name in tables.metadata.tables

    with tables.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, tables.metadata) == []


def test_the_real_log_leads_to_a_plan_for_each_lift():
    coach.import_log(shared("workouts/real_strong_kg.csv"), unit="kg")
    plans = [coach.plan_workout(x, day=date(2026, 7, 24)) for x in ("squat", "bench", "deadlift")]
    assert [plan["max_kg"] for plan in plans] == [85, 74.7, 101.8]
    assert [work(plan) for plan in plans] == [[(67.5, 5)] * 2, [(52.5, 8)] * 3, [(65, 8)] * 3]


def test_a_set_that_was_not_believed_is_named(tmp_path):
    coach.import_log(strong_file(tmp_path, done(9) + done(2, weight=400)), unit="kg")
    assert coach.plan_workout("squat", day=FRIDAY)["max_source"] == (
        "estimated from 100 kg for 5 on 2026-02-25; 400 kg for 5 on 2026-03-04 looks like a typo"
    )


def test_only_sets_up_to_the_day_count(tmp_path):
    coach.import_log(strong_file(tmp_path, done(15, reps=6) + done(-1, sets=20)), unit="kg")
    plan = coach.plan_workout("squat", day=FRIDAY)
    assert (plan["max_kg"], plan["rationale"]) == (
        120,
        ["15 days since the last squat: 5% lighter."],
    )


@pytest.mark.parametrize(
    ("reply", "auto", "otherwise"),
    [
        (answer(adjustment()), "llm", "llm"),
        ("no model", "formula", "formula_fallback"),
        ("no server", "formula", "formula_fallback"),
        (Says("Lift heavy!"), "formula_fallback", "formula_fallback"),
        (error(500), "formula_fallback", "formula_fallback"),
        (error(401), "formula_fallback", "formula_fallback"),
        (error(429, Retry_After=600), "formula_fallback", "formula_fallback"),
        (Hangs(), "formula_fallback", "formula_fallback"),
    ],
)
def test_jit_strategy(server, monkeypatch, reply, auto, otherwise):
    if reply == "no model":
        monkeypatch.delenv("EITHERWAY_MODEL")
    elif reply == "no server":
        monkeypatch.setenv("OPENAI_BASE_URL", closed_port())
    elif isinstance(reply, Hangs):
        programme_file().write_text("deadline = 0.2")
    server.replies(reply)
    plans = [squat(strategy=strategy) for strategy in ("formula", "auto", "llm", "hybrid")]
    assert [plan["jit_strategy"] for plan in plans] == ["formula", auto, otherwise, otherwise]
    assert [work(plan) for plan in plans] == [[(112.5, 5)] * 2] * 4


@pytest.mark.parametrize("log", ["on", "off"])
def test_the_strategy_is_the_stored_mode(server, monkeypatch, log):
    if log == "off":
        monkeypatch.setenv("EITHERWAY_STORE", "off")
    server.replies(answer(adjustment()))
    plugin.store_mode(todays_workout, "rule")
    assert (squat()["jit_strategy"], server.requests) == ("formula", [])
    plugin.store_mode(todays_workout, "hybrid")
    assert squat()["comparison"]["agrees"]
    assert squat(strategy="llm")["comparison"] is None
    monkeypatch.setenv("EITHERWAY_MODE", "rule")
    assert squat(strategy="llm")["jit_strategy"] == "formula"


def test_in_hybrid_the_model_starts_first_and_the_formula_s_error_is_raised(server, monkeypatch):
    def broken(*_):
        eventually(lambda: server.requests)
        raise ZeroDivisionError

    monkeypatch.setattr(_workout_decision, "prescribe", broken)
    with pytest.raises(ZeroDivisionError):
        squat(strategy="hybrid", note="Knee aches", soreness={"quads": 8})
    sent = json.loads(server.requests[0].body["messages"][-1]["content"])["signals"]
    assert (sent["base"]["weight"], sent["check_in"]["note"]) == (112.5, "Knee aches")


@pytest.mark.parametrize(
    ("given", "weight_pct", "set_delta", "agrees", "surface"),
    [
        (adjustment(0.9), 0.1, 0, True, False),
        (adjustment(0.875), 0.125, 0, False, False),
        (adjustment(0.85), 0.15, 0, False, False),
        (adjustment(0.825), 0.175, 0, False, True),
        (adjustment(1.0, 1), 0, 1, False, True),
        (adjustment(skip=True), 1, -2, False, True),
    ],
)
def test_the_comparison(given, weight_pct, set_delta, agrees, surface):
    with ew.testing.force_answer(given | {"rationale": ["First.", "Second."]}):
        found = squat(strategy="hybrid", one_rep_max=125, note="Hm")["comparison"]
    assert (found["weight_pct"], found["set_delta"]) == (weight_pct, set_delta)
    assert (found["agrees"], found["should_surface"]) == (agrees, surface)
    assert found["rpe_context_summary"] == "First."


def test_the_view_has_every_hybrid_comparison(store, server):
    server.replies(answer(adjustment(rationale=["Fine\0."])), error(401))
    agreed, failed = squat(strategy="hybrid", note="a\0b\ud83d"), squat(strategy="hybrid")
    assert squat(strategy="hybrid", disruptions=["injury:major"])["jit_strategy"] == "formula"
    squat(strategy="formula")
    first, second = comparisons()
    assert list(first) == [
        *("id", "user_id", "session_id", "created_at", "jit_input", "formula_output"),
        *("llm_output", "divergence", "strategy_used"),
    ]
    assert (first["session_id"], first["strategy_used"]) == (agreed["id"], "llm")
    assert json.loads(first["divergence"])["weight_pct"] == 0
    assert json.loads(first["jit_input"])["signals"]["check_in"]["note"] == "a b"
    assert work(json.loads(first["llm_output"])) == work(json.loads(first["formula_output"]))
    assert (second["session_id"], second["strategy_used"]) == (failed["id"], "formula_fallback")
    assert (second["llm_output"], second["divergence"]) == (None, None)
    assert records()[0]["tags"] == {"user_id": first["user_id"]}


def test_the_user_s_own_numbers():
    programme_file().write_text("[block.1]\nheavy = { share = 0.5 }", encoding="utf-8-sig")
    assert work(squat()) == [(70, 5)] * 2
    for wrong, message in {
        "[block.1]\nheavy = { shar = 0.5 }": "block.1.heavy.shar: there is no such setting",
        "[block.1]\nheavy = { share = 80 }": "less than or equal to 1, not '80'",
        "[block": "line 1|end of document",
    }.items():
        programme_file().write_text(wrong)
        with pytest.raises(plugin.Problem, match=f"programme.toml.*({message})"):
            squat()
    programme_file().write_text("# Größe", encoding="cp1252")
    with pytest.raises(plugin.Problem, match="Save it as UTF-8"):
        squat()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"one_rep_max": None}, "There is no squat max"),
        ({"one_rep_max": -5}, "above 0 and at most 600 kg"),
        ({"one_rep_max": float("nan")}, "finite"),
        ({"week": 0}, "from 1 to 12"),
        ({"soreness": {"quads": 11}}, "soreness.quads: it should be less than or equal to 10"),
        ({"soreness": {"calves": 3}}, "'quads', 'hamstrings'"),
        ({"disruptions": ["injury"]}, "KIND:SEVERITY"),
        ({"disruptions": ["injury:bad"]}, "'minor', 'moderate' or 'major'"),
        ({"note": "x" * 2001}, "at most 2000"),
        ({"strategy": "ai"}, "'auto', 'formula', 'llm' or 'hybrid'"),
        ({"lifter": "Nobody"}, "no lifter named 'Nobody'"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(plugin.Problem, match=message):
        squat(**options)


def test_the_commands(server):
    server.replies(answer(adjustment(0.8, -1, rationale=["Easy \x1b[2J does it."])))
    eitherway("coach", "profile", "--unit", "lb", "--plates", "45,25,10,5", "--max", "squat=315")
    asked = ["coach", "plan", "--lift", "squat", "--soreness", "Lower-Back=3,quads=2"]
    plan = json.loads(eitherway(*asked, "--strategy", "formula", "--json").stdout)
    assert (work(plan), plan["main_sets"][0]["weight"]) == ([(115.666, 5)] * 2, 255)
    shown = eitherway(*asked, "--disruption", "fatigue:minor", "--strategy", "hybrid").stdout
    for line in ("1 × 5 at 205 lb", "Easy [2J does it.", "Formula: 2 × 225 lb", "AI: 1 × 205 lb"):
        assert line in shown
    refused = eitherway(*asked, "--date", "yesterday")
    assert (refused.returncode, "2026-01-31" in refused.stderr) == (2, True)
