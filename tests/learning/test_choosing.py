"""Which calls are offered for review, and that accuracy stays unbiased all the same."""

from random import Random
from statistics import fmean

import pytest

import eitherway as ew
from eitherway._base import extras, settings
from eitherway._review.progress import progress
from eitherway._review.queue import to_review
from eitherway._statistics.sampling import Pick, WeightedShare, review_weights
from tests.support.decisions import Queue
from tests.support.streams import ask, learning, stats, stream
from tests.support.tickets import tickets, topic_of


def erratic(text):
    """Right, except about parcels, which it sends anywhere."""
    return ("billing", "technical")[len(text) % 2] if text.endswith("parcel") else topic_of(text)


def logged(count=400, **options):
    decide = learning(Queue, **{"learn": None, **options})
    stream(decide, erratic, [{"text": text} for text in tickets(count) * 2], 1000)
    return decide


def review(decide, count):
    offered = decide.to_review(count)
    for call in offered:
        decide.label(call.id, topic_of(call.input["text"]))
    return offered


def test_it_offers_the_doubtful_calls_and_none_twice(store):
    decide = logged()
    with ew.testing.force_failure("timeout"):
        fell_back = decide(text="why the frozen app")
    assert decide.to_review(12) == decide.to_review(12)
    offered = review(decide, 12) + review(decide, 12)
    assert len({call.input["text"] for call in offered}) == 24
    assert sum(call.input["text"].endswith("parcel") for call in offered) >= 6  # They are 1 in 12.
    [unanswered] = [call for call in offered if call.id == fell_back.id]
    assert (unanswered.value, unanswered.suggestions[0]) == (None, "technical")


def test_calls_left_blank_count_as_skipped():
    first = (decide := logged(50)).to_review(5)
    decide.label(first[0].id, "other")
    assert not {call.id for call in first} & {call.id for call in decide.to_review(100)}


def test_two_reviewers_never_get_the_same_call(store):
    logged(30)
    one, other = (to_review(settings.current().store, "decide", 20, name) for name in "ab")
    assert (len(one), len({call.id for call in one + other})) == (20, 30)


@pytest.mark.parametrize("kind", [Queue, dict[str, str]])
def test_it_works_with_no_classifier(monkeypatch, kind):
    monkeypatch.setattr(extras, "find_spec", lambda name: None if kind is Queue else name)
    decide = learning(kind, learn=None)
    for text in tickets(60):
        ask(decide, topic_of(text) if kind is Queue else {"topic": topic_of(text)}, text=text)
    offered = decide.to_review(6)
    assert len({str(call.value) for call in offered}) == 3
    assert all(call.suggestions[0] == call.value for call in offered)


def test_with_nothing_logged_there_is_nothing_to_review():
    assert learning(Queue).to_review(5) == []
    with pytest.raises(ValueError, match="whole number"):
        learning(Queue).to_review(-1)


def test_weights_undo_a_choice_of_the_worst_calls():
    shares, plain, covered = [], [], 0
    for seed in range(400):
        chance, picks, rights = Random(seed), [], []
        pool = [False] * 100 + [True] * 300
        for turn in range(150):
            is_random = turn % 6 == seed % 6
            picks.append(Pick(1 / len(pool) if is_random else 1, is_random, 1))
            rights.append(pool.pop(chance.randrange(len(pool)) if is_random else 0))
        found = WeightedShare()
        for is_right, weight in zip(rights, review_weights(picks), strict=True):
            found.add(is_right, weight)
        shares.append(found.share)
        plain.append(fmean(rights))
        covered += found.interval[0] <= 0.75 <= found.interval[1]
    assert (fmean(shares), covered >= 370) == (pytest.approx(0.75, abs=0.01), True)
    assert fmean(plain) < 0.45


def test_stats_and_the_progress_weigh_chosen_labels():
    decide = logged(600, learn="both")
    offered = [call for _ in range(3) for call in review(decide, 40)]
    truth = fmean(erratic(text) == topic_of(text) for text in tickets(600))
    low, high = stats()["accuracy_details"]["served"]["interval"]
    assert fmean(c.value == topic_of(c.input["text"]) for c in offered) < truth - 0.1
    assert (low <= truth <= high, stats()["accuracy"]["served"] > 0.85) == (True, True)
    found = progress(settings.current().store, "decide")
    assert found.points[-1].corrected.share > found.points[-1].model.share
    assert (found.labels, found.confusions[0]["label"]) == (120, "other")
