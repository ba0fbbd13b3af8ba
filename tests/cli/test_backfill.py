"""`run` over a long file: resuming, kept columns, cost, Parquet and exports."""

import csv
import datetime
import json
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from tests.support.decisions import records
from tests.support.processes import eitherway, eventually, interrupted
from tests.support.server import Hangs, answer, error

COMMAND = [sys.executable, "-m", "eitherway", "run", "app.py:route", "in.csv", "--deadline", "600"]


def run(*options, name="in.csv", decision="app.py:route"):
    return eitherway("run", decision, name, *options)


def rows_of(name):
    if name.endswith(".parquet"):
        return pyarrow.parquet.read_table(name).to_pylist()
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if name.endswith(".csv") else map(json.loads, file))


def text_of(request):
    return json.loads(request.body["messages"][-1]["content"])["text"]


def cut_short(server, output, how="kill"):
    """Rows 3 and 40 hang, with two at a time. So 4 to 39 are answered, and wait behind row 3."""
    Path("in.csv").write_text("text\n" + "".join(f"{number}\n" for number in range(50)))
    server.replies(lambda r: Hangs() if text_of(r) in ("3", "40") else answer(f"a{text_of(r)}"))
    command = [*COMMAND, "-o", output, "--concurrency", "2"]
    if how == "interrupt":
        assert "--resume" in interrupted(command, lambda: len(server.requests) == 41)
        assert {record["reason"] for record in records()} == {"unsure"}  # No false timeouts.
    else:
        with subprocess.Popen(command) as process:
            eventually(lambda: len(server.requests) == 41)
            assert "Another run" in run("-o", output, "--resume").stderr
            process.kill()
    server.replies(lambda request: answer(f"a{text_of(request)}"))


@pytest.mark.parametrize(
    ("output", "how"),
    [("out.csv", "kill"), ("out.jsonl", "interrupt"), ("out.parquet", "kill")],
)
def test_resume_asks_again_only_what_was_in_flight(server, output, how):
    cut_short(server, output, how)
    summary = json.loads(run("-o", output, "--resume", "--json").stdout)
    assert (summary["calls"], summary["resumed"]) == (50, 39)
    assert [row["value"] for row in rows_of(output)] == [f"a{number}" for number in range(50)]
    asked = Counter(map(text_of, server.requests))
    assert {text for text, times in asked.items() if times > 1} == {"3", "40"}
    assert not list(Path().glob("*partial*"))
    again = run("-o", output, "--resume")
    assert (again.returncode, len(server.requests)) == (0, 52)
    assert "is finished" in again.stderr


def test_only_the_same_run_counts_as_finished_and_it_ends_as_it_did(server):
    Path("other.csv").write_text("text\nother\n")
    Path("in.csv").write_text("text\nhelp\n")
    server.replies(error(413))
    options = ["-o", "out.csv", "--resume", "--fail-on-fallback"]
    first = run(*options)
    asked = len(server.requests)
    again = run(*options)
    assert (first.returncode, again.returncode, len(server.requests)) == (1, 1, asked)
    server.replies(answer("billing"))
    assert run(*options, name="other.csv").returncode == 0
    assert rows_of("out.csv")[0]["text"] == "other"


def test_resuming_with_another_model_is_pointed_out(server):
    cut_short(server, "out.csv")
    done = run("-o", "out.csv", "--resume", "--model", "openai:new")
    assert (done.returncode, "so far are from openai:test" in done.stderr) == (0, True)


def test_paused_rows_are_no_success(server):
    Path("in.csv").write_text("text\nrefund\nhelp\n")
    run()
    eitherway("pause", "route")
    done = run("--fail-on-fallback")
    assert (done.returncode, "1 did not ask the model" in done.stdout) == (1, True)
    assert "is paused" in eitherway("trial", "app.py:route").stderr


def test_no_rerun_destroys_a_partial_result(server):
    cut_short(server, "out.csv")
    partial, original = Path("out.partial.csv").read_bytes(), Path("in.csv").read_text()
    assert len(rows_of("out.partial.csv")) == 3
    Path("other.py").write_text(Path("app.py").read_text().replace("def route", "def other"))
    for content, options, decision, message in [
        (original, [], "app.py:route", "Add --resume"),
        (original, ["--resume"], "other.py:other", "results of 'route'"),
        (original.replace("\n7\n", "\nseven\n"), ["--resume"], "app.py:route", "Line 9"),
        ("text\n0\n", ["--resume"], "app.py:route", "ends before line 41"),
    ]:
        Path("in.csv").write_text(content)
        done = run("-o", "out.csv", *options, decision=decision)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr
        assert Path("out.partial.csv").read_bytes() == partial
    assert len(server.requests) == 41
    Path("out.partial.csv").unlink()
    assert run("-o", "out.csv").returncode == 0
    assert len(server.requests) == 42


def test_a_partial_result_of_0_1_0_is_left_alone():
    Path("in.csv").write_text("text\nrefund\n")
    Path("out.partial.csv").write_text("paid for")
    assert {run("-o", "out.csv", *resume).returncode for resume in ([], ["--resume"])} == {2}
    assert Path("out.partial.csv").read_text() == "paid for"


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl", "out.parquet"])
def test_kept_columns_are_copied_and_never_sent(server, output):
    Path("in.csv").write_text("id,Ticket No,text\n007,T-1,help\n")
    assert run("-o", output, "--keep", "id", "--keep", "ticket_no").returncode == 0
    (row,) = rows_of(output)
    assert (row["input_id"], row["ticket_no"], len(row["id"])) == ("007", "T-1", 32)
    assert "T-1" not in json.dumps(server.requests[0].body)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("name", ["model", "cost", "tags", "source"])
def test_an_argument_named_like_a_result_is_renamed_and_read_back(server, name, suffix):
    rule = f"@ew.decision(prompt='Price it.')\ndef price({name}: str) -> str: return 'low'"
    Path("cars.py").write_text(f"import eitherway as ew\n{rule}")
    Path("in.csv").write_text(f"{name}\nMini\n")
    for source, output in (("in.csv", f"a{suffix}"), (f"a{suffix}", f"b{suffix}")):
        assert run("-o", output, name=source, decision="cars.py:price").returncode == 0
        (row,) = rows_of(output)
        assert (row[f"input_{name}"], row["model"]) == ("Mini", "openai:test")


@pytest.mark.parametrize(("name", "text"), [("in.csv", "text\na"), ("in.jsonl", '{"text": "a"}')])
def test_keeping_a_column_that_is_not_there_stops_the_run(server, name, text):
    Path(name).write_text(text)
    done = run("--keep", "ticket", name=name)
    assert (done.returncode, "ticket" in done.stderr, server.requests) == (2, True, [])


def test_the_end_says_what_fell_back_and_what_it_cost(server):
    eitherway("price", "openai:test", "--input", 1e6, "--output", 0)
    Path("in.csv").write_text("text\nrefund\nhelp\nmore\nbad\n")
    server.replies(lambda r: error(503) if text_of(r) == "bad" else answer("billing"))
    done = run("--max-wait", 0)
    assert (done.returncode, "Cost: $22.00." in done.stdout) == (1, True)
    assert "of which 1 fell back" in done.stdout
    done = run("--max-wait", 0, "--fail-on-fallback", "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["fell_back"], summary["cost"]) == (1, 1, 22)
    server.replies(error(503), error(503), error(503), error(503), answer("billing"))
    assert run("--fail-on-fallback", "--concurrency", 1).returncode == 0


def test_parquet_keeps_its_types_both_ways():
    day, at = datetime.date(2026, 1, 31), datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
    table = {"amount": [5.0, 500.0, None], "due": [day] * 3, "count": [None, 2, 3]}
    table |= {"seen": [at] * 3, "price": [Decimal("1.50")] * 3, "parts": [[1], [], None]}
    pyarrow.parquet.write_table(pyarrow.table(table), "in.parquet")
    keep = ["--keep=seen", "--keep=price", "--keep=parts"]
    done = run("-o", "out.parquet", *keep, name="in.parquet", decision="app.py:approve")
    assert "in.parquet, line 3: amount" in done.stderr
    first, second = rows_of("out.parquet")
    assert (first["value"], first["count"], second["value"], second["count"]) == (True, 1, False, 2)
    types = pyarrow.parquet.read_schema("out.parquet")
    assert (types.field("score").type, types.field("llm_value").type) == ("double", "bool")
    assert (first["seen"], first["price"], first["parts"]) == (at, Decimal("1.50"), [1])
    assert run("-o", "out.csv", *keep, name="in.parquet", decision="app.py:approve").returncode == 1
    assert rows_of("out.csv")[0]["price"] == "1.50"


def test_a_broken_parquet_file_gets_one_message():
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a"]}), "in.parquet")
    Path("in.parquet").write_bytes(Path("in.parquet").read_bytes()[:-9])
    done = run(name="in.parquet")
    assert (done.returncode, "cannot be read as Parquet" in done.stderr) == (2, True)


def test_an_export_is_an_input():
    Path("in.csv").write_text("text,amount,due\nrefund,1,2026-01-01\nhelp,2,2026-01-01\n")
    first = json.loads(run("--concurrency", 1, "--json").stdout)["results"]
    run(decision="app.py:approve")
    eitherway("export", "-o", "all.jsonl")
    done = run("--keep", "id", "--json", name="all.jsonl")
    again = json.loads(done.stdout)["results"]
    assert [(r["input"], r["input_id"]) for r in again] == [(r["input"], r["id"]) for r in first]
    assert "also has records of approve" in done.stderr
