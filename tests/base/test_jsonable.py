import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
