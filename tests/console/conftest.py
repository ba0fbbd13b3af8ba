import pytest
from fastapi.testclient import TestClient
from pydantic import BaseModel

import eitherway as ew
from eitherway._console.app import create_app
from tests.support.decisions import router
from tests.support.server import Says, answer, error


class Plan(BaseModel):
    weight: int
    sets: list[int]


@pytest.fixture
def visitor(store):
    return TestClient(create_app(store), "http://localhost", headers={"Origin": "http://localhost"})


@pytest.fixture
def logged(store, server, markup):
    """Outcomes by name: a structured divergence, and one with markup wherever text can be."""

    @ew.decision(prompt="Plan it.")
    def plan(lift: str) -> ew.Ruling[Plan]:
        return ew.unsure(Plan(weight=100, sets=[5, 5]), rule="base", score=0.42)

    @ew.decision(
        prompt="Say it.",
        name=markup,
        version=markup,
        model=f"openai:{markup}",
        max_disagreement=0.05,
    )
    def hostile(**given: str) -> ew.Ruling[dict[str, str]]:
        return ew.unsure({markup: markup}, rule=markup)

    route = router()
    server.replies(
        *(
            error(503, "Overloaded"),
            answer({"weight": "heavy"}),
            answer({"weight": 90, "sets": [5]}),
        ),
        *(error(500, markup), Says(markup), answer({markup: "other"})),
        *(answer("technical"), error(401, "No such key")),
    )
    outcomes = {
        "plan": plan("squat"),
        "hostile": hostile.using(tags={markup: markup})(**{markup: f"{markup}\0\ud83d"}),
        "asked": route("my screen"),
        "failed": route("help"),
        "sure": route("refund"),
    }
    hostile.override(outcomes["hostile"].id, {markup: markup})
    hostile.label(outcomes["hostile"].id, {markup: markup})
    assert ew.flush()
    return outcomes
