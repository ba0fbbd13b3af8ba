import pytest

from eitherway._core.policy import Route, choose_route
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
    assert choose_route("auto", True, False, 0.1, trust, True, standing, draw) == Route(*route)


@pytest.mark.parametrize(("has_model", "has_answer"), [(False, True), (True, False)])
def test_an_audit_needs_a_model_and_an_answer(has_model, has_answer):
    assert choose_route("auto", has_model, False, 1, "sure", has_answer, None, 0) == Route(
        "never", "sure", 0
    )
