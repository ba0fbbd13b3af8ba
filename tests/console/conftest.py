import contextlib
import json
import subprocess
import sys

import pytest
from pydantic import BaseModel

import eitherway as ew
from tests.support.decisions import router
from tests.support.server import Says, answer, error


class Plan(BaseModel):
    weight: int
    sets: list[int]


@pytest.fixture
def markup():
    return "\"'><img src=x onerror=window.ran=1><script>window.ran=1</script>{{7*7}}/../?&#"


@pytest.fixture
def logged(store, server, markup):
    """Outcomes by name: a structured divergence, and one with markup wherever text can be."""

    @ew.decision(prompt="Plan it.")
    def plan(lift: str) -> ew.Ruling[Plan]:
        return ew.unsure(Plan(weight=100, sets=[5, 5]), rule="base", score=0.42)

    @ew.decision(prompt="Say it.", name=markup, version=markup, model=f"openai:{markup}")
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
    assert ew.flush()
    return outcomes


@pytest.fixture
def serve():
    """Starts the real command, and gives its URL."""

    def start(*options):
        command = [sys.executable, "-m", "eitherway", "console", "--port", "0", "--json", *options]
        process = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        running.callback(process.terminate)
        return json.loads(process.stdout.readline())["url"]

    with contextlib.ExitStack() as running:
        yield start
