"""Opens files that hold users' input, so that only their owner can read them."""

import contextlib
import os
import stat


def owner_only(path: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for `open`. It also closes an existing file to other users."""
    descriptor = os.open(path, flags, 0o600)
    if stat.S_ISREG(os.fstat(descriptor).st_mode):  # Not a terminal, a pipe or /dev/null.
        with contextlib.suppress(OSError):  # It is another user's, or its disk has no modes.
            os.chmod(path, 0o600)  # noqa: PTH101
    return descriptor
