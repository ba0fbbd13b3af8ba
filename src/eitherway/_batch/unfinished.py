"""Decides which rows leave a run unfinished, so that `--resume` asks them again."""

import contextlib
import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eitherway._base.jsonable import sanitize, snapshot
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import FAULTS
from eitherway._base.wording import as_text
from eitherway._batch.results import Result, read_paid_inputs
from eitherway._models.faults import is_too_long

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
