"""Modgen's job in `eitherway demo`."""

from pathlib import Path

from eitherway.apps.modgen._api import build
from eitherway.plugin import data_folder

_SPEC = Path(__file__).with_name("demo.yaml")


def _module() -> str:
    folder = data_folder("modgen") / "library"
    built = build(_SPEC, folder, force=True)
    return f"{built['mode']}, for {built['entities']} entities, in {folder}"


JOBS = {"Module from modgen: a library's schema": _module}
