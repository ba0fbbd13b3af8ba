"""Finds the JSON in a model's text. Nothing here mends broken JSON."""

import json
import re
from typing import Any

from eitherway._base.jsonable import decode
from eitherway._models.exchange import Failure

_FENCE = re.compile(r"```[a-zA-Z]*\s(.*?)```", re.DOTALL)
# Where thinking starts or ends, or a JSON object or a list of objects starts.
_MARKER = re.compile(r"""</?think(?:ing)?>|\{\s*["}]|\[\s*\{""")
_THOUGHT_END = re.compile(r"</think(?:ing)?>")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|</think(?:ing)?>', re.DOTALL)

# Bounds on the work that a rambling reply can cost its caller.
_MAX_MARKERS = 100
_MAX_BROKEN_TOKENS = 1000

_NOTHING: Any = object()


class WrittenFloat(float):
    """A number that remembers its digits."""

    def __init__(self, text: str) -> None:
        self.text = text


_decoder, _exact_decoder = json.JSONDecoder(), json.JSONDecoder(parse_float=WrittenFloat)


def without_thinking(text: str) -> str:
    answer = _THOUGHT_END.split(text)[-1].strip()
    if answer.startswith(("<think>", "<thinking>")):
        raise Failure("invalid", "The reply ends inside its thinking, with no answer.")
    return answer


def only_json(text: str) -> bool:
    return _whole(text) is not _NOTHING


def find_json(text: str, exact: bool = False) -> list[Any]:
    """Every outermost JSON value that the model offers, in order, leaving out its thoughts.

    Args:
        exact: Give each float as a `WrittenFloat`, which is slower.
    """
    if (whole := _whole(text, exact)) is not _NOTHING:
        return [whole]
    found, rest = _scan(text, _exact_decoder if exact else _decoder)
    found = [value for value in found if value != {}]  # Amid prose, `{}` is punctuation.
    # A bare value has no marker, so it counts only in a fence, or as all that there is.
    fenced = _FENCE.search(rest)
    bare = _load(fenced[1] if fenced else rest, exact) if fenced or not found else _NOTHING
    if bare is not _NOTHING:
        found.append(bare)
    if not found:
        raise Failure("invalid", "The reply does not end with a complete JSON object.")
    return found


def _whole(text: str, exact: bool = False) -> Any:
    """The value, if the text is one JSON value, fenced or not, and nothing else."""
    fenced = _FENCE.fullmatch(text.strip())
    return _load(fenced[1] if fenced else text, exact)


def _load(text: str, exact: bool) -> Any:
    try:
        return _exact_decoder.decode(text) if exact else decode(text)
    except (ValueError, RecursionError):
        return _NOTHING


def _scan(text: str, decoder: json.JSONDecoder) -> tuple[list[Any], str]:
    """The objects and lists of objects in the text, and the text after the last marker."""
    found: list[Any] = []
    position = 0
    for _ in range(_MAX_MARKERS):
        marker = _MARKER.search(text, position)
        if marker is None:
            return found, text[position:]
        if marker[0].startswith("</"):  # The chat template opened it: all so far was a draft.
            found.clear()
            position = marker.end()
        elif marker[0].startswith("<"):
            end = _THOUGHT_END.search(text, marker.end())
            if end is None:
                raise Failure("invalid", "The reply ends inside its thinking, with no answer.")
            position = end.end()
        else:
            try:
                value, position = decoder.raw_decode(text, marker.start())
            except (ValueError, RecursionError):
                found.clear()  # A broken last answer must not let an earlier draft through.
                position = _end_of_broken(text, marker.start())
            else:
                found.append(value)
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
