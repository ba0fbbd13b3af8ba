"""A newer release may log labels and measures that this one has never heard of."""

import json

import pytest
from fastapi.testclient import TestClient

import eitherway as ew
from eitherway._base import settings
from eitherway._console.app import create_app
from tests.support.decisions import on_store, router
from tests.support.processes import eitherway


@pytest.fixture
def newer():
    """The id of a divergence whose source, reason, mode and trust are all unknown."""
    route = router(max_disagreement=0.05, mode="llm")
    with ew.testing.force_answer("technical"):
        outcome = route("refund")
        route("hello")
    assert ew.flush()

    def relabel(sql):
        sql.run(
            "UPDATE eitherway_records SET source = 'cache', reason = 'recalled', mode = 'thrifty', "
            "trust = 'hunch' WHERE id = ?",
            outcome.id,
        )
        sql.run("UPDATE eitherway_standings SET trust = 'hunch' WHERE rule = 'refund'")
        counts = "UPDATE eitherway_counts SET measure = ? WHERE measure = ? AND label = ?"
        sql.run(counts, "cache:recalled", f"llm:{outcome.reason}", "refund")
        sql.run(counts, "cached_tokens", "score", "0.9")

    on_store(relabel)
    return outcome.id


def printed(*arguments):
    done = eitherway(*arguments)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


def test_commands_show_unknown_labels_as_they_are(newer):
    stats = printed("stats", "route")
    assert "cache recalled 1 50%" in stats
    assert "refund hunch" in stats
    assert "cache, recalled" in printed("log")
    record = json.loads(printed("export", "--reason", "recalled"))
    assert (record["id"], record["mode"], record["trust"]) == (newer, "thrifty", "hunch")
    assert json.loads(printed("log", "--reason", "recalled", "--json")) == [record]
    assert "Did you mean 'recalled'?" in eitherway("log", "--reason", "recaled").stderr
    assert "too few" in printed("calibrate", "route", "--max-disagreement", "5%")


def test_the_console_shows_unknown_labels_as_they_are(newer):
    client = TestClient(create_app(settings.current().store), "http://localhost")
    for path, *expected in [
        ("/", ">Other</th>"),
        ("/decision?name=route", "cache, recalled", ">hunch<"),
        ("/divergences", newer),
        (f"/records/{newer}", "thrifty mode", "was hunch", "The cache's answer", "</span> </p>"),
    ]:
        page = " ".join(client.get(path).raise_for_status().text.split())
        assert [text for text in expected if text not in page] == []
