from itertools import count, islice

import pytest

from eitherway._core.batch import READ_AHEAD, map_in_order


def test_an_endless_input_is_read_only_a_little_ahead():
    inputs = count()
    assert list(islice(map_in_order(str, inputs, 4), 3000)) == list(map(str, range(3000)))
    assert next(inputs) <= 3000 + READ_AHEAD + 4


def test_an_exception_is_raised_in_its_input_s_turn():
    results = map_in_order(lambda number: 6 // number, [3, 2, 0, 1], 4)
    assert (next(results), next(results)) == (2, 3)
    with pytest.raises(ZeroDivisionError):
        next(results)
