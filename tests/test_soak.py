from benchmarks.soak import soak


def test_mixed_calls_beside_a_faulty_model_all_answer_and_are_all_logged(tmp_path):
    found = soak(3200, tmp_path)
    assert (sum(found["reasons"].values()), found["logged"], found["all_logged"]) == (
        3200,
        3200,
        True,
    )
    assert {"sure", "final", "mode", "unsure", "invalid", "timeout"} <= found["reasons"].keys()
