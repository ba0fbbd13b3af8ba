"""Finds what `redact` took out of a call's input, and masks it where an answer repeats it."""

import re
from itertools import groupby
from typing import Any

from eitherway._base.jsonable import strings_in

_MASK = "[redacted]"
_WORD = re.compile(r"\w+")
_MIN_LENGTH = 4  # A shorter text turns up in answers by chance.


def removed_from(original: object, redacted: object) -> set[str]:
    """Each run of the original's words that the redacted copy has nowhere."""
    kept = {word for text in strings_in(redacted) for word in _WORD.findall(text)}
    removed = set()
    for text in strings_in(original):
        for is_kept, run in groupby(_WORD.finditer(text), key=lambda word: word[0] in kept):
            if not is_kept:
                words = list(run)
                removed.add(text[words[0].start() : words[-1].end()])
    return {text for text in removed if len(text) >= _MIN_LENGTH}


def masked(value: Any, removed: set[str]) -> Any:
    if isinstance(value, dict):
        return {key: masked(item, removed) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, removed) for item in value]
    if isinstance(value, str):
        for text in sorted(removed, key=len, reverse=True):
            value = value.replace(text, _MASK)
    return value
