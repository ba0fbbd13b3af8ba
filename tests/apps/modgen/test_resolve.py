import inspect
import json
from pathlib import Path
from typing import get_args

import pytest

from eitherway.apps import modgen
from eitherway.apps.modgen._execute.outputs import execute
from eitherway.apps.modgen._resolving import choose_form
from tests.support.decisions import records
from tests.support.processes import eitherway
from tests.support.server import answer, error

LOGIC = "CREATE FUNCTION f() RETURNS int AS $$ SELECT 1 $$;"
HINT = "Notify a manager to approve each one."


def tables(count):
    return "".join(f"CREATE TABLE t{n} (id int PRIMARY KEY);" for n in range(count))


@pytest.mark.parametrize(
    ("text", "describe", "mode", "rule"),
    [
        (
            tables(10),
            "Keep track of loans, with no approvals.",
            "platform_elements",
            "small-and-plain",
        ),
        (tables(11), HINT, "code", "many-entities"),
        (tables(1) + LOGIC, HINT, "code", "complex-features"),
    ],
)
def test_a_clear_case_calls_no_model(server, resolved, text, describe, mode, rule):
    found = resolved(text, describe=describe)
    assert (found["mode"], found["source"], found["rule"], server.requests) == (
        mode,
        "rule",
        rule,
        [],
    )
    assert records()[0]["score"] is None
    assert (records()[0]["rule"], found["why"].startswith("It has ")) == (rule, True)


@pytest.mark.parametrize(
    ("text", "describe", "rule"),
    [(tables(2), HINT, "hinted-behaviour"), (tables(2) + "What?;", "", "unreadable-statements")],
)
def test_the_model_chooses_between_two_and_the_fallback_is_code(
    server, resolved, text, describe, rule
):
    def ask(reply):
        server.replies(reply)
        found = resolved(text, describe=describe)
        assert found["rule"] == rule
        return found["mode"], found["source"]

    assert ask(answer("platform_elements")) == ("platform_elements", "llm")
    assert [ask(answer("both")), ask(answer("auto")), ask(error(401))] == [("code", "rule")] * 3


@pytest.mark.parametrize("mode", ["platform_elements", "code", "visual", "both"])
def test_an_explicit_mode_is_obeyed(server, resolved, monkeypatch, mode):
    monkeypatch.setenv("EITHERWAY_MODE", "llm")
    found = resolved(tables(11) + "What?;", mode=mode, describe=HINT)
    assert (found["mode"], found["rule"], server.requests) == (mode, "explicit", [])


def test_auto_is_the_default_and_cannot_reach_execute(source):
    assert "auto" not in get_args(inspect.signature(execute).parameters["form"].annotation)
    assert {
        inspect.signature(f).parameters["mode"].default for f in (modgen.resolve, modgen.build)
    } == {"auto"}
    found = json.loads(eitherway("modgen", "resolve", source(tables(1)), "--json").stdout)
    assert (found["rule"], found["tables"], found["complex_features"]) == ("small-and-plain", 1, [])


def test_most_ordinary_inputs_need_no_model():
    cases = map(json.loads, Path(__file__).with_name("ordinary.jsonl").read_text().splitlines())
    sure = [choose_form(["t"] * c["tables"], [], [], c["describe"]).reason == "sure" for c in cases]
    assert sum(sure) >= 0.8 * len(sure) > 0
