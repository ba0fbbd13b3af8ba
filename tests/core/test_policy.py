import pytest

from eitherway._core.policy import Policy, Route, choose_route
from eitherway._statistics.standing import Standing

SKIPS, ASKS = Standing(skips=True), Standing(skips=False)


@pytest.mark.parametrize(
    ("trust", "standing", "draw", "route"),
    [
        ("sure", None, 0.09, ("in_background", "sure", 0.1)),
        ("sure", None, 0.1, ("never", "sure", 0.1)),
        ("sure", ASKS, 0.5, ("now", "demoted", 1)),
        ("unsure", SKIPS, 0.09, ("in_background", "earned", 0.1)),
        ("unsure", SKIPS, 0.5, ("never", "earned", 0.1)),
        ("unsure", ASKS, 0.5, ("now", "unsure", 1)),
        ("final", ASKS, 0, ("never", "final", 0)),
    ],
)
def test_standings_and_audits_in_auto(trust, standing, draw, route):
    policy = Policy("auto", has_model=True, is_paused=False, audit=0.1, learner_audit=0)
    assert choose_route(policy, trust, True, standing, False, draw) == Route(*route)


@pytest.mark.parametrize(("has_model", "has_answer"), [(False, True), (True, False)])
def test_an_audit_needs_a_model_and_an_answer(has_model, has_answer):
    policy = Policy("auto", has_model, is_paused=False, audit=1, learner_audit=0)
    assert choose_route(policy, "sure", has_answer, None, False, 0) == Route("never", "sure", 0)


@pytest.mark.parametrize(
    ("mode", "is_paused", "trust", "route"),
    [
        ("auto", False, "unsure", ("in_background", "learned", 0.5)),
        ("auto", False, "sure", ("never", "sure", 0)),
        ("auto", True, "unsure", ("never", "paused", 0)),
        ("llm", False, "unsure", ("now", "mode", 1)),
    ],
)
def test_a_guess_is_served_only_where_the_model_would_be_asked(mode, is_paused, trust, route):
    policy = Policy(mode, True, is_paused, audit=0, learner_audit=0.5)
    assert choose_route(policy, trust, True, None, True, 0.1) == Route(*route)
