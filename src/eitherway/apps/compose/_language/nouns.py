"""Finds where a phrase's noun starts and ends, by the function words around it."""

import re
from collections.abc import Callable, Sequence
from itertools import dropwhile

from eitherway.apps.compose._language.phrases import (
    DETERMINERS,
    GRAMMAR,
    PREPOSITIONS,
    SUBJECTS,
    Phrase,
    Word,
)

CLAUSE_WORDS = SUBJECTS | GRAMMAR["auxiliaries"]
BREAKS = DETERMINERS | PREPOSITIONS | CLAUSE_WORDS | GRAMMAR["relatives"] | GRAMMAR["naming"]
"""No noun phrase goes on past one of these."""
ARTICLES = DETERMINERS | GRAMMAR["counts"]

_PADDING = ARTICLES | GRAMMAR["padding"]
_MODIFIERS = _PADDING | {"left", "right"}
_NO_VERBS = BREAKS | _PADDING
_COURTESIES, _VERBS = GRAMMAR["courtesies"], GRAMMAR["verbs"]
_ABILITY = re.compile(r"(?!avail|vari|veget|timet|port)\w{4,}[ai]ble")  # "Sortable".


def noun_at(words: Sequence[Word]) -> list[Word]:
    """Returns the noun phrase that these words start with."""
    noun: list[Word] = []
    for word, after in zip(words, [*(one.key for one in words[1:]), ""], strict=False):
        is_verb = after in DETERMINERS or (word.is_participle and after in PREPOSITIONS)
        if word.is_quote or word.key in BREAKS or (is_verb and noun):
            break
        noun.append(word)
    return without_trailing(noun, lambda word: word.key in GRAMMAR["padding"])


def without_trailing(words: Sequence[Word], is_dropped: Callable[[Word], bool]) -> list[Word]:
    return [*dropwhile(is_dropped, reversed(words))][::-1]


def without_padding(words: Sequence[Word]) -> Sequence[Word]:
    """Drops the start of "a big, sortable table"."""
    while len(words) > 1 and _is_padding(words[0], words[1]):
        words = words[1:]
    return words


def wish_length(phrase: Phrase) -> int:
    """Counts the words of "could you please make me", which come before what is asked for."""
    keys, length = phrase.keys, 0
    if keys[0] in PREPOSITIONS and (verb := next((k for k in keys[2:4] if k in _VERBS), None)):
        return min(keys.index(verb) + 1, len(keys) - 1)  # "Under Email put…"
    for index, key in enumerate(keys[:-1]):
        if _asks(phrase, index):
            length = index + 1
        elif key not in _COURTESIES:
            break
        elif 0 < length == index and key != "to":  # "Give me", "whip up".
            length += 1
    return length


def starts_with_other_verb(words: Sequence[Word], *, starts_a_sentence: bool) -> bool:
    """True of "freeze the header", "sort by date" and "grouped under Today"."""
    if len(words) < 2 or words[0].is_quote or words[0].key in _NO_VERBS:
        return False
    after = words[1].key
    is_instruction = starts_a_sentence and after in ("by", "at", "as")
    is_passive = words[0].is_participle and after in PREPOSITIONS and len(words) > 2
    return after in DETERMINERS or is_instruction or is_passive


def _asks(phrase: Phrase, index: int) -> bool:
    """Whether this word is a verb that asks for its object. Many are nouns too: "a list of"."""
    keys = phrase.keys
    key, after = keys[index], keys[index + 1]
    if after in ("of", "for") or (index == 0 and after == "to"):
        return False
    if index and keys[index - 1] in ("i", "we") and keys[0] not in ("can", "could"):
        return key in GRAMMAR["wishes"]
    has_object = not after or after in ARTICLES or after in _COURTESIES - {"to"}
    if key in _VERBS:
        is_a_label = bool(phrase.opener) and len(keys) == 2 and key != "show"  # "Add note".
        return has_object or not is_a_label
    if key == "list" and not phrase.opener and len(keys) > 2:
        return True
    return key in GRAMMAR["weak_verbs"] and (has_object or index > 0)


def _is_padding(word: Word, after: Word) -> bool:
    if word.key in ARTICLES:
        return True
    is_modifier = word.key in _MODIFIERS or bool(_ABILITY.fullmatch(word.key))
    return is_modifier and after.key not in BREAKS
