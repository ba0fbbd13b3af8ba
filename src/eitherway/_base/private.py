"""Keeps the files and folders that hold users' input private to their owner."""

import contextlib
import os
import stat
from pathlib import Path


def owner_only(path: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for `open`. It also closes an existing file to other users."""
    descriptor = os.open(path, flags, 0o600)
    if stat.S_ISREG(os.fstat(descriptor).st_mode):  # Not a terminal, a pipe or /dev/null.
        with contextlib.suppress(OSError):  # It is another user's, or its disk has no modes.
            os.chmod(path, 0o600)  # noqa: PTH101
    return descriptor


def restrict(path: Path) -> None:
    """Close a file or folder to other users, unless it is shared on purpose. It is not opened."""
    with contextlib.suppress(OSError):  # It is missing or another user's, or its disk has no modes.
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & 0o077 and not is_shared(path):
            path.chmod(mode & ~0o077)


def is_shared(path: Path) -> bool:
    """Whether someone has chosen to let other users write there."""
    mode = path.stat().st_mode if path.exists() else 0
    if stat.S_ISDIR(mode):  # A common umask makes every folder group-writable.
        return bool(mode & stat.S_IWOTH or (mode & stat.S_IWGRP and mode & stat.S_ISGID))
    return bool(mode & stat.S_IWGRP)
