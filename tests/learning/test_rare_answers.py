"""`max_missed`: the learner loses no answer that matters."""

import enum
from random import Random
from statistics import fmean
from typing import Literal

import numpy as np
import pytest

import eitherway as ew
from eitherway._learning import fit
from eitherway._learning.features import Features
from eitherway._learning.fields import Field, Limits
from eitherway._learning.training_data import Example
from tests.support.decisions import Queue
from tests.support.processes import eitherway
from tests.support.streams import learning, missed, skipped, stats, stream
from tests.support.tickets import tickets, topic_of
from tests.support.tiers import repeat

Wider = Literal["billing", "technical", "other", "threat"]


def with_threats(count, share, seed=0):
    """A threat is an ordinary ticket with one more word."""
    chance = Random(seed)
    return [{"text": "hurt " * (chance.random() < share) + text} for text in tickets(count, seed)]


def teacher(text):
    return "threat" if text.startswith("hurt") else topic_of(text)


def test_it_waits_for_enough_of_a_rare_answer_and_says_so():
    decide = learning(Wider)
    assert skipped(stream(decide, teacher, with_threats(300, 0.03))) == 0
    learner = stats()["learner"]
    assert (learner["held_back_by"], learner["answers"][0]["needed"]) == ("threat", 19)
    assert "'threat' holds it back" in eitherway("stats").stdout.replace("\n", " ")
    later = stream(decide, teacher, with_threats(1200, 0.03, seed=1))
    assert (skipped(later[-400:]) > 0.6, missed(later, "threat") <= 0.05) == (True, True)


@pytest.mark.parametrize(("max_missed", "skips"), [(None, True), ({"threat": 0.05}, False)])
def test_an_answer_that_never_occurs_blocks_it_only_if_named(max_missed, skips):
    results = stream(learning(Wider, max_missed=max_missed), teacher, with_threats(1200, 0), 200)
    assert skipped(results[-200:]) > 0.8 if skips else skipped(results) == 0


def test_a_share_of_one_gives_an_answer_up():
    results = stream(learning(Wider, max_missed={"threat": 1}), teacher, with_threats(400, 0.01))
    assert skipped(results[-100:]) > 0.5


@pytest.mark.parametrize(("rate", "noise"), [(0.03, 0.3), repeat(0.2, 0.15), repeat(0.5, 1.0)])
def test_both_limits_hold_by_simulation_where_the_answers_overlap(rate, noise):
    """The answer is a noisy threshold, so a learner must leave a band around it to the model."""
    misses, errors, shares = [], [], []
    for seed in range(6):
        chance = np.random.default_rng(seed)
        values = chance.normal(size=2400)
        noisy = values + chance.normal(0, noise, len(values))
        truths = np.where(noisy > np.quantile(noisy, 1 - rate), "true", "false")
        calls = [Features({}, {"x": value}) for value in values]
        examples = [Example("", c, [str(t)], 1.0, True) for c, t in zip(calls, truths, strict=True)]
        fields = [Field((), ["false", "true"])]
        found = fit.fit(examples[:1200], fields, Limits(0.05), None, lambda steps, **_: steps)
        guesses = [found.classifier.predict(call, None) for call in calls[1200:]]
        is_sure = np.array([guess.is_sure for guess in guesses])
        is_wrong = is_sure & (np.array([guess.answer for guess in guesses]) != truths[1200:])
        misses.append(is_wrong[truths[1200:] == "true"].mean())
        errors.append(is_wrong.sum() / max(1, is_sure.sum()))
        shares.append(is_sure.mean())
    assert (fmean(misses) <= 0.05, fmean(errors) <= 0.05) == (True, True)
    assert noise == 1 or fmean(shares) > 0.7


def test_a_learned_file_obeys_the_same_limits(tmp_path):
    stream(learning(Wider, learn=None), teacher, with_threats(400, 0.02))
    command = ("learn", "decide", "--max-disagreement", "5%", "-o", file := tmp_path / "f")
    assert "'threat' holds it back" in " ".join(eitherway(*command).stdout.split())
    assert not any(ew.learned(file)(text).sure for text in tickets(10, seed=5))
    assert eitherway(*command, "--max-missed", "threat=1").returncode == 0
    assert sum(ew.learned(file)(text).sure for text in tickets(10, seed=5)) > 5
    assert not ew.learned(file)("my invoice. " * 1000).sure
    assert "Did you mean 'threat'" in eitherway(*command, "--max-missed", "thraet=1%").stderr


class Level(enum.Enum):
    LOW, HIGH = 1, 2


@pytest.mark.parametrize(
    ("annotation", "named"), [(bool, True), (bool, "True"), (Level, Level.HIGH), (str, "any")]
)
def test_an_answer_is_named_as_python_writes_it(annotation, named):
    assert learning(annotation, max_missed={named: 0.01})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_missed": {"biling": 0.1}}, "Did you mean 'billing'"),
        ({"max_missed": 5}, "0.01 for 1%"),
        ({"max_missed": {"billing": 0}}, "0.01 for 1%"),
        ({"max_missed": 0.1, "learn": None}, "need a learner"),
        ({"fallback": "learner", "learn": None}, "need a learner"),
        ({"fallback": "learn"}, "Did you mean 'learner'"),
    ],
)
def test_mistakes_are_refused_at_definition(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        learning(Queue, **options)
