"""Remembers how a run got its answers and how it ended, for `--resume`."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from eitherway._base import settings
from eitherway._base.private import owner_only
from eitherway._base.wording import Warn
from eitherway._core.decision import BaseDecision, definition_of, model_name_of
from eitherway._store.db.home import make_subfolder


class Setup(NamedTuple):
    """How a run gets its answers. `prompt` and `rule` are fingerprints."""

    model: str | None
    mode: str | None
    version: str | None
    prompt: str
    rule: str
    tag_columns: Sequence[str]

    @classmethod
    def of(cls, decision: BaseDecision[..., Any], mode: str | None, tags: Sequence[str]) -> Self:
        definition = definition_of(decision)
        prompt, _, rule = definition.basis.partition("-")
        return cls(model_name_of(decision), mode, definition.options.version, prompt, rule, tags)

    def warn_of_changes(self, earlier: Iterable["Setup"], warn: Warn) -> None:
        if found := dict.fromkeys(words for other in earlier for words in self._differences(other)):
            warn(f"Note: the answers so far are from {' and '.join(found)}.")

    def _differences(self, other: "Setup") -> Iterator[str]:
        if (other.model, other.mode) != (self.model, self.mode):
            yield f"{other.model or 'no model'}, in {other.mode or 'its own'} mode"
        if other.version != self.version:  # The prompt's fingerprint covers the version too.
            yield f"another version ({other.version or 'none'})"
        elif other.prompt != self.prompt:
            yield "another prompt, hook or answer type"
        if other.rule != self.rule:
            yield "another rule"
        for column in self.tag_columns:
            if column not in other.tag_columns:
                yield f"a run without --tag {column}, so their records lack that tag"


class Ending(NamedTuple):
    bad_rows: int
    unanswered: int
    """Rows that fell back or were paused."""
    setups: Sequence[Setup] = ()
    """One for each run that gave some of the answers."""


class Receipt:
    """Proves that a run finished, so that a later `--resume` pays for nothing again.

    It is valid while the command, its input and its output are all unchanged.
    """

    def __init__(self, source: Path, output: Path, options: object) -> None:
        self._files, self._options = (source, output), options
        self._path = settings.current().home / "runs" / _digest(output.resolve())

    def read(self) -> Ending | None:
        with contextlib.suppress(OSError, ValueError):
            run, ending = json.loads(self._path.read_bytes())
            if self._files[0].is_file() and run == self._run():
                found = Ending(*ending)
                return found._replace(setups=[Setup(*setup) for setup in found.setups])
        return None

    def write(self, ending: Ending) -> None:
        with contextlib.suppress(OSError):  # With no receipt, `--resume` only starts from the top.
            make_subfolder(self._path.parent.name)
            with open(self._path, "w", opener=owner_only) as file:
                json.dump([self._run(), ending], file)

    def _run(self) -> str:
        files = [(f.resolve(), f.stat().st_size, f.stat().st_mtime_ns) for f in self._files]
        return _digest((files, self._options))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
