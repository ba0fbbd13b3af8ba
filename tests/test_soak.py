import pytest

from benchmarks.soak import soak


@pytest.mark.alone
def test_mixed_calls_beside_a_faulty_model_all_answer_and_are_all_logged(tmp_path):
    found = soak(3200, tmp_path)
    assert (sum(found["reasons"].values()), found["logged"], found["all_logged"]) == (
        3200,
        3200,
        True,
    )
    assert {"sure", "final", "mode", "unsure", "invalid", "timeout"} <= found["reasons"].keys()
    assert found["requests_a_limited_call"] < 1.5
    assert (found["bad_promotions"], found["audits_on_the_wrong_loop"]) == (0, 0)
