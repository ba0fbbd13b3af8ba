"""A mistake in a definition raises at once, and its message holds the fix."""

import asyncio
import functools
import inspect
import re
import socket
from typing import Annotated, Any, Literal, Optional

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypeAliasType

import eitherway as ew
from tests.support.decisions import deciding, router
from tests.support.server import answer


async def coroutine(call):
    return call


def plain(call):
    return call


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"prompt": None}, "either prompt="),
        ({"prompt": "a", "llm": coroutine}, "not both"),
        ({"prompt": " "}, "Tell the model"),
        ({"prompt": 3}, "def prompt(call)"),
        ({"prompt": coroutine}, "cannot be async"),
        ({"llm": plain}, "async def llm(call)"),
        ({"answer": int}, "needs accept="),
        ({"accept": plain}, "def accept(answer, call)"),
        ({"compare": plain}, "def compare(rule_value, llm_value)"),
        ({"redact": "text"}, "def redact(record)"),
        ({"prompt": plain, "parallel": True}, "string prompt"),
        ({"mode": "shadwo"}, "Did you mean 'shadow'?"),
        ({"model": "gpt-5"}, "'provider:name'"),
        ({"model": "models/tiny.gguf"}, "'local:models/tiny.gguf'"),
        ({"model": "antropic:claude"}, "Did you mean 'anthropic'?"),
        ({"model": 5}, "eitherway.Model"),
        ({"deadline": "2s"}, "such as 2.0"),
        *(({"deadline": seconds}, "above 0") for seconds in (0, -1, float("nan"), float("inf"))),
        ({"repairs": -1}, "from 0"),
        ({"thinking": True}, "whole number"),
        ({"exclude": ["txt"]}, "Did you mean 'text'?"),
        ({"name": "a\0b"}, "a line"),
        ({"timeout": 3}, "Use one of: prompt"),
        ({"dedline": 3}, "Did you mean 'deadline'?"),
    ],
)
def test_a_wrong_option(options, fix):
    with pytest.raises((TypeError, ValueError), match=re.escape(fix)):
        router(**options)


class Unfinished(BaseModel):
    part: "Missing"  # noqa: F821


@pytest.mark.parametrize(
    ("annotation", "fix"),
    [
        (inspect.Signature.empty, "Add one"),
        (None, "Annotate its answer"),
        (ew.Ruling, "ew.Ruling[str]"),
        (ew.Ruling[int] | int, "ew.unsure(value)"),
        (ew.Ruling[int] | None, "ew.Ruling[T | None]"),
        ("Undefined", "before the decision"),
        (socket.socket, "pydantic cannot handle"),
        (Unfinished, "pydantic cannot handle"),
    ],
)
def test_a_wrong_annotation(annotation, fix):
    with pytest.raises(TypeError, match=f"rule cannot be a decision.*{re.escape(fix)}"):
        deciding(annotation)


def test_a_wrong_use_of_the_decorator():
    def generator() -> int:
        yield 1

    with pytest.raises(TypeError, match=re.escape('@ew.decision(prompt="...")')):
        ew.decision(plain)
    with pytest.raises(TypeError, match="Wrap it in a def"):
        ew.decision(prompt="a")(functools.partial(plain, 1))
    with pytest.raises(TypeError, match="Return one answer"):
        ew.decision(prompt="a")(generator)


@pytest.mark.parametrize(
    "change", [{"mode": "x"}, {"model": "x"}, {"deadline": 0}, {"tags": ["x"]}]
)
def test_using_checks_too(change):
    with pytest.raises((TypeError, ValueError)):
        router().using(**change)


@pytest.mark.parametrize(
    "annotation",
    [
        Optional[Literal[1, 2]],  # noqa: UP045
        ew.Ruling[Annotated[int | None, Field(le=2)]],
        Annotated[int, Field(le=2)] | None,
        TypeAliasType("Small", Literal[1, 2] | None),
        Literal[1, 2, None],
        "ew.Ruling[Literal[1, 2] | None]",
    ],
)
def test_every_spelling_of_an_optional_type(server, annotation):
    def rule():
        return None

    rule.__annotations__["return"] = annotation
    decide = ew.decision(prompt="Decide.", repairs=0)(rule)
    server.replies(answer(2), answer(3), answer(None))
    assert [decide().reason for _ in range(3)] == ["unsure", "invalid", "invalid"]


def test_a_quoted_annotation_may_name_a_local_type_and_parameters_need_not_resolve(server):
    class Local(BaseModel):
        size: int

    @ew.decision(prompt="Decide.")
    def decide(db: "OnlyForTypeCheckers") -> "ew.Ruling[Local]":  # noqa: F821
        return ew.unsure(Local(size=0))

    server.replies(answer({"size": 2}))
    assert decide(None).value == Local(size=2)


def test_an_async_rule_behind_a_plain_wrapper_is_awaited():
    def traced(function):
        return functools.wraps(function)(lambda *args: function(*args))

    @ew.decision(prompt="Decide.")
    @traced
    async def decide() -> int:
        return 1

    assert asyncio.run(decide()).value == 1


def test_a_name_belongs_to_one_module():
    source = "@ew.decision(prompt='a')\ndef route() -> int: return 1"
    for _ in range(2):
        exec(source, {"ew": ew, "__name__": "shop"})
    with pytest.raises(ValueError, match=r"decision in shop.*name="):
        exec(source, {"ew": ew, "__name__": "desk"})


def test_two_methods_of_one_name_are_warned_of(caplog):
    method = "    @ew.decision(prompt='a')\n    def route(self) -> int: return 1\n"
    exec(f"class Shop:\n{method}class Desk:\n{method}", {"ew": ew, "__name__": "app"})
    assert "Shop.route and Desk.route" in caplog.text


def test_the_decision_keeps_the_rule_s_signature():
    route = router()
    assert (route.__name__, list(inspect.signature(route).parameters)) == ("route", ["text"])
    with pytest.raises(TypeError, match="missing 1 required positional argument: 'text'"):
        route()


@pytest.mark.parametrize(
    ("annotation", "value", "fix"),
    [
        (Literal["food", "travel"], "fod", "Did you mean 'food'?"),
        (Literal["food", "travel"] | None, "fod", "Did you mean 'food'?"),
        (str, None, "Is a `return` missing?"),
        (Literal["food", "travel"], "food", None),
        (str | None, None, None),
        (Any, None, None),
    ],
)
def test_a_rule_s_slip_is_served_with_one_warning(annotation, value, fix, caplog):
    def kind(memo):
        return value

    kind.__annotations__["return"] = annotation
    decide = ew.decision(prompt="Name its kind.", mode="rule")(kind)
    assert [decide("taxi").value, decide("taxi").value] == [value, value]
    assert [fix in record.message for record in caplog.records] == ([True] if fix else [])
