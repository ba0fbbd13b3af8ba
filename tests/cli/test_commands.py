"""`log`, `stats`, `export`, `mode` and `doctor`."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import eitherway as ew
from eitherway._base import settings
from tests.support.decisions import router
from tests.support.processes import ROOT, eitherway, run
from tests.support.server import Hangs, Says, answer, closed_port, error

NO_SERVER = closed_port().replace("http://", "postgresql://me:hunter2@") + "/log"


def as_json(*arguments, **variables):
    return json.loads(eitherway(*arguments, "--json", **variables).stdout)


@pytest.fixture
def outcomes(store, server):
    route = router()
    server.replies(answer("other"), answer("billing", usage=False), error(401))
    made = [route("refund"), route("a"), route("b\u2028\ud83d"), route("c")]
    made.append(router(name="other")("legal"))
    assert ew.flush()
    return made


def test_log_shows_the_newest_and_filters(outcomes):
    ids = [outcome.id for outcome in outcomes]
    assert [record["id"] for record in as_json("log", "-n", "2")] == [ids[4], ids[3]]
    assert [record["id"] for record in as_json("log", "route", "--source", "llm")] == ids[2:0:-1]
    assert len(as_json("log", "--reason", "sure", "--since", "1h")) == 1
    assert as_json("log", "--since", "2999-01-01") == []
    assert "misconfigured" in eitherway("log").stdout


def test_stats_add_up(outcomes):
    other, route = as_json("stats")["decisions"]
    assert (other["calls"], route["calls"], route["fell_back"]) == (1, 4, 1)
    assert route["reasons"] == {"sure": 1, "unsure": 2, "misconfigured": 1}
    assert (route["compared"], route["agreed"], route["model_calls"]) == (2, 1, 3)
    assert (route["input_tokens"], route["calls_with_unknown_tokens"]) == (11, 1)
    assert route["p95_seconds"] == pytest.approx(max(o.elapsed for o in outcomes[:4]), rel=0.05)
    assert "50% of the 2 compared" in eitherway("stats", "route").stdout


def test_export_is_one_record_a_line(outcomes):
    printed = eitherway("export").stdout
    exported = [json.loads(line) for line in printed.splitlines()]
    assert [(r["id"], r["source"], r["reason"]) for r in exported] == [
        (outcome.id, outcome.source, outcome.reason) for outcome in outcomes
    ]
    assert exported[2]["input"] == {"text": "b\u2028\ud83d"}
    assert as_json("export", "-o", "all.jsonl")["records"] == 5
    assert Path("all.jsonl").read_text() == printed


def test_reading_makes_no_store(home):
    assert (as_json("log"), as_json("stats")["decisions"]) == ([], [])
    assert eitherway("export").stdout == ""
    assert "eitherway run" in eitherway("stats").stdout
    assert not home.exists()


def test_a_mode_is_stored_and_cleared(store):
    stored = as_json("mode", "route", "shadow", "--force")
    assert stored["mode"] == as_json("mode", "route")["mode"] == "shadow"
    assert router()("refund").reason == "mode"
    assert as_json("mode", "route", "--clear")["mode"] is None


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["stats", "rute"], {}, "Did you mean 'route'?"),
        (["log", "--reason", "timedout"], {}, "Did you mean 'timeout'?"),
        (["export", "--since", "lately"], {}, "like 12h"),
        (["export", "-o", "home/eitherway.db"], {}, "the store itself"),
        (["forget", "--tag", "user_id"], {}, "KEY=VALUE"),
        (["price", "openai:x", "--input", "1"], {}, "both --input and --output"),
        (["prune"], {"EITHERWAY_RETENTION_DAYS": "off"}, "--days"),
        (["console", "--host", "0.0.0.0"], {}, "EITHERWAY_CONSOLE_TOKEN"),
        (["stats"], {"EITHERWAY_STORE": NO_SERVER}, "Check that the server runs"),
        (["log"], {"EITHERWAY_STORE": "off"}, "Unset it"),
        (["log"], {"EITHERWAY_STORE": "sqlite:///app.py"}, "not a database"),
        (["stats"], {"EITHERWAY_STORE": "nonsense://me:hunter2@127.0.0.1/db"}, "sqlite:///PATH"),
    ],
)
def test_bad_input_gets_one_message(arguments, variables, message):
    router()("refund")
    assert ew.flush()
    done = eitherway(*arguments, **variables)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(
    "command",
    ["run", "console", "log", "stats", "export", "mode", "price", "prune", "forget", "doctor"],
)
def test_every_command_has_help_and_json(command):
    assert "--json" in eitherway(command, "--help", NO_COLOR=1, TERM="dumb").stdout


def test_doctor_is_content_with_a_working_model_and_store(store, server):
    server.replies(answer("yes"))
    done = eitherway("doctor")
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["ok", "mode"],
        ["ok", "store"],
        ["ok", "model"],
    ]
    assert (done.returncode, as_json("log")) == (0, [])


@pytest.mark.parametrize(
    ("reply", "variables", "name", "fix"),
    [
        (error(401), {}, "model", "OPENAI_API_KEY"),
        (Hangs(), {}, "model", "--deadline"),
        (Says("Water is wet."), {}, "model", "another model"),
        (None, {"OPENAI_BASE_URL": closed_port()}, "model", "OPENAI_BASE_URL"),
        (None, {"EITHERWAY_MODEL": "gpt"}, "model", "Correct"),
        (None, {"EITHERWAY_HOME": "app.py/data"}, "store", "EITHERWAY_HOME"),
        (None, {"EITHERWAY_MODE": "off"}, "mode", "unset"),
    ],
)
def test_doctor_says_how_to_fix_it(server, reply, variables, name, fix):
    server.replies(reply or answer("yes"))
    deadline = 1 if isinstance(reply, Hangs) else 20
    done = eitherway("doctor", "--json", "--deadline", deadline, **variables)
    (failed,) = [check for check in json.loads(done.stdout)["checks"] if check["status"] != "ok"]
    assert (done.returncode, failed["name"]) == (1, name)
    assert fix in failed["fix"]


def test_an_export_that_is_cut_short_ends_quietly(store):
    route = router()
    for _ in range(2000):
        route("refund")
    ew.flush()
    done = run(["sh", "-c", f"{shlex.quote(sys.executable)} -m eitherway export | head -n 1"])
    assert (json.loads(done.stdout)["reason"], done.stderr) == ("sure", "")


def test_the_log_shows_a_shadow_answer_that_differed():
    with ew.testing.force_answer("technical"):
        router(mode="shadow")("my screen")
    ew.flush()
    assert "The model differed: technical" in eitherway("log").stdout


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("EITHERWAY_MODLE", "mean EITHERWAY_MODE"),
        ("eitherway_store", "mean EITHERWAY_STORE?"),
        ("EITHER_WAY_STORE", "mean EITHERWAY_STORE?"),
        ("EITHERWAI_HOME", "mean EITHERWAY_HOME?"),
        ("EITHERWAY_XYZ", "The variables are"),
    ],
)
def test_doctor_finds_a_misspelt_variable_and_does_not_show_its_value(name, hint):
    done = eitherway("doctor", EITHERWAY_SERVE_TOKEN="right", **{name: "a secret"})
    assert (done.returncode, done.stdout.count("nothing reads it")) == (1, 1)
    assert (hint in done.stdout, "a secret" in done.stdout) == (True, False)


def test_doctor_knows_every_variable_that_the_source_names():
    sources = (file.read_text() for file in (ROOT / "src").rglob("*.py"))
    named = {name for text in sources for name in re.findall(r"\bEITHERWAY_[A-Z_]+", text)}
    assert named <= {*settings.VARIABLES}
