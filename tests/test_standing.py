import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulations import LIMIT, passes_at, share_ever, until_demoted, until_earned
from eitherway._statistics.standing import Standing, Tally, progress, update_standing


def changes(standing, agreements, limit=LIMIT):
    found = []
    for agrees in agreements:
        standing, evidence = update_standing(standing, agrees, limit)
        assert 0 <= progress(standing, limit) < 1
        found += [(standing.skips, evidence)] if evidence else []
    return found


def test_a_rule_that_never_differs_earns_within_100_comparisons():
    assert changes(Standing(skips=False), [True] * 100) == [(True, Tally(83, 0))]


@pytest.mark.parametrize("limit", [0.01, 0.05, 0.2])
def test_a_rule_at_the_limit_seldom_earns_however_long_it_is_watched(limit):
    chance = random.Random(0)
    lengths = [until_earned(limit, int(250 / limit), chance, limit) for _ in range(3000)]
    assert 0.02 < share_ever(lengths) <= 0.05


@pytest.mark.parametrize("differed", [1, 7, 40])
def test_the_simulation_s_short_cut_is_where_the_steps_promote(differed):
    agreements = [False] * differed + [True] * 2000
    expected = Tally(passes_at(differed, LIMIT), differed)
    assert changes(Standing(skips=False), agreements) == [(True, expected)]


def test_a_jump_to_a_quarter_is_caught_within_60_audits():
    chance = random.Random(0)
    assert share_ever([until_demoted(0.25, 60, chance) for _ in range(2000)]) >= 0.95


def test_a_good_rule_is_seldom_demoted():
    chance = random.Random(0)
    assert share_ever([until_demoted(0.01, 5000, chance) for _ in range(500)]) < 0.01


def test_a_long_good_record_neither_hides_a_jump_nor_counts_after_it():
    agreements = [True] * 5000 + [False] * 4 + [True] * 83
    assert changes(Standing(skips=True), agreements) == [(False, Tally(4, 4)), (True, Tally(83, 0))]


@given(st.booleans(), st.lists(st.booleans(), max_size=200), st.floats(1e-9, 0.999))
def test_any_change_rests_on_evidence_from_the_right_side_of_the_limit(skips, agreements, limit):
    for now_skips, (compared, differed) in changes(Standing(skips), agreements, limit):
        assert now_skips == (differed / compared < limit)
