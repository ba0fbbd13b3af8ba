"""The Calls page, the counts that link to it, and the period."""

import html
import re
import time
from decimal import Decimal

import pytest

import eitherway as ew
from tests.console.visiting import listed, words
from tests.support.decisions import days_ago, deciding, on_store, router
from tests.support.server import answer, error


def test_it_pages_through_every_call_once(visitor):
    route = router(mode="rule")
    ids = [route.using(tags={"user": 4 + n % 2 * 40})("help").id for n in range(130)]
    assert listed(visitor, "/calls") == ids[::-1]
    assert listed(visitor, "/calls?tag=user=4") == ids[-2::-2]


def test_each_filter(visitor, server):
    route = router(model=["openai:small", "openai:large"])
    with days_ago(3):
        old = route("refund")
    server.replies(answer("technical"), error(401), answer("billing"), error(401))
    small, large, failed = route("a"), route.using(tags={"t": "50%_"})("b"), route("c")
    other = deciding(float, 5, mode="rule")
    other.label((number := other()).id, 5)
    route.label(small.id, "other")
    yesterday = time.strftime("%Y-%m-%dT%H:%M", time.gmtime(time.time() - 86400))
    for query, expected in {
        "decision=rule": [number],
        "rule=refund": [old],
        "decision=rule&rule=refund": [number],
        "source=llm": [large, small],
        "reason=misconfigured": [failed],
        "model=openai:small": [failed, large, small],
        "model=openai:large&only=model_answered": [large],
        "tag=t+%3D+50%25_": [large],
        "tag=t=5%25": [],
        "label=other": [small],
        "label=5": [number],
        "answer=billing": [large, old],
        "only=served_wrong": [small],
        "only=rule_wrong": [],
        "only=unlabelled&only=rule_alone": [old],
        f"until={yesterday}&since=&only=": [old],
        f"since={yesterday}&source=rule": [number, failed],
        "period=24h&rule=refund": [],
    }.items():
        assert listed(visitor, f"/calls?{query}") == [one.id for one in expected], query
    assert visitor.get(f"/calls?decision=rule&search=+{old.id}").url.path == f"/records/{old.id}"
    assert "No call has that id" in words(visitor, "/calls?search=nope")
    for wrong in ("tag=t", "since=soon", "only=good", "label=%00"):
        assert visitor.get(f"/calls?{wrong}").status_code == 400


@pytest.mark.parametrize("period", ["24h", "7d"])
def test_every_count_links_to_as_many_calls(visitor, server, period):
    route = router(audit=1, cache=60, repairs=0)
    for days in (0, 3, 20):
        with days_ago(days):
            server.replies(answer("other"), answer("billing"), answer("nonsense"))
            right, wrong, _, _, sure = (
                route(f"{t} {days}") for t in ("a", "b", "c", "a", "refund")
            )
            ew.flush()
        for outcome in (right, wrong, sure):
            route.label(outcome.id, "other")
            route.override(outcome.id, "other")
    ew.flush()
    for path in ("/?", "/decision?name=route&"):
        page = visitor.get(f"{path}period={period}").text
        links = re.findall(r'<a href="(/calls\?[^"]+)">(\d+)(?: [^<]*)?</a>', page)
        assert len(links) > 10
        for link, count in links:
            assert len(listed(visitor, html.unescape(link))) == int(count), link


@pytest.mark.parametrize(
    ("ages", "period", "step"),
    [
        ([0], "24 hours", "second"),
        ([0, 1 / 24], "24 hours", "minute"),
        ([0, 2], "7 days", "hour"),
        ([12, 20], "30 days", "day"),
    ],
)
def test_the_period_and_the_chart_fit_the_data(visitor, ages, period, step):
    for days in ages:
        with days_ago(days):
            router()("refund")
    assert f"Who answered, by {step}" in words(visitor, "/")
    page = visitor.get("/").text
    assert f'aria-current="true">{period}' in page
    assert len(re.findall(r'until=[^"]+">1<', page)) == len(ages)


@pytest.mark.parametrize("stored_by_0_1_0", [False, True])
def test_a_failure_whose_detail_was_redacted_is_listed(visitor, server, stored_by_0_1_0):
    server.replies(error(401))
    router(redact=lambda record: {})("help")
    ew.flush()
    if stored_by_0_1_0:
        on_store(lambda sql: sql.run("UPDATE eitherway_records SET detail = NULL"))
    assert "misconfigured (its detail is redacted)" in words(visitor, "/decision?name=route")


def test_a_record_starts_with_its_answers_and_a_withdrawn_override_is_none(visitor, server):
    route = router()
    outcome = route("help")
    route.label(outcome.id, "other")
    route.override(outcome.id, "technical")
    expected = (
        "Served billing ✗ wrong Label other A person chose technical ✗ wrong Rule other ✓ right"
    )
    assert expected in words(visitor, f"/records/{outcome.id}").partition("It was called")[0]
    route.override(outcome.id, "billing")
    for path in (f"/records/{outcome.id}", "/divergences"):
        assert "A person chose" not in words(visitor, path)


def test_a_rule_filter_ends_with_its_decision(visitor, server):
    router()("help")
    outcome = deciding(str, "other")()
    ew.flush()
    assert outcome.id in visitor.get("/divergences?decision=rule&rule=no-keyword").text


def test_every_page_takes_two_spellings_of_a_decimal_for_one_answer(visitor):
    price = deciding(Decimal, Decimal("1.5"), name="price", mode="rule")
    same, wrong = price().id, price().id
    price.override(same, Decimal("1.50"))
    price.label(wrong, Decimal("2.00"))
    assert listed(visitor, "/calls?only=overridden") == []
    assert listed(visitor, "/calls?decision=price&label=2&answer=1.500") == [wrong]
    assert "<small>overridden" not in visitor.get("/calls").text
    assert "A person chose" not in words(visitor, f"/records/{same}")
    annotation = dict[str, Decimal]
    split = deciding(annotation, {"net": Decimal("1.5"), "tax": Decimal(1)}, name="split")
    with ew.testing.force_answer({"net": "1.50", "tax": "2"}):
        split()
    assert ew.flush()
    assert re.findall("<mark>(.*?)</mark>", visitor.get("/divergences").text) == ["1", "2"]
