from decimal import Decimal
from typing import Literal, NamedTuple

import pytest
from pydantic import BaseModel, TypeAdapter

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import encode


class Line(NamedTuple):
    name: str
    price: Decimal


class Tree(BaseModel):
    size: Decimal = Decimal(0)
    children: list["Tree"] = []


def codec(annotation):
    return AnswerCodec(TypeAdapter(annotation).json_schema())


@pytest.mark.parametrize(
    ("annotation", "one", "other", "is_same"),
    [
        (float, 1, 1.0, True),
        (str, "1.5", "1.50", False),
        (Decimal, "1E+2", 100, True),
        (Decimal, "NaN", "NaN", True),
        (Decimal, "0.12345678901234567890", "0.1234567890123456789", True),
        (Decimal, f"0.{'1' * 40}", f"0.{'1' * 41}", False),
        (dict, {"a": 1, "b": 2}, {"b": 2.0, "a": 1}, True),
        (list, [True], [1], False),
        (list[int], [1, 2], [2, 1], False),
        (Line, {"name": "a", "price": "1.50"}, ["a", 1.5], True),
        (Tree, {"children": [{"size": "0.0"}]}, {"size": 0, "children": [{}]}, True),
    ],
)
def test_the_same_answer_may_be_written_in_several_ways(annotation, one, other, is_same):
    assert codec(annotation).is_same(one, other) == is_same


@pytest.mark.parametrize("choice", ["é\n", "1.50", 2.0, 3, True, None])
def test_the_key_of_a_choice_is_its_json(choice):
    assert codec(Literal["é\n", "1.50", 2.0, 3, True] | None).key(choice) == encode(choice).decode()
