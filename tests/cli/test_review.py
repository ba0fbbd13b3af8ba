"""`review` writes a file, a spreadsheet saves it, and `label` reads it back."""

import csv
import json
from datetime import date, datetime
from pathlib import Path
from typing import Literal

import openpyxl
import pytest

import eitherway as ew
from tests.support.decisions import deciding, on_store, records, router
from tests.support.processes import eitherway

TEXTS = ["=1+1", "007", "two\nlines \x07 é"]


@pytest.fixture
def ids():
    route = router()
    with ew.testing.force_answer("technical"):
        made = [route(text).id for text in TEXTS]
    assert ew.flush()
    return made


def labels():
    return [record["label"] for record in records()]


def save_workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


def csv_rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_workbook_holds_only_text_and_goes_back_in(store, ids):
    assert "eitherway label route r.xlsx" in eitherway("review", "route", "-o", "r.xlsx").stdout
    book = openpyxl.load_workbook("r.xlsx")
    header, *rows = book.active.rows
    assert [cell.value for cell in header] == ["id", "text", "value", "suggestions", "label"]
    assert {row[1].value for row in rows} == {"=1+1", "007", "two\nlines \ufffd é"}
    assert {(cell.data_type, cell.number_format) for row in rows for cell in row[:4]} == {
        ("s", "@")
    }
    assert [cell.value for cell in book["Answers"]["A"]] == ["billing", "technical", "other"]
    next(row for row in rows if row[0].value == ids[1])[-1].value = "Billing "
    book.save("r.xlsx")
    refused = eitherway("review", "route", "-o", "r.xlsx")
    assert (refused.returncode, "1 label that the log lacks" in refused.stderr) == (2, True)
    report = json.loads(eitherway("label", "route", "r.xlsx", "--json").stdout)
    assert (report["labelled"], report["blank"], labels()) == (1, 2, [None, "billing", None])
    assert eitherway("review", "route", "-o", "r.xlsx").returncode == 0


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_a_file_that_nobody_filled_in_labels_nothing_even_if_none_is_an_answer(suffix):
    with ew.testing.force_answer(1):
        deciding(Literal[1, 2] | None, mode="llm")()
    assert ew.flush()
    (call,) = json.loads(eitherway("review", "rule", "-o", f"r.{suffix}", "--json").stdout)
    assert list(call) == ["id", "input", "value", "suggestions", "label"]
    report = json.loads(eitherway("label", "rule", f"r.{suffix}", "--json").stdout)
    assert (report["labelled"], report["blank"]) == (0, 1)


@pytest.mark.parametrize("like_a_number", ["18" + "3" * 30, "18" + "3" * 27 + "e10"])
def test_an_id_that_looks_like_a_number_survives_a_spreadsheet(ids, like_a_number):
    query = "UPDATE eitherway_records SET id = ? WHERE id = ?"
    on_store(lambda sql: sql.run(query, like_a_number, ids[0]))
    eitherway("review", "route", "-o", "r.csv")
    (row,) = (row for row in csv_rows("r.csv") if like_a_number in row[0])
    assert row[:2] == [f"'{like_a_number}", "'=1+1"]
    Path("r.csv").write_text(f"id;label\n{row[0].upper()};other\n1,83333E+31;other")
    assert "line 3: No call" in (said := eitherway("label", "route", "r.csv").stderr)
    assert "A spreadsheet has rounded it" in said
    assert [r["id"] for r in records() if r["label"]] == [like_a_number]


@pytest.mark.parametrize("suffix", ["xlsx", "csv", "jsonl"])
@pytest.mark.parametrize(
    ("kind", "read_as"),
    [
        (bool, [(1.0, True), (0, False), ("WAHR", True), (False, False), (2, None)]),
        (Literal["1", "007", "2.50"], [(1, "1"), (1.0, "1"), (7, "007"), ("2,5", "2.50")]),
        (Literal["true", "50%"], [(True, "true"), (1, "true"), (0.5, "50%")]),
        (Literal["a", "A", "b c"], [("A", "A"), ("B\xa0c", "b c"), ("b", None)]),
        (Literal["1.10", "1.100"], [("1.10", "1.10"), (1.1, None)]),
        (Literal["1", "2"], [(True, None)]),
        (int, [(3.0, 3), (3.5, None)]),
    ],
)
def test_an_answer_is_read_as_a_spreadsheet_saves_it(kind, read_as, suffix):
    decide = deciding(kind | None, mode="rule")
    rows = [("id", "label"), *((decide().id, cell) for cell, _ in read_as)]
    assert ew.flush()
    if suffix == "xlsx":
        save_workbook("r.xlsx", Sheet=rows)
    elif suffix == "csv":
        Path("r.csv").write_text("".join(f"{id_};{cell}\n" for id_, cell in rows), "utf-8")
    else:
        lines = (json.dumps({"id": id_, "label": cell}) for id_, cell in rows[1:])
        Path("r.jsonl").write_text("\n".join(lines))
    eitherway("label", "rule", f"r.{suffix}")
    expected = [answer for _, answer in read_as]
    assert labels() == expected
    assert kind is not bool or json.dumps(labels()) == json.dumps(expected)  # As 1 == True.


def test_a_workbook_s_number_is_never_in_doubt():
    decide = deciding(float, 1.0, mode="rule")
    rows = [("id", "label"), (decide().id, 1.234), (decide().id, "2,5")]
    assert ew.flush()
    save_workbook("r.xlsx", Sheet=rows)
    eitherway("label", "rule", "r.xlsx", "--decimal", ",")
    assert labels() == [1.234, 2.5]


def test_one_call_is_labelled_by_its_id_or_its_tag(ids):
    router(mode="rule").using(tags={"ticket": 7})("help")
    assert ew.flush()
    assert "Labelled 1 call" in eitherway("label", "route", ids[0], "billing").stdout
    eitherway("label", "route", "7", "other", "--by", "ticket")
    for arguments, why in [
        ((ids[1], "biling"), "Did you mean"),
        ((ids[1], " "), "is empty"),
        ((ids[1],), "Give the right answer"),
        (("0" * 32, "other"), "No call of route"),
    ]:
        done = eitherway("label", "route", *arguments)
        assert (done.returncode, why in done.stderr) == (2, True)
    assert labels() == ["billing", None, None, "other"]


def test_run_reads_the_sheet_that_has_its_columns():
    rows = [
        ["March's invoices"],
        [],
        ["Amount", "Due", "Urgent", "Count"],
        [1.234, datetime(2026, 2, 1), True, 3.0, "a note beside the table"],
        ["2,5", date(2026, 1, 2)],
        ["many", "2026-01-01"],
    ]
    save_workbook("in.xlsx", Notes=[["Read me"]], March=rows, April=rows[:3])
    done = eitherway("run", "app.py:approve", "in.xlsx", "-o", "out.jsonl")
    assert "Only 'March' is read" in done.stderr
    assert "line 6" in done.stderr
    first, second = map(json.loads, Path("out.jsonl").read_text().splitlines())
    expected = {"amount": 1.234, "due": "2026-02-01", "urgent": True, "count": 3}
    assert (first["line"], first["input"] | expected) == (4, first["input"])
    assert (second["input"]["amount"], second["input"]["due"]) == (2.5, "2026-01-02")


def test_a_workbook_that_cannot_be_used_says_why():
    save_workbook("other.xlsx", Sheet=[["subject"], ["help"]])
    save_workbook("empty.xlsx", Sheet=[])
    whole = Path("other.xlsx").read_bytes()
    Path("damaged.xlsx").write_bytes(whole[:900] + bytes(2000) + whole[2900:])
    for name, why in [("other", "the column text"), ("empty", "is empty"), ("damaged", "Save it")]:
        done = eitherway("run", "app.py:route", f"{name}.xlsx")
        assert (done.returncode, why in done.stderr) == (2, True)
