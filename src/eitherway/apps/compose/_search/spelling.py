"""Corrects only typos that seldom make another real word: "contract" must not become "contact"."""

from collections.abc import Iterable, Iterator

from eitherway.apps.compose._language.words import FILLER, STOP_WORDS, WIDGETS, stem

_MIN_LENGTH, _MIN_LENGTH_FOR_UNDOUBLING, _MIN_LENGTH_FOR_ALL_TYPOS = 4, 6, 7
_VOWELS = "aeiou"


class Speller:
    def __init__(self, words: Iterable[str]) -> None:
        known = sorted(set(words))
        self._stems = {*map(stem, known), *STOP_WORDS, *FILLER, *WIDGETS}
        self._corrections = {typo: w for w in known if len(w) >= _MIN_LENGTH for typo in _typos(w)}

    def corrected(self, word: str) -> str:
        return word if stem(word) in self._stems else self._corrections.get(word, word)


def _typos(word: str) -> Iterator[str]:
    """Yields swapped and doubled letters and, for longer words, dropped letters and vowel slips."""
    for index in range(1, len(word)):
        start, letter, rest = word[:index], word[index], word[index + 1 :]
        yield start + rest[:1] + letter + rest[1:]
        yield start + letter * 2 + rest
        if rest[:1] == letter and len(word) >= _MIN_LENGTH_FOR_UNDOUBLING:
            yield start + rest
        if len(word) >= _MIN_LENGTH_FOR_ALL_TYPOS:
            yield start + rest
            yield from (start + vowel + letter + rest for vowel in _VOWELS)
            if letter in _VOWELS:
                yield from (start + vowel + rest for vowel in _VOWELS)
