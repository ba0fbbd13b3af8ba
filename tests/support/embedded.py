"""The real embedded model, where it can be had."""

import functools

import pytest

HUB_ID = "HuggingFaceTB/SmolLM2-135M-Instruct"


@functools.cache
def downloaded():
    """The model's folder. Skips the test if there is none."""
    pytest.importorskip("mistralrs")
    hub = pytest.importorskip("huggingface_hub")
    try:
        return hub.snapshot_download(HUB_ID, allow_patterns=["*.json", "*.safetensors"])
    except Exception as error:
        pytest.skip(f"{HUB_ID} could not be downloaded: {error}")
