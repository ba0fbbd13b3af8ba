import json
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from eitherway.plugin import DateColumn, NumberColumn

# What 0.2.0 read: all its words for months, and a seeded sample of numbers and near misses.
RELEASED = json.loads(Path(__file__).with_name("read_by_0.2.0.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("cell", "others", "numbers"),
    [
        ("1,250", [], ["1250", "1.25"]),
        ("1,250", ["2,5"], ["1.25"]),
        ("1,250", ["2.5"], ["1250"]),
        ("1,250", ["2.5", "2,5"], ["1250", "1.25"]),
        ("0,125", ["2.5"], ["0.125"]),
        ("1,200.00", [], ["1200"]),
        ("-1.000.000,50", [], ["-1000000.5"]),
        ("+12,34,567", [], ["1234567"]),
        ("\u22121\u202f234,5", [], ["-1234.5"]),
        ("1'000", [], ["1000"]),
        ("1,5E+03", [], ["1500"]),
        *((junk, [], []) for junk in ("", ".", "NaN", "1,2,3", "1.2.3", "1 2", "$5", "1,23.4")),
    ],
)
def test_numbers(cell, others, numbers):
    assert NumberColumn([cell, *others]).readings(cell) == list(map(Decimal, numbers))


@pytest.mark.parametrize(
    ("cell", "others", "dates"),
    [
        ("03/04/2025", [], ["2025-03-04", "2025-04-03"]),
        ("03/04/2025", ["13/04/2025"], ["2025-04-03"]),
        ("03/04/2025", ["4/13/25 6:40 PM"], ["2025-03-04"]),
        ("03/04/2025", ["13.04.2025"], ["2025-03-04", "2025-04-03"]),
        ("04/04/2025", [], ["2025-04-04"]),
        ("03.04.2025", [], ["2025-04-03"]),
        ("2025/03/04", ["13/04/2025"], ["2025-03-04"]),
        ("2025 Mar 4", [], ["2025-03-04"]),
        ("Mar 4, 25", [], ["2025-03-04"]),
        ("5. března 2025 v 10:00", [], ["2025-03-05"]),
        ("2025. márc. 9., V", [], ["2025-03-09"]),
        *((f"4 {june_or_july} 2025", [], []) for june_or_july in ("jui", "čer", "črv")),
        ("mar. 4 févr. 2025", [], ["2025-02-04"]),
        *((junk, [], []) for junk in ("", "March 2025", "3/4", "1.2.3", "32/01/25", "30/02/2025")),
        *((junk, [], []) for junk in ("2025-13-01", "4 Mar 2025 25:00", "4 Mar 2025 10:00 EST")),
    ],
)
def test_dates(cell, others, dates):
    assert [str(at.date()) for at in DateColumn([cell, *others]).readings(cell)] == dates


@pytest.mark.parametrize(("month", "words"), [*enumerate(RELEASED["months"], 1)], ids=range(1, 13))
def test_every_month_name_that_a_release_read_is_still_read(month, words):
    for word in words.split():
        assert DateColumn([]).readings(f"4 {word} 2025") == [datetime(2025, month, 4)], word


def test_numbers_are_read_as_a_release_read_them():
    for cell, numbers in RELEASED["numbers"].items():
        assert " ".join(map(str, NumberColumn([]).readings(cell))) == numbers, cell


def test_a_time_keeps_its_zone():
    (at,) = DateColumn([]).readings("14 Mar 2025 12:05 a.m. +02:00")
    assert at.isoformat() == "2025-03-14T00:05:00+02:00"
