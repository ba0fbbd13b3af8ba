"""The real embedded model, where it can be had."""

import functools
from pathlib import Path
from unittest import mock

import pytest

from eitherway._base.loops import Loops
from eitherway._core import runtime
from eitherway._models import network

HUB_ID = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Named one by one, since a mirror of the hub may serve a model's files and not list them.
_FILES = (
    "model.safetensors", "config.json", "generation_config.json", "tokenizer.json",
    "tokenizer_config.json", "special_tokens_map.json",
)  # fmt: skip


@functools.cache
def downloaded():
    """The model's folder. Skips the test if there is none."""
    pytest.importorskip("mistralrs")
    hub = pytest.importorskip("huggingface_hub")
    try:
        paths = [hub.hf_hub_download(HUB_ID, name) for name in _FILES]
    except Exception as error:
        pytest.skip(f"{HUB_ID} could not be downloaded: {error}")
    return str(Path(paths[0]).parent)


@pytest.fixture(scope="session")
def lasting_connections():
    loops, connections = Loops(), network.Connections()
    yield loops, connections
    loops.close()


@pytest.fixture
def embedded_model(lasting_connections):
    """Its name. It loads once: each test's runtime gets the loop and the process of the last."""
    downloaded()
    loops, connections = lasting_connections
    with (
        mock.patch.object(loops, "close"),
        mock.patch.object(runtime, "Loops", return_value=loops),
        mock.patch.object(network, "Connections", return_value=connections),
        runtime.temporary(),
    ):
        yield f"local:{HUB_ID}"
