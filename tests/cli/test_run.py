import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.decisions import records
from tests.support.processes import eitherway, eitherway_process, interrupted
from tests.support.server import Hangs, Held, answer


def run(content, *options, name="in.csv", decision="app.py:route"):
    Path(name).write_text(content)
    return eitherway("run", decision, name, *options)


def test_it_answers_each_row_and_closes_with_who_answered(server):
    done = run("id,text\n1,a refund\n2,help\n3,more help\n")
    assert done.returncode == 0
    table = [line.split()[:4] for line in done.stdout.splitlines() if "%" in line]
    assert table == [["rule", "sure", "1", "33.3%"], ["llm", "unsure", "2", "66.7%"]]
    assert sorted(record["value"] for record in records()) == ["billing", "billing", "refunds"]


def test_rows_run_at_once_and_come_out_in_order(server):
    first = Held(answer("first"))

    def reply(request):
        if len(server.requests) == 5:
            first.gate.set()
        return first if '"0"' in request.body["messages"][-1]["content"] else answer("later")

    server.replies(reply)
    done = run("text\n0\n1\n2\n3\n4\n", "-o", "out.jsonl", "--json")
    assert json.loads(done.stdout)["answers"] == [{"source": "llm", "reason": "unsure", "calls": 5}]
    results = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [result["value"] for result in results] == ["first"] + ["later"] * 4


def test_mode_and_model_are_taken(server):
    run("text\nrefund\n", "--mode", "shadow", "--model", "anthropic:other")
    (record,) = records()
    assert (record["mode"], record["model"]) == ("shadow", "anthropic:other")
    assert record["llm_value"] == "billing"


def test_a_bad_row_is_reported_with_its_line_and_the_rest_go_on():
    done = run('id,text\n1,"two\nlines"\n2,crash\n3,a,b\n4\n5,"open\n6,last\n', "--json")
    summary = json.loads(done.stdout)
    assert [(row["line"], row["value"]) for row in summary["results"]] == [
        (2, "two\nlines"),
        (8, "last"),
    ]
    assert [row["line"] for row in summary["bad_rows"]] == [4, 5, 6, 7]
    assert "in.csv, line 4: The rule raised LookupError: no such queue" in done.stderr
    assert done.returncode == 1


def test_json_lines_and_an_async_rule_with_typed_arguments():
    rows = ['{"amount": 5, "due": "2026-01-31", "x": 1}', "", "{oops", "[]", '{"amount": "lots"}']
    done = run("\n".join(rows), "--json", name="in.jsonl", decision="app.py:approve")
    summary = json.loads(done.stdout)
    assert [row["value"] for row in summary["results"]] == [True]
    assert [row["line"] for row in summary["bad_rows"]] == [3, 4, 5]
    assert "amount is lots" in done.stderr


def test_ctrl_c_keeps_the_old_results_and_the_new(server):
    server.replies(Hangs())
    Path("in.csv").write_text("text\nrefund\nhelp\n")
    Path("out.jsonl").write_text("earlier")
    command = [
        sys.executable,
        "-m",
        "eitherway",
        "run",
        "app.py:route",
        "in.csv",
        "-o",
        "out.jsonl",
    ]
    said = interrupted([*command, "--deadline", "600"], lambda: server.requests)
    assert "so far are in out.partial.jsonl" in said
    assert Path("out.jsonl").read_text() == "earlier"
    assert json.loads(Path("out.partial.jsonl").read_text())["value"] == "refunds"


def test_no_text_becomes_a_formula():
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1", "\uff1d1", "a;=1", "plain"]
    run("\n".join(json.dumps({"text": text}) for text in texts), "-o", "out.csv", name="in.jsonl")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    expected = ["'" + text for text in texts[:-2]] + texts[-2:]
    assert [row["text"] for row in rows] == [row["value"] for row in rows] == expected
    assert '"a;=1"' in Path("out.csv").read_text()


def test_no_text_drives_the_terminal():
    done = run("text\n\x1b[2J[bold]hi[/oops]\n")
    for shown in (done.stdout, eitherway("log").stdout):
        assert "\\x1b[2J[bold]hi[/oops]" in shown


def test_a_terminal_that_lacks_a_character_shows_its_escape():
    Path("in.csv").write_text("text\nZoë\n", encoding="utf-8")
    assert (
        "Zo\\xeb"
        in eitherway_process("run", "app.py:route", "in.csv", PYTHONIOENCODING="ascii").stdout
    )


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    import pty

    Path("in.csv").write_text("text\na\nb\n")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "eitherway", "run", "app.py:route", "in.csv", "--json"]
    environment = {**os.environ, "TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=environment)
    assert b"2/2" in os.read(screen, 100_000)
    assert json.loads(done.stdout)["calls"] == 2
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["app.py", "in.csv"], "FILE.py:NAME"),
        (["nope.py:route", "in.csv"], "no file nope.py"),
        (["app.py:rout", "in.csv"], "Did you mean 'route'?"),
        (["app.py:not_a_decision", "in.csv"], "@ew.decision"),
        (["broken.py:route", "in.csv"], "line 2: ZeroDivisionError"),
        (["app.py:route", "nope.csv"], "nope.csv: No such file"),
        (["app.py:route", "."], "Is a directory"),
        (["app.py:approve", "in.csv"], "columns amount, due"),
        (["app.py:route", "in.csv", "--model", "gpt"], "provider:name"),
        (["app.py:route", "in.csv", "--mode", "fast"], "hybrid"),
        (["app.py:route", "in.csv", "--deadline", "0"], "above 0"),
        (["app.py:route", "in.csv", "--encoding", "klingon"], "not an encoding"),
        (["app.py:route", "in.csv", "-o", "in.csv"], "is the input"),
        (["app.py:route", "in.csv", "-o", "out.xlsx"], "must end in"),
        (["app.py:route", "in.csv", "-o", "nope/out.csv"], "folder that exists"),
    ],
)
def test_bad_input_gets_one_message_and_nothing_runs(home, arguments, message):
    Path("in.csv").write_text("text\nhelp\n")
    Path("broken.py").write_text("\n1 / 0\n")
    done = eitherway("run", *arguments, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert Path("in.csv").read_text() == "text\nhelp\n"
    assert not home.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it needs /dev/stdin")
def test_a_pipe_is_read_like_a_file():
    command = [sys.executable, "-m", "eitherway", "run", "app.py:approve", "/dev/stdin", "--json"]
    rows = b"amount;due\n1.234;01/02/2026\n2,5;13/02/2026\n"
    done = subprocess.run(command, input=rows, capture_output=True)
    first, _ = (result["input"] for result in json.loads(done.stdout)["results"])
    assert (first["amount"], first["due"]) == (1234, "2026-02-01")


def test_json_lines_in_another_encoding():
    Path("in.jsonl").write_text('{"text": "Ошибка"}', encoding="cp1251")
    assert "--encoding" in eitherway("run", "app.py:route", "in.jsonl").stderr
    done = eitherway("run", "app.py:route", "in.jsonl", "--encoding", "cp1251", "--json")
    assert json.loads(done.stdout)["results"][0]["value"] == "Ошибка"


def test_a_late_bad_byte_stops_the_run_before_any_row_is_decided(home):
    Path("in.csv").write_bytes("text\nCafé\n".encode() + b"help\n" * 20_000 + b"Caf\xe9\n")
    done = eitherway("run", "app.py:route", "in.csv", "--json")
    assert (done.returncode, done.stdout, home.exists()) == (2, "", False)
    assert "line 20003" in done.stderr


def test_a_file_with_no_rows_gives_valid_json():
    assert json.loads(run("text\n", "--json").stdout)["results"] == []


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_memory_does_not_grow_with_the_file(name):
    row = json.dumps({"text": "x" * 5000}) if name == "in.jsonl" else "x" * 5000
    code = f"""
import sys
from eitherway._cli import execute
try:
    execute(["run", "app.py:route", "{name}", "--json"])
finally:
    print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], file=sys.stderr)
"""

    def peak_bytes(rows):
        Path(name).write_text(("text\n" if name == "in.csv" else "") + f"{row}\n" * rows)
        done = subprocess.run(
            [sys.executable, "-c", code],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={**os.environ, "EITHERWAY_STORE": "off"},
            check=True,
        )
        return int(done.stderr.split()[-1]) * 1024

    small, large = peak_bytes(1500), peak_bytes(9000)
    assert large - small < Path(name).stat().st_size / 2
