"""`estimate`: what learning would save, from a file alone."""

import csv
import json
import tracemalloc
from pathlib import Path
from random import Random

import pytest

from eitherway._batch.estimate import sample
from eitherway._batch.reading import Source
from eitherway._learning.ridge import untracked
from tests.support.chats import FORMS, write_lines
from tests.support.processes import eitherway
from tests.support.tickets import tickets, topic_of

TEXTS = sorted(tickets(500), key=topic_of)


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch):
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")


def write_csv(rows, delimiter=",", encoding="utf-8"):
    with Path("past.csv").open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, [*rows[0]], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return "past.csv"


def estimate(*arguments):
    done = eitherway("estimate", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_sorted_file_gives_every_figure_and_changes_nothing(home):
    rows = [
        {"id": n, "Ticket Text": text, "llm": topic_of(text), "raw": topic_of(text).upper()}
        | {"human": "other" if n % 10 == 0 else topic_of(text), "cost": 0.002, "latency_ms": 500}
        for n, text in enumerate(TEXTS)
    ]
    rows[0]["latency_ms"], rows[0]["cost"] = 501, 0.0021
    file, before = write_csv(rows), {*Path().iterdir(), Path("past.csv")}
    found = estimate(file, "--answer", "llm", "--label", "human", "--calls-per-day", 1000)
    assert (found["inputs"], [*found["left_out"]]) == (
        ["Ticket Text"],
        ["id", "raw", "cost", "latency_ms"],
    )
    assert (0.8 < found["skipped"] <= 0.95, found["differ"], found["pays"]) == (True, 0, True)
    assert found["growth"][0]["skipped"] == 0
    assert {one["answer"] for one in found["answers"]} == {"billing", "technical", "other"}
    assert found["model_right"] == sum(row["human"] == row["llm"] for row in rows) / 500
    assert found["saved"]["dollars"] == pytest.approx(60 * found["skipped"], rel=0.01)
    assert found["saved"]["seconds"] == pytest.approx(15_000 * found["skipped"] / 0.95, rel=0.01)
    assert ({*Path().iterdir()}, home.exists()) == (before, False)


def test_it_keeps_the_real_limits_and_names_what_it_confuses():
    chance = Random(0)
    answers = ["other" if chance.random() < 0.1 else topic_of(text) for text in TEXTS]
    file = write_csv([{"text": t, "a": a} for t, a in zip(TEXTS, answers, strict=True)])
    assert not estimate(file, "--answer", "a")["pays"]
    loose = estimate(
        file, "--answer", "a", "--max-disagreement", "30%", "--model", "openai:gpt-6-luna"
    )
    assert (loose["pays"], 0.03 < loose["differ"] < 0.12) == (True, True)
    assert (loose["answers"][0]["answer"], len(loose["answers"][0]["confused_with"])) == (
        "other",
        2,
    )
    assert (loose["saved"]["dollars"] > 0, "max_disagreement=0.3" in loose["code"]) == (True, True)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda n, text: f"A summary of {text}", "free text"),
        (lambda n, text: "threat" if n % 60 == 0 else topic_of(text), "'threat' holds it back"),
        (lambda n, text: Random(n).choice("xy"), "too few to tell"),
    ],
)
def test_it_says_plainly_when_learning_will_not_pay(answer, why):
    file = write_csv([{"text": text, "a": answer(n, text)} for n, text in enumerate(TEXTS)])
    printed = eitherway("estimate", file, "--answer", "a").stdout
    assert (printed.startswith("Learning will not pay"), why in printed) == (True, True)
    assert "eitherway serve" not in printed


def test_a_number_decides_in_a_file_as_a_spreadsheet_saves_it():
    chance = Random(0)
    amounts = [chance.uniform(0, 3000) for _ in TEXTS]
    rows = [
        {
            "note": text,
            "amount": f"{amount:.2f}".replace(".", ","),
            "big": str(amount > 2000).upper(),
        }
        for text, amount in zip(TEXTS, amounts, strict=True)
    ]
    found = estimate(write_csv(rows, ";", "utf-16"), "--answer", "big")
    assert (found["skipped"] > 0.6, "note: str, amount: float" in found["code"]) == (True, True)
    assert "Answer = bool" in found["code"]


@pytest.mark.parametrize("form", FORMS)
def test_a_chat_log_is_read_without_its_template(form):
    write_lines(
        "log.jsonl", [FORMS[form](n, text, topic_of(text)) for n, text in enumerate(TEXTS[::2])]
    )
    found = estimate("log.jsonl")
    assert (found["rows"], found["inputs"], found["pays"]) == (250, ["text"], True)
    assert {one["answer"] for one in found["answers"]} == {"billing", "technical", "other"}
    if form.startswith("langfuse"):
        assert found["saved"]["calls_per_day"] == pytest.approx(24, rel=0.01)
        assert found["saved"]["dollars_before"] == pytest.approx(0.72, rel=0.01)
        assert found["saved"]["seconds"] == pytest.approx(1440 * found["skipped"] / 0.95, rel=0.01)


def test_the_code_runs_and_the_page_shows_text_as_text(markup):
    names = {"billing": markup, "technical": '")\nimport os #', "other": "other"}
    lines = [
        {"class": text, "a": {"the queue": names[topic_of(text)], "why": text, "ok": "bug" in text}}
        for text in TEXTS
    ]
    write_lines("past.jsonl", lines)
    found = estimate("past.jsonl", "--answer", "a", "--html", "e.html", "--code", "start.py")
    assert (found["free_fields"], found["pays"]) == (["why"], True)
    page = Path("e.html").read_text()
    assert ("<script" in page, "&lt;script" in page, TEXTS[0] in page) == (False, True, False)
    done = eitherway("import", "start.py:decide", "past.jsonl", "--answer", "a", "--json")
    assert json.loads(done.stdout)["added"] == 500
    assert (
        "exists"
        in eitherway("estimate", "past.jsonl", "--answer", "a", "--code", "start.py").stderr
    )


def test_the_code_learns_from_people_too():
    write_csv([{"text": text, "a": topic_of(text)} for text in TEXTS])
    estimate("past.csv", "--answer", "a", "--code", "start.py")
    done = eitherway("import", "start.py:decide", "past.csv", "--answer", "a", "--label", "a")
    assert "Rows with a label: 500.\n" in done.stdout


def test_a_long_file_is_sampled_evenly_in_flat_memory(monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", 300)
    file = Path(write_csv([{"text": "x" * 500, "a": n // 5000} for n in range(10_000)]))
    tracemalloc.start()
    drawn = sample.draw(Source(file, print, "utf-8", is_past=True), "a", [], untracked)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (drawn.total, 120 < drawn.column("a").count("1") < 180) == (10_000, True)
    assert peak < file.stat().st_size / 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["past.csv"], "--answer COLUMN. There are: text, a"),
        (["past.csv", "--answer", "b"], "column b"),
        (["past.csv", "--answer", "a", "--model", "openai:none"], "no listed price"),
        (["past.csv", "--answer", "a", "--html", "past.csv"], "must end in .html"),
        (["past.csv", "--answer", "a", "--where", "text=z"], "--where keeps"),
        (["mixed.jsonl"], "--where name=NAME"),
        (["mixed.jsonl", "--answer", "reply"], "has reply"),
    ],
)
def test_a_mistake_is_named_with_its_fix(arguments, message):
    write_csv([{"text": "x", "a": "y"}])
    lines = [FORMS["langfuse blob"](n, "x", "y") | {"name": "ab"[n % 2]} for n in range(4)]
    write_lines("mixed.jsonl", lines)
    done = eitherway("estimate", *arguments)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
