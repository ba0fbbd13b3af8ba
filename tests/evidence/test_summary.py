import json
import random
import time
from collections import Counter

import genai_prices
import pytest

import eitherway as ew
from eitherway._reports.cost import Spending, cost_of
from eitherway._statistics.intervals import wilson_interval
from eitherway.testing import force_answer, force_failure
from tests.support.decisions import days_ago, deciding, records, router, summaries
from tests.support.processes import eitherway
from tests.support.server import answer


def stats():
    assert ew.flush()
    return json.loads(eitherway("stats", "--json").stdout)


def test_the_running_counts_match_the_records_from_any_moment(store):
    chance, route = random.Random(1), router()
    for _ in range(400):
        forced = force_answer(chance.choice(["billing", "other"]))
        with (
            days_ago(chance.uniform(0, 3)),
            forced if chance.random() < 0.8 else force_failure("timeout"),
        ):
            route.using(mode=chance.choice(["auto", "shadow", "llm"]))(
                chance.choice(["refund", "a"])
            )
    logged = records()
    for since in (0, *(time.time() - chance.uniform(0.2, 3) * 86400 for _ in range(10))):
        kept = [record for record in logged if int(record["id"][:16], 16) >= since * 1e9]
        (summary,) = summaries(decision="route", since=since)
        assert summary.answers == Counter((record["source"], record["reason"]) for record in kept)
        assert summary.scores == {0.9: summary.rules["refund"].calls}
        for name, rule in summary.rules.items():
            compared = [r["divergence"] for r in kept if r["rule"] == name and r["divergence"]]
            assert (rule.compared, rule.agreed) == (
                len(compared),
                sum(d["agrees"] for d in compared),
            )
        times = sorted(record["elapsed"] for record in kept)
        assert summary.latency_at(0.5) == pytest.approx(times[(len(times) - 1) // 2], rel=0.05)


def test_the_interval_is_wilson_s():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == (0, pytest.approx(0.1611, abs=1e-4))
    assert wilson_interval(4, 4)[1] == 1


def test_a_call_is_overridden_if_its_last_override_differs_from_what_was_served(store):
    route = router()
    twice, undone, _ = (route("refund") for _ in range(3))
    for outcome, value in [
        (twice, "other"),
        (twice, "technical"),
        (undone, "other"),
        (undone, "billing"),
    ]:
        route.override(outcome.id, value)
    route("help")
    (summary,) = summaries()
    assert (summary.override_rate, summary.rules["refund"].override_rate) == (1 / 4, 1 / 3)


@pytest.mark.parametrize(("limit", "warned"), [("", True), ("0.2", False), ("off", False)])
def test_overrides_past_the_limit_are_warned_of(store, monkeypatch, caplog, limit, warned):
    monkeypatch.setenv("EITHERWAY_OVERRIDE_LIMIT", limit)
    route = router()
    outcomes = [route("refund") for _ in range(20)] + [route("help") for _ in range(100)]
    assert ew.flush()
    for outcome in outcomes[:3]:
        route.override(outcome.id, "other")
    warning = "People overrode 3 of the 20 answers under rule 'refund' of 'route' (15%)"
    assert (warning in caplog.text, warning in str(stats()["warnings"])) == (warned, warned)


def test_cost_is_listed_or_your_own_and_otherwise_unknown(store, server):
    route = router(model="openai:homemade")
    for text in ("help", "help", "refund", "refund", "refund", "legal"):
        route(text)
    unknown = {"known": None, "unknown_calls": 2, "unpriced_models": ["openai:homemade"]}
    assert stats()["decisions"][0]["cost"] == {**unknown, "avoided": None}
    assert "Cost       unknown" in eitherway("stats").stdout

    eitherway("price", "openai:homemade", "--input", "1000", "--output", "2000")
    server.replies(answer("billing", usage=False))
    route("help")
    cost = stats()["decisions"][0]["cost"]
    a_call = (11 * 1000 + 7 * 2000) / 1e6
    assert (cost["known"], cost["avoided"]) == pytest.approx((2 * a_call, 3 * a_call))
    assert cost["unknown_calls"] == 1

    eitherway("price", "openai:homemade", "--clear")
    assert stats()["decisions"][0]["cost"]["known"] is None


def test_many_small_requests_are_not_priced_as_one_long_one():
    def cost(requests):
        spending = Spending(requests, 0, requests, 1000 * requests, 100 * requests)
        return cost_of(spending, "google-gla:gemini-2.5-pro", time.time(), {})

    assert cost(1) > 0
    assert cost(10_000) == pytest.approx(10_000 * cost(1))


def test_an_override_that_only_respells_the_answer_is_none(store):
    decide = deciding(dict[str, float], {"a": 0, "b": 1})
    decide.override(decide().id, {"b": 1.0, "a": 0.0})
    assert summaries()[0].overridden == 0


def test_a_fee_for_each_request_is_counted():
    usage = genai_prices.Usage(input_tokens=100, output_tokens=10)
    one = genai_prices.calc_price(usage, "sonar", provider_id="perplexity").total_price
    three = cost_of(Spending(3, 0, 3, 300, 30), "perplexity:sonar", time.time(), {})
    assert three == pytest.approx(3 * float(one))
