"""Makes the folders that hold stored data."""

import contextlib
from pathlib import Path

from eitherway._base import private
from eitherway._base.settings import DEFAULT_FILE, current

_IGNORE_ALL = b"*\n"


def make_folder(folder: Path) -> None:
    """Make a private folder. An existing home folder turns private if nothing else uses it."""
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder == current().home:
        with contextlib.suppress(OSError):
            if not any(folder.iterdir()):  # One with other things is not ours to hide from git.
                (folder / ".gitignore").write_bytes(_IGNORE_ALL)
            if _is_ours_alone(folder):
                private.restrict(folder)


def make_subfolder(name: str) -> Path:
    """A private folder in the home folder, which itself may be open to others."""
    make_folder(home := current().home)
    (folder := home / name).mkdir(mode=0o700, exist_ok=True)
    private.restrict(folder)
    return folder


def _is_ours_alone(home: Path) -> bool:
    if home.samefile(".") or private.is_shared(home / DEFAULT_FILE):
        return False
    marker = home / ".gitignore"
    was_empty = marker.is_file() and marker.read_bytes() == _IGNORE_ALL
    return all(
        entry.name.startswith(DEFAULT_FILE) or (was_empty and (entry == marker or entry.is_dir()))
        for entry in home.iterdir()
    )
