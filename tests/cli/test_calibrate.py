import json
import random

import pytest

import eitherway as ew
from eitherway._base.rng import generator
from tests.support.decisions import records, router
from tests.support.processes import eitherway
from tests.support.server import answer


async def differs_when_told(call):
    return not call.args["differs"]


def traffic(calls, differs_at, **options):
    """The rule is sure from 0.8."""

    @ew.decision(llm=differs_when_told, **options)
    def scored(score: float, differs: bool) -> ew.Ruling[bool]:
        trust, rule = (ew.sure, "high") if score >= 0.8 else (ew.unsure, "low")
        return trust(True, rule=rule, score=score)

    generator.seed(1)  # Not the scores' seed, or the two would be the same numbers.
    chance = random.Random(0)
    for _ in range(calls):
        scored(score := chance.random(), chance.random() < differs_at(score))
    assert ew.flush()


def calibrated(*options, name="scored"):
    done = eitherway("calibrate", name, "--max-disagreement", "5%", "--json", *options)
    return json.loads(done.stdout)


def cliff(score):
    return 0.0 if score >= 0.5 else 0.5


def test_it_finds_the_threshold_and_changes_nothing(store):
    traffic(1000, cliff, mode="shadow")
    before, found = records(), calibrated()
    assert 4 / 9 <= found["threshold"] < 0.5
    assert found["chosen"]["skipped"] == sum(r["score"] >= found["threshold"] for r in before)
    assert (found["sample"], found["curve"][-1]["skipped"], records()) == (1000, 1000, before)
    assert calibrated("--rule", "high")["threshold"] == 0.8


def test_unchecked_sure_calls_leave_no_unbiased_sample():
    traffic(1000, lambda score: 0.9 if score >= 0.8 else 0.0)
    found = calibrated()
    assert (found["threshold"], found["sample"], found["biased"] > 700) == (None, 0, True)
    shown = eitherway("calibrate", "scored", "--max-disagreement", 0.05).stdout
    assert "too few unbiased comparisons: 0, where 5% needs at least 59" in shown


def test_audited_calls_weigh_as_much_as_the_rest():
    """Pooled as they are, the comparisons differ on 3.5%. The calls do on 12%."""
    traffic(300, lambda score: 0.0)
    traffic(3000, lambda score: 0.6 if score >= 0.8 else 0.0, audit=0.25)
    found = calibrated()
    everything = found["curve"][-1]
    assert (found["threshold"], found["biased"] > 200) == (None, True)
    assert everything["differed"] / everything["compared"] == pytest.approx(0.12, abs=0.03)


def test_an_earlier_version_s_comparisons_are_left_out():
    traffic(200, cliff, mode="llm")
    traffic(30, cliff, mode="llm", version=2)
    found = calibrated()
    assert (found["threshold"], found["sample"], found["outdated"]) == (None, 30, 200)


def test_the_money_saved(server):
    server.replies(answer("billing"))
    route = router(mode="llm")
    for _ in range(60):
        route("refund")
    ew.flush()
    assert calibrated(name="route")["chosen"]["dollars_saved"] is None
    eitherway("price", "openai:test", "--input", 1000, "--output", 2000)
    shown = eitherway("calibrate", "route", "--max-disagreement", 0.05).stdout
    assert "score >= 0.9." in shown
    assert f"would have saved ${60 * (11 * 1000 + 7 * 2000) / 1e6:.2f} and " in shown


@pytest.mark.parametrize(
    ("name", "limit", "fix"),
    [("route", 5, "like 0.05 or 5%"), ("rout", 0.05, "'route'?"), ("route", 0.05, "score=0.8")],
)
def test_mistakes(name, limit, fix):
    router()("hello")
    ew.flush()
    done = eitherway("calibrate", name, "--max-disagreement", limit)
    assert (done.returncode, fix in done.stderr) == (2, True)
