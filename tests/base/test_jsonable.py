import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, RootModel

from eitherway._base.jsonable import encode, snapshot


@given(
    st.recursive(
        st.none() | st.floats() | st.integers() | st.binary() | st.text(st.characters()),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(st.characters()), inner),
        max_leaves=10,
    )
)
def test_every_snapshot_is_strict_json(value):
    json.loads(encode(snapshot(value)).decode(), parse_constant=pytest.fail)


def test_a_set_is_sorted_wherever_it_is():
    class Inner(BaseModel, frozen=True):
        labels: frozenset[int] = Field(serialization_alias="Labels")

    class Outer(BaseModel):
        by_name: dict[str, list[Inner]]
        root: RootModel[set[int]]
        order: list[int]

    unsorted = {8, 1}
    assert [*unsorted] == [8, 1]
    value = Outer(by_name={"a": [Inner(labels=unsorted)]}, root=unsorted, order=[8, 1])
    assert snapshot([value, {"b": unsorted}]) == [
        {"by_name": {"a": [{"Labels": [1, 8]}]}, "root": [1, 8], "order": [8, 1]},
        {"b": [1, 8]},
    ]
