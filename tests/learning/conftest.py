import pytest

from eitherway._base.rng import generator


@pytest.fixture(autouse=True)
def no_encoder(home, monkeypatch):
    """Spelling is enough for these tickets. The tests that need the encoder unset this."""
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")
    generator.seed(0)
    yield
    generator.seed()


@pytest.fixture(autouse=True)
def no_hidden_failure(caplog, request):
    """A learner that raises only loses its skips, which a test could overlook."""
    yield
    raised = [r.message for r in caplog.get_records("call") if "learner of" in r.message]
    assert "raises" in request.node.name or not any(" raised." in text for text in raised)
