import pytest

from eitherway._base.rng import generator


@pytest.fixture(autouse=True)
def no_encoder(home, monkeypatch):
    """Spelling is enough for these tickets. The tests that need the encoder unset this."""
    monkeypatch.setenv("EITHERWAY_ENCODER", "none")
    generator.seed(0)
    yield
    generator.seed()
