"""Everything that a release made public is still there."""

from pathlib import Path

import pytest

from tests.surface.snapshot import SECTIONS, breaks, read

SNAPSHOTS = sorted(Path(__file__).parent.glob("released-*.txt"))
REMOVED = {"eitherway learn has lost `--seed value = 0`"}
"""Each of these has its upgrade step in the changelog."""


@pytest.mark.parametrize("section", SECTIONS)
def test_nothing_released_has_changed(section, tmp_path):
    today = SECTIONS[section](tmp_path)
    found = [one for file in SNAPSHOTS for one in breaks(read(file)[section], today)]
    assert SNAPSHOTS
    assert not set(found) - REMOVED, "\n".join(found)


@pytest.mark.parametrize(
    ("today", "is_compatible"),
    [
        ({"f()": ["1 a (required)", "b = 1", "c = 2"], "g()": ["1 a (required)"]}, True),
        ({"g()": ["1 a (required)", "b = 1"]}, False),
        ({"f()": ["1 a (required)", "b = 2"]}, False),
        ({"f()": ["1 a (required)", "b = 1", "c (required)"]}, False),
    ],
    ids=["additions", "a rename", "another default", "a new required parameter"],
)
def test_what_counts_as_a_break(today, is_compatible):
    assert (breaks({"f()": ["1 a (required)", "b = 1"]}, today) == []) is is_compatible
