import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from eitherway._models.answer_type import AnswerType
from eitherway._models.exchange import Failure


class Tree(BaseModel):
    label: str = ""
    children: list["Tree"] = []


TEXT, TREE = AnswerType(str), AnswerType(Tree)


@pytest.mark.parametrize(
    "reply",
    [
        '"yes"',
        '```json\n"yes"\n```',
        '<think>"no"</think>"yes"',
        'Maybe {"value": "no"}.</think>{"value": "yes"}',
        '<think>a</think><thinking>{"value": "no"}</thinking>{"value": "yes"}',
        '<think>{"value": "unfinished</think>{"value": "yes"}',
        'In the form {"value": <answer>}, it is {"value": "yes"}',
        'For {"text": "a {b}"} [1] I say:\n```\n{"value": "yes"}\n```',
        '{"value": "yes"}, given {"text": "a"}',
        'Not {"value": 7} but {"value": "yes"}',
        '{"value": "yes"} So, again: {"value": "yes"}',
    ],
)
def test_the_answer_is_found(reply):
    assert TEXT.parse(reply) == "yes"


@pytest.mark.parametrize(
    "reply",
    [
        '{"label": "a", "children": [{"label": "b"}',
        '{"label": oops, "children": [{"label": "b"}]}',
        'Here: [{"label": "a"}, {"label": "b"',
        'Either {"label": "a"} or {"label": "b"}',
        '<think>{"label": "a"}</think>',
        '{"label": "a"} <think>wait, no',
        'At first {"label": "a"}, but no: {"label": 7}',
        'At first {"label": "a"}, but no: {"label": b}',
        'At first {"label": "a"}, but no:\n```json\n"b"\n```',
        '{"error": "I cannot comply"}',
        'You sent {"text": "a"}, and I cannot decide.',
        "Braces look like {} to me.",
        '{"value": {"label": "a"}}',
        "[" * 100_000,
        '{"children":[' * 400 + "]}" * 400,
        "{} " * 100_000,
    ],
    ids=lambda reply: reply[:40],
)
def test_no_piece_or_guess_is_served(reply):
    with pytest.raises(Failure) as raised:
        TREE.parse(reply)
    assert raised.value.reason == "invalid"


tricky = st.lists(
    st.sampled_from(["<think>", "</think>", "```", '{"value": "', '"', "}", "[", "\\"]) | st.text()
).map("".join)


@given(tricky, st.sampled_from(["%s", "```json\n%s\n```", "So: %s.", "<think>hm</think>%s"]))
def test_an_answer_may_hold_any_text(value, wrapping):
    assert TEXT.parse(wrapping % json.dumps({"value": value})) == value


@given(tricky, st.data())
def test_no_truncation_of_an_answer_is_an_answer(label, data):
    whole = Tree(children=[Tree(label="a"), Tree(label=label)]).model_dump_json()
    with pytest.raises(Failure):
        TREE.parse(whole[: data.draw(st.integers(0, len(whole) - 1))])


def test_a_flood_of_errors_is_counted_and_not_listed():
    with pytest.raises(Failure, match="200,000 values do not fit"):
        AnswerType(list[str]).parse(json.dumps({"value": [0] * 200_000}))
