import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import eitherway as ew
from eitherway._base.vocabulary import FAULTS
from eitherway.testing import capture, forbid_model_calls, force_answer, force_failure
from tests.support.decisions import deciding, records, router
from tests.support.processes import ROOT, run


def test_a_forced_answer_takes_the_model_s_place_and_no_more():
    route = router()
    with force_answer("technical"):
        asked, sure = route("help"), route("refund")
    assert (asked.value, asked.source, asked.divergence.agrees) == ("technical", "llm", False)
    assert sure.reason == "sure"
    assert route("help").reason == "no_model"
    assert records()[0]["model"] == "testing"


def test_a_forced_answer_is_validated_and_accepted():
    decide = deciding(str, "", answer=int, accept=lambda count, call: "x" * count)
    with force_answer(3):
        assert decide().value == "xxx"
    with force_answer("three"):
        assert decide().reason == "invalid"


@pytest.mark.parametrize("reason", [*FAULTS, "no_model"])
def test_any_failure_can_be_forced(server, reason):
    with force_failure(reason):
        outcome = router(parallel=True, mode="llm")("help")
    assert (outcome.value, outcome.reason) == ("other", reason)
    assert outcome.fell_back == (reason != "no_model")
    assert server.requests == []


def test_the_innermost_that_applies_wins_on_any_thread():
    route, other = router(), router(name="other")
    with force_failure("timeout"), force_answer("billing", route), ThreadPoolExecutor() as pool:
        reasons = [pool.submit(decide, "help").result().reason for decide in (route, other)]
    assert reasons == ["unsure", "timeout"]


@pytest.mark.parametrize(
    "options",
    [{}, {"mode": "shadow"}, {"mode": "llm", "parallel": True}, {"llm": lambda call: 1 / 0}],
)
def test_real_calls_can_be_forbidden(server, options):
    route = router(**options)
    with forbid_model_calls():
        with pytest.raises(AssertionError, match="force_answer"):
            route("help")
        assert route("legal").reason == "final"
        with force_answer("billing"):
            route("help")
    assert records()[-1]["llm_value"] == "billing"
    assert server.requests == []


def test_outcomes_can_be_captured():
    route, other = router(), router(name="other")
    with capture() as everything, capture(route) as routed:
        outcomes = [route.using(mode="rule")("help"), other("help")]
    route("help")
    assert (everything, routed) == (outcomes, outcomes[:1])


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="Did you mean 'timeout'"), force_failure("timed_out"):
        pass
    with pytest.raises(TypeError, match="It goes last"), ew.testing.force_answer(router(), "a"):
        pass


def test_the_documented_fixture_lets_no_standing_leak_between_tests(tmp_path):
    page = (ROOT / "docs/reference/testing.md").read_text()
    (tmp_path / "conftest.py").write_text(
        re.findall(r"```python\n(import pytest.*?)```", page, re.S)[0]
    )
    (tmp_path / "test_app.py").write_text("""
import pytest
import eitherway as ew

@ew.decision(prompt="Route it.", max_disagreement=0.05)
def route(text: str) -> str:
    return "other"

@pytest.mark.parametrize("_", range(3))
def test_the_model_answers(_):
    with ew.testing.force_answer("other"):
        assert {route("help").source for _ in range(50)} == {"llm"}
""")
    done = run([sys.executable, "-m", "pytest", "-p", "no:cacheprovider"], cwd=tmp_path)
    assert "3 passed" in done.stdout, done.stdout


def test_isolated_logs_nothing_and_undoes_configure(server):
    route = router()
    with ew.testing.isolated():
        ew.configure(mode="rule")
        assert route("help").reason == "mode"
    assert route("help").reason == "unsure"
    assert len(records()) == 1
