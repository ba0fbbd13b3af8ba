"""Who answered, in the charts and in the figures above them."""

import html
import re

import eitherway as ew
from eitherway._console import charts
from eitherway._store import counts
from eitherway._store.record import Row
from eitherway._store.volume import Volume
from tests.console.visiting import listed, words
from tests.support.decisions import deciding, on_store, router

ANSWERS = {
    "Rule": ["rule:sure"],
    "Learner": ["rule:learned", "rule:corrected"],
    "Cache": ["llm:cached"] * 3,
    "Model": ["llm:unsure"] * 4,
    "Paused": ["rule:paused"] * 5,
    "Fell back": ["rule:timeout"] * 5,
}


def test_the_chart_the_figures_and_their_links_tell_six_paths_apart(visitor):
    route = router(mode="rule")
    calls = [(*one.split(":"), route("refund").id) for some in ANSWERS.values() for one in some]
    assert ew.flush()

    def rewrite(sql):
        for call in calls:
            sql.run("UPDATE eitherway_records SET source = ?, reason = ? WHERE id = ?", *call)
        sql.run("DELETE FROM eitherway_counts")
        rows = sql.read(f"SELECT {counts.COUNTED} FROM eitherway_records")
        counts.add(sql, counts.by_hour(map(Row, rows)))

    on_store(rewrite)
    page = words(visitor, "/")
    assert f"Start {' '.join(ANSWERS)}" in page
    assert (
        "5% by the rule alone 10% by the learner 15% from the cache 25% while paused "
        "Model answered 20% 4 calls , and 1 more that the learner corrected Fell back 25%"
    ) in page
    links = re.findall(r'<a href="(/calls\?[^"]+until[^"]+)">(\d+)</a>', visitor.get("/").text)
    assert sum(int(count) for _, count in links) == len(calls)
    for link, count in links:
        assert len(listed(visitor, html.unescape(link))) == int(count), link


def test_idle_time_has_no_share():
    calls = [(0, "llm:unsure", 4), (120, "rule:learned", 3), (120, "llm:unsure", 1)]
    (series,) = charts.learned_share(Volume(range(0, 121, 60), calls)).series
    assert series["values"] == [0, None, 75]


def test_no_page_says_that_a_missing_rule_answered(visitor):
    outcome = deciding(str | None, name="tag", mode="rule")()
    for path in ("/", "/decision?name=tag", f"/records/{outcome.id}"):
        said = re.search("by the rule|Start Rule|rule's answer|rule, mode", words(visitor, path))
        assert not said, path
