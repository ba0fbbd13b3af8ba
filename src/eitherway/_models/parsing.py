"""Finds the JSON in a model's text. Nothing here mends broken JSON."""

import json
import re
from typing import Any

from eitherway._models.exchange import Failure

_FENCE = re.compile(r"```[a-zA-Z]*\s(.*?)```", re.DOTALL)
_LANDMARK = re.compile(r"""</?think(?:ing)?>|\{\s*["}]|\[\s*\{""")
_THOUGHT_END = re.compile(r"</think(?:ing)?>")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|</think(?:ing)?>', re.DOTALL)

# Bounds on the work that a rambling reply can cost its caller.
_MAX_LANDMARKS = 100
_MAX_BROKEN_TOKENS = 1000

_NOTHING: Any = object()
_decoder = json.JSONDecoder()


def only_json(text: str) -> bool:
    """Whether the text is one JSON value, fenced or not, and nothing else."""
    fenced = _FENCE.fullmatch(text.strip())
    return _load(fenced[1] if fenced else text) is not _NOTHING


def find_json(text: str) -> list[Any]:
    """Every outermost JSON value that the model offers, leaving out its thoughts."""
    if (whole := _load(text)) is not _NOTHING:
        return [whole]
    found, after_thoughts = _scan(text)
    if not found:  # A bare value has no landmark, so it counts only if it stands alone.
        fenced = _FENCE.search(after_thoughts)
        if (bare := _load(fenced[1] if fenced else after_thoughts)) is not _NOTHING:
            return [bare]
        raise Failure("invalid", "The reply holds no complete JSON object.")
    return found


def _load(text: str) -> Any:
    try:
        return _decoder.decode(text)
    except (ValueError, RecursionError):
        return _NOTHING


def _scan(text: str) -> tuple[list[Any], str]:
    found: list[Any] = []
    position = answer_start = 0
    for _ in range(_MAX_LANDMARKS):
        landmark = _LANDMARK.search(text, position)
        if landmark is None:
            return found, text[answer_start:]
        if landmark[0].startswith("</"):  # The chat template opened it: all so far was a draft.
            found.clear()
            position = answer_start = landmark.end()
        elif landmark[0].startswith("<"):
            end = _THOUGHT_END.search(text, landmark.end())
            if end is None:
                raise Failure("invalid", "The reply ends inside its thinking, with no answer.")
            position = answer_start = end.end()
        else:
            try:
                value, position = _decoder.raw_decode(text, landmark.start())
                found.append(value)
            except (ValueError, RecursionError):
                position = _end_of_broken(text, landmark.start())
    raise Failure("invalid", "The reply holds many JSON objects. Give exactly one.")


def _end_of_broken(text: str, start: int) -> int:
    """Skip all of a malformed value, so that no piece of it is taken for the answer."""
    depth = 0
    for _, token in zip(range(_MAX_BROKEN_TOKENS), _JSON_TOKEN.finditer(text, start), strict=False):
        if token[0].startswith("<"):
            return token.start()
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0:
            return token.end()
    raise Failure("invalid", "The reply's JSON is incomplete.")
