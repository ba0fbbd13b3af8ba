"""Finds the few entries that are worth scoring, however many there are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from eitherway.apps.compose._corpus.authoring import marked, visible_text
from eitherway.apps.compose._corpus.entries import Entry, Kind
from eitherway.apps.compose._search.request import Request, read_request
from eitherway.apps.compose._search.scoring import Name, Profile, score
from eitherway.apps.compose._search.spelling import Speller
from eitherway.apps.compose._search.words import GRAMMAR, stems, tokens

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
    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self._entries = entries
        self._shelves: dict[Kind, _Shelf] = {}

    def search(self, intent: str, limits: Mapping[Kind, int], *, parts: bool = True) -> list[Hit]:
        """The best of each kind, best first.

        Args:
            parts: Also credit a chunk for being part of one of the nearest compositions.
        """
        request = read_request([*map(self._speller.mended, tokens(intent))])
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

    @cached_property
    def _speller(self) -> Speller:
        compositions = (e for e in self._entries.values() if e.kind == "composition")
        return Speller(
            word for e in compositions for name in (*e.names, *e.keywords) for word in tokens(name)
        )


class _Shelf:
    """The entries of one kind."""

    def __init__(self, kind: Kind, entries: Mapping[str, Entry]) -> None:
        self._entries = [entry for entry in entries.values() if entry.kind == kind]
        self._profiles = [_profile(entry, entries) for entry in self._entries]
        self._mentions: dict[str, list[int]] = defaultdict(list)
        self._named: dict[Name, list[int]] = defaultdict(list)
        for place, profile in enumerate(self._profiles):
            for word in profile.keywords | profile.parts:
                self._mentions[word].append(place)
            for name in set(profile.names):
                self._named[name].append(place)
        self._names_from: dict[str, list[Name]] = defaultdict(list)
        for name in self._named:
            for word in name[0]:
                self._names_from[word].append(name)

    def search(self, request: Request, limit: int) -> list[Hit]:
        present = set(request.words)
        rough = Counter[int]()
        for word in sorted({word for clause in request.clauses for word in clause.telling}):
            rough.update(self._mentions.get(word, ()))
        names = (name for word in sorted(present) for name in self._names_from.get(word, ()))
        for place in {
            p for n in names if all(word & present for word in n) for p in self._named[n]
        }:
            rough[place] += len(present)  # More than any number of mentions.
        places = [place for place, _ in rough.most_common(limit + _SCORED_BEYOND_THE_LIMIT)]
        hits = (Hit(self._entries[p], *score(request, self._profiles[p])) for p in places)
        return sorted((hit for hit in hits if hit.score), key=lambda hit: -hit.score)[:limit]


def _profile(entry: Entry, entries: Mapping[str, Entry]) -> Profile:
    names = [_name(name) for name in (entry.id, *entry.names)]
    parts = (text for part in _with_parts(entry, entries, set()) for text in _texts(part))
    return Profile(
        names=[name for name in names if name],
        keywords=frozenset(stems(" ".join(entry.keywords))) - GRAMMAR,
        parts=frozenset(stems(" ".join(parts))) - GRAMMAR,
        any_subject=entry.any_subject,
        is_whole_screen=entry.kind == "composition",
    )


def _name(phrase: str) -> Name:
    name: list[frozenset[str]] = []
    for word in phrase.split():
        name += [frozenset(stems(word))] if "|" in word else [frozenset([s]) for s in stems(word)]
    return tuple(name)


def _with_parts(entry: Entry, entries: Mapping[str, Entry], seen: set[str]) -> Iterator[Entry]:
    seen.add(entry.id)
    yield entry
    for part in entry.plan.chunks if entry.plan else marked(entry, "$fragment"):
        if part in entries and part not in seen:
            yield from _with_parts(entries[part], entries, seen)


def _texts(entry: Entry) -> Iterator[str]:
    yield from (entry.id, entry.description, *entry.keywords, *visible_text(entry))
    if entry.plan:
        placed = [placed for slot in entry.plan.slots.values() for placed in slot]
        yield from entry.plan.labels.values()
        yield from (text for one in placed for text in one.labels.values())
    else:
        yield from entry.names
