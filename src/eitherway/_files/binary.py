"""Opens a file or a pipe as bytes that can be read more than once, within a limit on size."""

import contextlib
import math
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from eitherway._base.problem import Problem

File = str | os.PathLike[str] | IO[bytes]

BLOCK_BYTES = 2**16


@contextlib.contextmanager
def open_bytes(file: File, name: str, max_bytes: int | None) -> Iterator[IO[bytes]]:
    """Raises `Problem` if the file is too big. A stream that is passed in is left open."""
    limit = math.inf if max_bytes is None else max_bytes
    with contextlib.ExitStack() as stack:
        data = file
        if isinstance(data, str | os.PathLike):
            data = stack.enter_context(Path(data).open("rb"))
        if not data.seekable():  # A pipe is copied to disk.
            pipe, data = data, stack.enter_context(tempfile.TemporaryFile())
            while data.tell() <= limit and (block := pipe.read(BLOCK_BYTES)):
                data.write(block)
        if data.seek(0, os.SEEK_END) > limit:
            raise Problem(f"{name} is over the limit of {limit // 2**20} MB. Split it.")
        data.seek(0)
        yield data
