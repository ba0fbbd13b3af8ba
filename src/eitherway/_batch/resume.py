"""What `--resume` goes by: which rows are unfinished, how a run was set up, and how it ended."""

import contextlib
import csv
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from eitherway._base import settings
from eitherway._base.jsonable import sanitize, snapshot
from eitherway._base.private import owner_only
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import FAULTS
from eitherway._base.wording import Warn, as_text
from eitherway._batch.results import Result, read_paid_inputs
from eitherway._core.decision import BaseDecision, definition_of, model_name_of
from eitherway._models.faults import is_too_long
from eitherway._store.db.home import make_subfolder
from eitherway._store.deployments import Fingerprint

_UNANSWERED = (*FAULTS, "paused", "no_model")
# The model has seen the input, and would most likely do the same again.
_ABOUT_THE_INPUT = ("refused", "invalid", "rejected")


def is_worth_retrying(outcome: Mapping[str, Any]) -> bool:
    """Whether the row lacks the model's answer for a reason that may be gone next time."""
    reason, detail = outcome["reason"], outcome["detail"] or ""
    if reason == "misconfigured":  # Servers refuse an input that is too long in the same way.
        return not (detail.startswith("HTTP 413") or is_too_long(detail))
    return reason in _UNANSWERED and reason not in _ABOUT_THE_INPUT


class PaidAnswers:
    """The inputs that the model has answered in the results that a run is about to replace."""

    def __init__(self, output: Path | None, arguments: Sequence[str], mode: str | None) -> None:
        # Unless `--mode` chose it, rule mode may be an operator's off switch.
        self._fallbacks = _UNANSWERED if mode else (*_UNANSWERED, "mode")
        # By the arguments that the old results have, which an edit to the rule may have changed.
        self._hashes: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
        if output and output.is_file():
            with contextlib.suppress(Problem, ValueError, csv.Error):  # It is some other file.
                for inputs in read_paid_inputs(output, arguments):
                    self._hashes[tuple(inputs)].add(_hash(inputs, tuple(inputs)))

    def would_lose(self, result: Result) -> bool:
        """Whether the result would put a fallback in place of a paid answer."""
        source, reason = result.outcome["source"], result.outcome["reason"]
        if source == "llm" or reason not in self._fallbacks:
            return False
        return any(
            _hash(inputs, names) in hashes
            for names, hashes in self._hashes.items()
            # A table has an argument that is also kept as the input file had it.
            for inputs in (result.input, result.input | result.kept)
        )


def _hash(inputs: Mapping[str, Any], names: Sequence[str]) -> int:
    return hash(tuple(_plain(inputs.get(name)) for name in names))


def _plain(value: object) -> str:
    """Return the same text for a value and for its cell in any format of results."""
    text = "" if value is None else sanitize(as_text(snapshot(value))).lstrip("'")
    with contextlib.suppress(ValueError):
        return repr(float(text))
    return text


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
        prompt, rule = Fingerprint.of(definition.basis)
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
