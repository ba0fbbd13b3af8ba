"""A file as people really save it reads like a clean one."""

import codecs
import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from eitherway._base.problem import Problem
from eitherway._batch import inputs, target
from eitherway._batch.reading import Column, Row, Source, open_rows
from eitherway._core.decision import arguments_of


@pytest.fixture(autouse=True)
def import_path(monkeypatch, folder):
    monkeypatch.syspath_prepend(folder)


def read(content, decision="route", name="in.csv", encoding=None, **formats):
    """Each row's arguments, or why it is bad."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    arguments = arguments_of(target.load(f"app.py:{decision}"))

    def bound(row):
        try:
            args, kwargs = bind(row.values)
        except Problem as problem:
            return str(problem)
        return dict(zip((a.name for a in arguments.named), args, strict=False), **kwargs)

    columns = [Column(argument.name, argument.required) for argument in arguments.named]
    source = Source(Path(name), print, encoding, **formats)
    with open_rows(source, columns) as rows:
        bind = inputs.binder(rows, arguments, source)
        return [bound(row) if isinstance(row, Row) else row.why for row in rows]


CLEAN = 'id,text\n1,"Café, £5; it\u2019s ""gone"""\n2,"two\nlines"\n'
TEXTS = [{"text": 'Café, £5; it\u2019s "gone"'}, {"text": "two\nlines"}]


def delimited(by):
    return CLEAN.replace("id,", f"id{by}").replace(',"', f'{by}"')


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.rstrip(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("cp1252"),
        delimited("\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        delimited(";"),
        delimited("|"),
        "sep=;\n" + delimited(";"),
        "Tickets of May,\n,\n\n" + CLEAN + ",\n\n",
        CLEAN.replace("id,text", " ID , Text ,,").replace('"\n', '",,\n'),
        CLEAN.replace("\n2", "\nid,text\n2"),
        CLEAN.replace(',"', ', "').replace("id,", "id, "),
    ],
)
def test_every_way_of_saving_it(saved):
    assert read(saved) == TEXTS


def test_one_column_is_read_whole():
    assert read('text\nyes, and; no\n"a, b"\n') == [{"text": "yes, and; no"}, {"text": "a, b"}]


def test_text_is_not_touched():
    texts = ["007", "null", " 1,5 ", "a\u2028b\x0cc", "x" * 200_000]
    assert read("text\n" + "\n".join(texts)) == [{"text": text} for text in texts]


def test_another_encoding_can_be_named():
    assert read(b"text\n" + "Ошибка".encode("cp1251"), encoding="cp1251") == [{"text": "Ошибка"}]


ORDERS = [
    {"amount": 1234.5, "due": datetime.date(2026, 1, 2), "fee": Decimal("0.125"), "urgent": True},
    {"amount": 1234.0, "due": datetime.date(2026, 1, 31), "items": [1, 2], "tier": 2},
]


@pytest.mark.parametrize(
    "rows",
    [
        "1234.5;2026-01-02;0.125;true;;\n1234;2026-01-31;;;[1,2];2",
        "1.234,5;02.01.2026;0,125;TRUE;;\n1.234;31.01.2026;;;[1,2];2",
        "1,234.50;1/2/2026;0.125;Yes;;\n1,234;1/31/2026;;;[1,2];2",
        "1 234,5;2/1/26;,125;1;;\n 1234 ;31/1/26;;;[1,2];2.0",
        "1.2345E+03;2-Jan-26;0.125;y;;\n1234;2026-01-31 00:00:00;;;[1,2];2",
    ],
)
def test_numbers_and_dates_as_each_country_writes_them(rows):
    assert read(f"amount;due;fee;urgent;items;tier\n{rows}", "approve") == ORDERS


def test_a_whole_number_has_no_decimals():
    assert read("amount;due;count\n1;2026-01-02;1.200", "approve")[0]["count"] == 1200
    assert "--decimal" in read("amount;due;count\n1;2026-01-02;1.000", "approve")[0]


def test_what_is_ambiguous_is_not_guessed():
    number, date = "amount;due\n1.234;2026-01-02", "amount;due\n1;01/02/2026"
    assert "--decimal" in read(number, "approve")[0]
    assert read(number, "approve", decimal=",")[0]["amount"] == 1234
    assert read(number.replace(";", ","), "approve")[0]["amount"] == 1.234
    assert "--date-format" in read(date, "approve")[0]
    assert read(date, "approve", date_format="%d/%m/%Y")[0]["due"] == datetime.date(2026, 2, 1)
    mixed = read(f"{date}\n1;13/02/2026\n1;02/13/2026", "approve")
    assert "--date-format" in mixed[0]
    assert mixed[1] == mixed[2]
    assert "not a date" in read("amount,due\n1,86400", "approve")[0]


@pytest.mark.parametrize(
    ("name", "content", "fix"),
    [
        ("in.csv", "\n\n", "is empty"),
        ("in.csv", "id,message\n1,help", "It has: id, message"),
        ("in.csv", "text,text\na,b", "Keep one"),
        ("in.xlsx", b"PK\x03\x04\x14\x00", "export it as CSV"),
        ("in.json", '[{"text": "help"}]', "one object a line"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(name, content, fix):
    with pytest.raises(Problem, match=fix):
        read(content, name=name)
