"""Finds the names of entries in a request."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from eitherway.apps.compose._corpus.entries import Entry
from eitherway.apps.compose._language.words import STOP_WORDS, stems

Name = tuple[frozenset[str], ...]
"""The accepted stems for each word of a name."""

_MAX_GAP = 3
_PAGE = "page"


class NameIndex:
    """Indexes names by their first word, to find those whose words are all in a request."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._by_first_word: dict[str, list[Name]] = defaultdict(list)
        for name in names:
            for word in name[0]:
                self._by_first_word[word].append(name)

    def candidates(self, words: Iterable[str]) -> Iterator[Name]:
        present = set(words)
        for first in sorted(present):
            starting = self._by_first_word.get(first, ())
            yield from (name for name in starting if all(word & present for word in name))


def names_of(entry: Entry) -> list[Name]:
    return [name for phrase in (entry.id, *entry.names) if (name := _parse_name(phrase))]


def find(name: Name, words: Sequence[str]) -> list[int]:
    """Returns the indexes where the name's words occur close together, in order for "sign in"."""
    is_phrase = any(word <= STOP_WORDS or _PAGE in word for word in name)
    window = len(name) + (1 if is_phrase else _MAX_GAP)
    for first in (i for i, word in enumerate(words) if any(word in forms for forms in name)):
        remaining, indexes = list(name), []
        for index in range(first, min(len(words), first + window)):
            expected = remaining[:1] if is_phrase else remaining
            if matched := next((forms for forms in expected if words[index] in forms), None):
                remaining.remove(matched)
                indexes.append(index)
        if not remaining:
            return indexes
    return []


def _parse_name(phrase: str) -> Name:
    name: list[frozenset[str]] = []
    for word in phrase.split():
        name += [frozenset(stems(word))] if "|" in word else [frozenset([s]) for s in stems(word)]
    return tuple(name)
