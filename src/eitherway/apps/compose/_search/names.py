"""What entries are called, and where a request calls them so."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from eitherway.apps.compose._corpus.entries import Entry
from eitherway.apps.compose._search.words import GRAMMAR, stems

Name = tuple[frozenset[str], ...]
"""For each of its words, the stems that will do."""

_LONGEST_GAP = 3
_PAGE = "page"


class Names:
    """Many names, of which a request has the words for few."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._by_first_word: dict[str, list[Name]] = defaultdict(list)
        for name in names:
            for word in name[0]:
                self._by_first_word[word].append(name)

    def spelt_by(self, words: Iterable[str]) -> Iterator[Name]:
        present = set(words)
        for first in sorted(present):
            starting = self._by_first_word.get(first, ())
            yield from (name for name in starting if all(word & present for word in name))


def names_of(entry: Entry) -> list[Name]:
    return [name for phrase in (entry.id, *entry.names) if (name := _name(phrase))]


def find(name: Name, words: Sequence[str]) -> list[int]:
    """Where the name's words stand close together. "Sign in" must also be in order."""
    is_phrase = any(word <= GRAMMAR or _PAGE in word for word in name)
    widest = len(name) + (1 if is_phrase else _LONGEST_GAP)
    for first in (place for place, word in enumerate(words) if any(word in one for one in name)):
        left, places = list(name), []
        for place in range(first, min(len(words), first + widest)):
            if filled := next(
                (w for w in left[: 1 if is_phrase else None] if words[place] in w), None
            ):
                left.remove(filled)
                places.append(place)
        if not left:
            return places
    return []


def _name(phrase: str) -> Name:
    name: list[frozenset[str]] = []
    for word in phrase.split():
        name += [frozenset(stems(word))] if "|" in word else [frozenset([s]) for s in stems(word)]
    return tuple(name)
