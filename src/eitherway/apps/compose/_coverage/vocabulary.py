"""Which words of a phrase say what is wanted, and which only say how it is drawn."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from eitherway.apps.compose._language.sections import INPUTS, LAYOUTS
from eitherway.apps.compose._language.words import ENGLISH, FILLER, STOP_WORDS, stem, stems

_TABLE = ENGLISH["coverage"]
_CONTROLS = {stem(word) for word, kind in INPUTS.items() if kind not in ("image", "file")}
_COUNTS = frozenset(stems(ENGLISH["grammar"]["counts"]))
_SAME = [(re.compile(rf"\b(?:{a})\b", re.IGNORECASE), b) for a, b in _TABLE["same"].items()]

STRUCTURES = {kind: frozenset(stems(words)) for kind, words in _TABLE["structures"].items()}
ONLY_DRAWN = frozenset[str]().union(*STRUCTURES.values())
"""No label stands for one of these, such as "chart". Only its component does."""
FORMLESS = (_CONTROLS | STOP_WORDS | {*stems(_TABLE["formless"])}) - ONLY_DRAWN
LAID_OUT = {stem(noun): layout for noun, layout in LAYOUTS.items()}
ANY_SCREEN = (FORMLESS | FILLER | _COUNTS | {*LAID_OUT}) - ONLY_DRAWN
BY_A_FORM, BY_A_BUTTON = (
    re.compile(rf"\b(?:{_TABLE[name]})\b", re.IGNORECASE) for name in ("by_a_form", "by_a_button")
)
OPERATED = {word: how for how in ("typed", "pressed") for word in stems(_TABLE[how])}
_OF_FORM, _NEVER_TELLING = FORMLESS | ONLY_DRAWN, STOP_WORDS | {"add"}


@lru_cache(maxsize=4096)  # Screens share most of their texts.
def words_in(text: str) -> tuple[str, ...]:
    """The stems of a text, with one spelling for a thing that has several."""
    for pattern, usual in _SAME:
        text = pattern.sub(usual, text)
    return tuple(stems(text))


def telling(words: Sequence[str], *, may_negate: bool) -> tuple[str, ...]:
    """Leaves out the table of "a table of orders", and keeps that of "table number"."""

    def tells(word: str, following: str) -> bool:
        if word == "not":
            return may_negate
        describes_a_noun = bool(following) and following not in _OF_FORM
        return word not in FORMLESS or (describes_a_noun and word not in _NEVER_TELLING)

    pairs = zip_longest(words, words[1:], fillvalue="")
    return tuple(word for word, following in pairs if tells(word, following))
