"""`run` when the model cannot be asked: the run is unfinished, and no paid answer is lost."""

import json
import stat
import sys
from pathlib import Path

import pytest

from tests.cli.test_backfill import rows_of, run, text_of
from tests.support.processes import eitherway
from tests.support.server import Hangs, answer, error

OUTPUTS = ["out.csv", "out.jsonl", "out.parquet"]
TOO_LONG = error(413)


@pytest.fixture(autouse=True)
def tickets(server, folder):
    Path("in.csv").write_text("text\nrefund\na\nb\nc\n")
    server.replies(answer("paid"))


def edit(old, new):
    Path("app.py").write_text(Path("app.py").read_text().replace(old, new))


def values(name):
    return [row["value"] for row in rows_of(name)]


def fail_on_c(server, failure=None):
    def reply(request):  # A repair's last message is not the input.
        is_c = '"c"' in request.body["messages"][1]["content"]
        return (failure or error(503)) if is_c else answer("paid")

    server.replies(reply)
    done = run("-o", "out.csv", "--max-wait", 0, "--deadline", 2)
    server.replies(answer("later"))
    server.requests.clear()
    return done


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_spent_budget_leaves_the_run_unfinished(server, output):
    edit('"Route it."', '"Route it.", budget=ew.Budget(calls=2)')
    for resume in ([], ["--resume"]):
        done = run("-o", output, "--concurrency", 1, *resume, "--json")
        assert (done.returncode, json.loads(done.stdout)["unfinished"]) == (1, 1)
        assert "1 over_budget" in done.stderr
        assert "--resume" in done.stderr
        assert values(output) == ["refunds", "paid", "paid", "c"]
    again = run("-o", output)
    assert (again.returncode, "Add --resume" in again.stderr) == (2, True)
    edit("calls=2", "calls=20")
    done = run("-o", output, "--resume")
    assert (done.returncode, "Note" in done.stderr) == (0, False)
    assert list(map(text_of, server.requests)) == ["a", "b", "c"]
    assert values(output) == ["refunds", "paid", "paid", "paid"]
    assert not list(Path().glob("*partial*"))


@pytest.mark.parametrize("failure", [error(503), error(429), error(401), Hangs()], ids="abcd")
def test_resume_asks_just_the_rows_that_the_model_failed(server, failure):
    assert fail_on_c(server, failure).returncode == 1
    assert run("-o", "out.csv", "--resume").returncode == 0
    assert (len(server.requests), values("out.csv")) == (1, ["refunds", "paid", "paid", "later"])


@pytest.mark.parametrize("failure", [TOO_LONG, answer(5)], ids=["too long", "invalid"])
def test_a_failure_that_is_about_the_input_is_final(server, failure):
    assert fail_on_c(server, failure).returncode == 0
    assert "is finished" in run("-o", "out.csv", "--resume").stderr


def test_resuming_with_no_model_finishes_nothing(server):
    fail_on_c(server)
    for _ in range(2):
        done = eitherway(
            "run", "app.py:route", "in.csv", "-o", "out.csv", "--resume", EITHERWAY_MODEL=""
        )
        assert (done.returncode, "1 no_model" in done.stderr) == (1, True)
    assert (run("-o", "out.csv", "--resume").returncode, len(server.requests)) == (0, 1)


def test_a_run_that_never_had_a_model_succeeds_and_can_be_resumed_with_one():
    done = eitherway("run", "app.py:route", "in.csv", "-o", "out.csv", EITHERWAY_MODEL="")
    assert (done.returncode, run("-o", "out.csv", "--resume").returncode) == (0, 0)
    assert values("out.csv")[1:] == ["paid"] * 3


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("cause", ["paused", "no_model", "invalid", "mode"])
def test_a_rerun_puts_no_fallback_in_place_of_a_paid_answer(server, output, cause):
    edit("route(text: str)", "route(text: str, source: float = -5, urgent: bool = True)")
    Path("in.csv").write_text("text\n=a\n")
    run("-o", output)
    paid = Path(output).read_bytes()
    Path("in.csv").write_text("text\nrefund\n=a\n")  # The row has moved.
    if cause == "paused":
        eitherway("pause", "route")
    server.replies(answer(5))
    model = "" if cause == "no_model" else "openai:test"
    mode = "rule" if cause == "mode" else ""
    for resume in ([], [], ["--resume"]):
        command = "run", "app.py:route", "in.csv", "-o", output, *resume
        done = eitherway(*command, EITHERWAY_MODEL=model, EITHERWAY_MODE=mode)
        assert (done.returncode, Path(output).read_bytes()) == (1, paid)
        assert f"{output} is left as it was" in done.stderr
    assert rows_of(output.replace(".", ".partial."))[1]["reason"] == cause
    eitherway("resume", "route")
    server.replies(answer("new"))
    assert (run("-o", output, "--resume").returncode, values(output)) == (0, ["refunds", "new"])


def test_an_unfinished_run_does_not_block_the_next_night_s(server):
    fail_on_c(server)
    Path("in.csv").write_text("text\nx\ny\n")
    assert (run("-o", "out.csv").returncode, values("out.csv")) == (0, ["later", "later"])


@pytest.mark.parametrize("failure", [error(503), TOO_LONG], ids=["unfinished", "finished"])
@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("Route it.", "Route it well.", "another prompt"),
        ('"Route it."', '"Route it.", version="2"', "another version"),
        ('"refunds"', '"billing"', "another rule"),
    ],
)
def test_resuming_with_changed_code_says_so(server, failure, old, new, note):
    fail_on_c(server, failure)
    edit(old, new)
    assert note in run("-o", "out.csv", "--resume").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
@pytest.mark.parametrize("output", OUTPUTS)
def test_only_the_owner_can_read_what_a_run_leaves(server, home, output, monkeypatch):
    def modes(*files):
        return {stat.S_IMODE(file.stat().st_mode) for file in files}

    monkeypatch.setenv("EITHERWAY_STORE", "off")
    run("-o", output)
    assert (modes(home, home / "runs"), modes(*home.glob("runs/*"))) == ({0o700}, {0o600})
    server.replies(error(401))
    run("-o", output)
    assert (len(left := list(Path().glob("out.*"))), modes(*left)) == (3, {0o600})


SECRETIVE = """
import eitherway as ew

def prompt(call):
    raise KeyError(call.args["token"])

@ew.decision(prompt=prompt, exclude=["token", "pin"])
def route(text: str, token: str, pin: int = 0) -> str:
    if text == "crash":
        raise ValueError(f"cannot use {token}")
    return "other"
"""


def test_results_do_not_hold_what_is_excluded():
    Path("app.py").write_text(SECRETIVE)
    Path("in.csv").write_text("text,token,pin\na,s3cret,\ncrash,s3cret,\nb,other,s3cret\n")
    done = run("-o", "out.csv", "--json")
    assert "KeyError" in rows_of("out.csv")[0]["detail"]
    assert len(json.loads(done.stdout)["bad_rows"]) == 2
    assert b"s3cret" not in b"".join(file.read_bytes() for file in Path().glob("out.*"))
    assert "s3cret" not in done.stdout + done.stderr
