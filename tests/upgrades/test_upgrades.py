import json
import shutil
from pathlib import Path

import pytest

import eitherway as ew
from eitherway._cli.batch.target import load
from tests.upgrades.reading import read_back

pytest.importorskip("onnxruntime")


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    monkeypatch.setenv("EITHERWAY_HOME", str(folder / "home"))
    monkeypatch.setenv("EITHERWAY_RETENTION_DAYS", "off")
    return folder


def assert_holds(found, expected, where):
    """A later release may add fields, and must keep every one that there was."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for place, value in enumerate(expected):
            assert_holds(found[place], value, f"{where}[{place}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3), where
    else:
        assert found == expected, where


def test_everything_reads_back_as_it_did(stored):
    expected = json.loads((stored / "expected.json").read_text())
    assert_holds(read_back(stored), expected, stored.name)


def test_a_rule_keeps_what_it_earned(stored):
    route = load(f"{stored}/app.py:route")
    with ew.testing.force_answer("billing"):
        assert [route(text).reason for text in ("a refund", "hello")] == ["earned", "unsure"]
    assert ew.flush()
