"""Mends the slips that seldom make another real word. "Contract" must not become "contact"."""

from collections.abc import Iterable, Iterator

from eitherway.apps.compose._search.words import GRAMMAR, PADDING, WIDGETS, stem

_SHORTEST, _SHORTEST_TO_LOSE_A_LETTER = 4, 7
_VOWELS = "aeiou"


class Speller:
    def __init__(self, words: Iterable[str]) -> None:
        known = sorted(set(words))
        self._stems = {*map(stem, known), *GRAMMAR, *PADDING, *WIDGETS}
        self._meant = {s: word for word in known if len(word) >= _SHORTEST for s in _slips(word)}

    def mended(self, word: str) -> str:
        return word if stem(word) in self._stems else self._meant.get(word, word)


def _slips(word: str) -> Iterator[str]:
    for place in range(1, len(word)):
        start, letter, rest = word[:place], word[place], word[place + 1 :]
        yield start + rest[:1] + letter + rest[1:]
        yield start + letter * 2 + rest
        if len(word) >= _SHORTEST_TO_LOSE_A_LETTER:
            yield start + rest
            yield from (start + vowel + letter + rest for vowel in _VOWELS)
            if letter in _VOWELS:
                yield from (start + vowel + rest for vowel in _VOWELS)
