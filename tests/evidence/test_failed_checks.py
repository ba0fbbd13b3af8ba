"""Shadow calls and audits that fail must not look healthy."""

import json

import pytest
from fastapi.testclient import TestClient

import eitherway as ew
from eitherway._console.app import create_app
from eitherway.testing import force_answer, force_failure
from tests.support.decisions import router
from tests.support.processes import eitherway


def audit(route, times, forced):
    with forced:
        for _ in range(times):
            route("refund")
    assert ew.flush()


def stats():
    return json.loads(eitherway("stats", "--json").stdout)


@pytest.mark.parametrize("redact", [None, lambda record: {}], ids=["whole", "redacted"])
def test_failed_audits_are_counted_shown_found_and_warned_of(store, caplog, redact):
    route = router(max_disagreement=0.05, audit=1, redact=redact)
    audit(route, 5, force_answer("billing"))
    audit(route, 100, force_failure("unavailable"))
    assert caplog.text.count("skips the model unchecked") == 1

    (decision,), (warning,) = stats()["decisions"], stats()["warnings"]
    assert (
        decision["failed_audits"] == decision["rules"][0]["failed_audits"] == {"unavailable": 100}
    )
    assert "'refund' of 'route' skips the model unchecked" in warning
    for shown in (
        eitherway("stats").stdout,
        TestClient(create_app(store), base_url="http://localhost").get("/decision?name=route").text,
    ):
        assert "100 audits failed (100 unavailable)" in shown
        assert ("skips the model unchecked" in shown, "no sign of drift" in shown) == (True, False)
    found = eitherway("log", "--reason", "unavailable", "-n", 1000).stdout
    assert found.count("The audit failed as unavailable") == 100


def test_the_warning_follows_the_latest_audits():
    route = router(audit=1)
    audit(route, 500, force_answer("billing"))
    audit(route, 10, force_failure("timeout"))
    assert len(stats()["warnings"]) == 1
    audit(route, 10, force_answer("billing"))
    assert stats()["warnings"] == []


def test_shadow_calls_and_a_compare_that_raises_are_counted_but_fallbacks_are_not():
    audit(router(mode="shadow"), 2, force_failure("invalid"))
    audit(router(audit=1, compare=lambda ours, theirs: 1 / 0), 3, force_answer("billing"))
    audit(router(mode="llm"), 4, force_failure("invalid"))
    (decision,) = stats()["decisions"]
    assert (decision["failed_shadow_calls"], decision["failed_audits"]) == (
        {"invalid": 2},
        {"error": 3},
    )
