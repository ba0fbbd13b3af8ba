from decimal import Decimal

import pytest

from eitherway.plugin import DateColumn, NumberColumn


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
        ("mar. 4 févr. 2025", [], ["2025-02-04"]),
        *((junk, [], []) for junk in ("", "March 2025", "3/4", "1.2.3", "32/01/25", "30/02/2025")),
        *((junk, [], []) for junk in ("2025-13-01", "4 Mar 2025 25:00", "4 Mar 2025 10:00 EST")),
    ],
)
def test_dates(cell, others, dates):
    assert [str(at.date()) for at in DateColumn([cell, *others]).readings(cell)] == dates


def test_a_time_keeps_its_zone():
    (at,) = DateColumn([]).readings("14 Mar 2025 12:05 a.m. +02:00")
    assert at.isoformat() == "2025-03-14T00:05:00+02:00"
