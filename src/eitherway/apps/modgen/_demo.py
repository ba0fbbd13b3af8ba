"""Modgen's job in `eitherway demo`."""

from pathlib import Path

from eitherway.apps.modgen._api import build
from eitherway.plugin import data_folder

_SPEC = Path(__file__).with_name("demo.yaml")
_DESCRIPTION = "A librarian must approve each loan."


def _module() -> str:
    folder = data_folder("modgen") / "library"
    built = build(_SPEC, folder, describe=_DESCRIPTION, force=True)
    return f"{built['mode']}, for {built['entities']} entities, in {folder}"


JOBS = {f'Module: a library\'s schema, and "{_DESCRIPTION}"': _module}
