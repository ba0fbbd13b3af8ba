"""Remembers how a run ended, so that `--resume` after its end pays for nothing again."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from eitherway._base import settings
from eitherway._base.private import owner_only
from eitherway._store.db.home import make_subfolder


class Ending(NamedTuple):
    bad_rows: int
    unanswered: int
    """Rows that fell back or were paused."""
    setups: Sequence[Any] = ()
    """The `Setup` of each run that gave its answers."""


class Receipt:
    """It holds while the command, its input and its output are all unchanged."""

    def __init__(self, source: Path, output: Path, options: object) -> None:
        self._files, self._options = (source, output), options
        self._path = settings.current().home / "runs" / _digest(output.resolve())

    def read(self) -> Ending | None:
        with contextlib.suppress(OSError, ValueError):
            run, ending = json.loads(self._path.read_bytes())
            if self._files[0].is_file() and run == self._run():
                return Ending(*ending)
        return None

    def write(self, ending: Ending) -> None:
        with contextlib.suppress(OSError):  # Without one, `--resume` only starts from the top.
            make_subfolder(self._path.parent.name)
            with open(self._path, "w", opener=owner_only) as file:
                json.dump([self._run(), ending], file)

    def _run(self) -> str:
        files = [(f.resolve(), f.stat().st_size, f.stat().st_mtime_ns) for f in self._files]
        return _digest((files, self._options))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
