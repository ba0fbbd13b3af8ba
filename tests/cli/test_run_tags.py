"""`run` tags each row's record, so that pauses and `forget` reach it."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from tests.cli.test_backfill import rows_of, run, text_of
from tests.support.decisions import records
from tests.support.processes import eitherway

ROWS = [
    {"text": "a", "Tenant": " acme\xa0"},
    {"text": "b", "Tenant": "zeta"},
    {"text": "c", "Tenant": " "},
]


@pytest.fixture(autouse=True)
def files(server, folder):
    Path("in.csv").write_text("text,Tenant\na, acme\xa0\nb,zeta\nc,\n", encoding="utf-8")
    Path("in.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), "in.parquet")


def pause_acme(server):
    assert eitherway("pause", "route", "--tag", "tenant=acme").returncode == 0
    server.requests.clear()


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.parquet"])
def test_a_column_becomes_a_tag(server, name):
    done = run("--tag", "tenant", "--tag", "text", "--keep", "tenant", name=name)
    assert (done.returncode, "1 row has no tenant" in done.stderr) == (0, True)
    assert {record["input"]["text"]: record["tags"] for record in records()} == {
        "a": {"tenant": "acme", "text": "a"},
        "b": {"tenant": "zeta", "text": "b"},
        "c": {"text": "c"},
    }
    assert "zeta" not in json.dumps([request.body for request in server.requests])


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_a_tag_column_that_is_not_there_stops_the_run(server, name):
    done = run("--tag", "tennant", name=name)
    assert (done.returncode, "tennant" in done.stderr, server.requests) == (2, True, [])


@pytest.mark.parametrize("name", ["export.jsonl", "out.jsonl", "out.csv", "out.parquet"])
def test_exports_and_results_keep_their_tags(server, name):
    run("--tag", "tenant", "-o", name.replace("export", "out"))
    eitherway("export", "-o", "export.jsonl")
    pause_acme(server)
    assert run(name=name).returncode == 1
    assert sorted(map(text_of, server.requests)) == ["b", "c"]
    eitherway("forget", "--tag", "tenant=acme")
    assert sorted(record["input"]["text"] for record in records()) == ["b", "b", "c", "c"]


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_a_column_named_tags_is_kept_apart_from_the_row_s_tags(output):
    Path("in.csv").write_text("text,tenant,tags\na,acme,red\n")
    run("--tag", "tenant", "--keep", "tags", "-o", output)
    assert rows_of(output)[0]["input_tags"] == "red"
    run(name=output)
    assert [record["tags"] for record in records()] == [{"tenant": "acme"}] * 2


def test_an_id_that_pandas_wrote_as_a_float_is_still_forgotten():
    Path("in.csv").write_text("text,user\na,42.0\nb,042\n")
    run("--tag", "user")
    eitherway("forget", "--tag", "user=42")
    assert [record["tags"] for record in records()] == [{"user": "042"}]


def test_a_withheld_record_is_not_sent_without_its_tags(server):
    Path("app.py").write_text(Path("app.py").read_text().replace("text: str", 'text: str = ""'))
    record = {"id": "1", "decision": "route", "rule_value": None, "tags": {}}
    Path("in.jsonl").write_text(json.dumps(record | {"input": "[withheld: redact failed]"}))
    done = run(name="in.jsonl")
    assert (done.returncode, "redact" in done.stderr, server.requests) == (1, True, [])


def test_resuming_cannot_drop_or_change_a_tag(server):
    run("--tag", "tenant")
    pause_acme(server)
    options = "-o", "out.csv", "--resume"
    run(*options, "--tag", "tenant")
    dropped = run(*options)
    assert (dropped.returncode, "--tag tenant" in dropped.stderr) == (2, True)
    assert "without --tag text" in run(*options, "--tag", "tenant", "--tag", "text").stderr
    Path("in.csv").write_text("text,tenant\na,acme\nb,other\nc,\n")
    changed = run(*options, "--tag", "tenant", "--tag", "text")
    assert (changed.returncode, "Line 3" in changed.stderr) == (2, True)
    assert sorted(map(text_of, server.requests)) == ["b", "c"]
