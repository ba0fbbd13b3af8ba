"""Finds the few entries that are worth scoring, however many there are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from eitherway.apps.compose._corpus.entries import Entry, Kind
from eitherway.apps.compose._search.names import Name, Names, names_of
from eitherway.apps.compose._search.profile import profile_of
from eitherway.apps.compose._search.request import Request, read_request
from eitherway.apps.compose._search.scoring import score
from eitherway.apps.compose._search.spelling import Speller
from eitherway.apps.compose._search.words import tokens

_SCORED_BEYOND_THE_LIMIT = 10
_NEAREST, _NEAR = 2, 12
_SHARE_OF_A_PART = 0.35  # Never enough for a match.


class Hit(NamedTuple):
    entry: Entry
    score: float
    earned: list[str]

    def to_json(self) -> dict[str, Any]:
        about = self.entry.model_dump(include={"id", "kind", "description"})
        return about | {"score": self.score, "earned": self.earned}


class Index:
    def __init__(self, entries: Mapping[str, Entry], screens: Sequence[Entry]) -> None:
        """`screens` are those whose names a request is read for, whatever the entries are."""
        self._entries = entries
        self._screens = Names({name: None for screen in screens for name in names_of(screen)})
        self._speller = Speller(
            word for one in screens for name in (*one.names, *one.keywords) for word in tokens(name)
        )
        self._shelves: dict[Kind, _Shelf] = {}

    def search(self, intent: str, limits: Mapping[Kind, int], *, parts: bool = True) -> list[Hit]:
        """The best of each kind, best first.

        Args:
            parts: Also credit a chunk for being part of one of the nearest compositions.
        """
        request = read_request([*map(self._speller.mended, tokens(intent))], self._screens)
        credited = (
            list(self._parts_of_the_nearest(request))
            if parts and {*limits} != {"composition"}
            else []
        )
        hits = []
        for kind, limit in limits.items():
            found = [
                *self._shelf(kind).search(request, limit),
                *(h for h in credited if h.entry.kind == kind),
            ]
            best = {hit.entry.id: hit for hit in sorted(found, key=lambda hit: hit.score)}
            hits += sorted(best.values(), key=lambda hit: -hit.score)[:limit]
        return sorted(hits, key=lambda hit: -hit.score)

    def _parts_of_the_nearest(self, request: Request) -> Iterator[Hit]:
        for whole, points, _ in self._shelf("composition").search(request, _NEAREST):
            for part in (
                (whole.plan.page, *whole.plan.chunks) if whole.plan and points >= _NEAR else ()
            ):
                yield Hit(
                    self._entries[part],
                    round(points * _SHARE_OF_A_PART, 1),
                    [f"part of {whole.id}"],
                )

    def _shelf(self, kind: Kind) -> "_Shelf":
        if kind not in self._shelves:
            self._shelves[kind] = _Shelf(kind, self._entries)
        return self._shelves[kind]


class _Shelf:
    """The entries of one kind."""

    def __init__(self, kind: Kind, entries: Mapping[str, Entry]) -> None:
        self._entries = [entry for entry in entries.values() if entry.kind == kind]
        self._profiles = [profile_of(entry, entries) for entry in self._entries]
        self._mentions: dict[str, list[int]] = defaultdict(list)
        self._named: dict[Name, list[int]] = defaultdict(list)
        for place, profile in enumerate(self._profiles):
            for word in profile.keywords | profile.parts:
                self._mentions[word].append(place)
            for name in set(profile.names):
                self._named[name].append(place)
        self._names = Names(self._named)

    def search(self, request: Request, limit: int) -> list[Hit]:
        rough = Counter[int]()
        for word in sorted({word for clause in request.clauses for word in clause.telling}):
            rough.update(self._mentions.get(word, ()))
        for place in {p for name in self._names.spelt_by(request.words) for p in self._named[name]}:
            rough[place] += len(request.words)  # More than any number of mentions.
        places = [place for place, _ in rough.most_common(limit + _SCORED_BEYOND_THE_LIMIT)]
        hits = (Hit(self._entries[p], *score(request, self._profiles[p])) for p in places)
        return sorted((hit for hit in hits if hit.score), key=lambda hit: -hit.score)[:limit]
