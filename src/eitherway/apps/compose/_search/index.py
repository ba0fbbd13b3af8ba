"""An inverted index, which picks the few entries worth scoring in a corpus of any size."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry, Kind, is_kept
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.outline import outline_of
from eitherway.apps.compose._language.words import ENGLISH, stems, tokens
from eitherway.apps.compose._search.gaps import unknown_words
from eitherway.apps.compose._search.names import Name, NameIndex, names_of
from eitherway.apps.compose._search.profile import Profile, profile_of
from eitherway.apps.compose._search.request import Request, parse_request
from eitherway.apps.compose._search.scoring import score
from eitherway.apps.compose._search.spelling import Speller

_EXTRA_CANDIDATES = 10
_MAX_PARENTS, _MIN_PARENT_SCORE = 2, 12
_PART_WEIGHT = 0.35  # A chunk's share of its parent composition's score: never enough to match.


class Hit(NamedTuple):
    entry: Entry
    score: float
    earned: list[str]

    def to_json(self) -> dict[str, Any]:
        about = self.entry.model_dump(include={"id", "kind", "description"})
        return about | {"score": self.score, "earned": [*self.earned]}


class Index:
    def __init__(self, entries: Mapping[str, Entry], screens: Sequence[Entry]) -> None:
        """Indexes `entries`. `screens` supply the words for parsing and spelling correction."""
        self._entries = entries
        self._screens = NameIndex({name: None for screen in screens for name in names_of(screen)})
        names = (name for screen in screens for name in (*screen.names, *screen.keywords))
        self._speller = Speller(tokens(" ".join([*names, ENGLISH["coverage"]["pressed"]])))
        self._index_for = cache(lambda kind: _KindIndex(kind, entries))
        self._parsed = lru_cache(maxsize=8)(self._parse)  # One call searches several times.
        self._kept = {_words(one.description): one for one in entries.values() if is_kept(one)}
        self._kept |= {_words(one.request): one for one in entries.values() if one.request}

    def kept_for(self, intent: str) -> Entry | None:
        return self._kept.get(_words(intent)) if self._kept else None

    def spelt_right(self, text: str) -> str:
        """Corrects slips in the names of screens and controls, and leaves the rest as typed."""

        def corrected(found: re.Match[str]) -> str:
            word = self._speller.corrected(found[0].lower())
            return found[0] if word == found[0].lower() else word

        return re.sub(r"[A-Za-z]+", corrected, text)

    def has(self, entry: Entry, label: str) -> bool:
        """Whether an entry has a part that goes by these words."""
        return not unknown_words(label, self._index_for(entry.kind).profiles[entry.id])

    def has_layout(self, entry: Entry, layout: str) -> bool:
        return layout in self._index_for(entry.kind).profiles[entry.id].layouts

    def named(self, label: str) -> Entry | None:
        """Returns the chunk, or else the composition, that these very words are a name of."""
        words = stems(label)
        found = (self._index_for(kind).named(words) for kind in ("panel", "block", "composition"))
        return next(filter(None, found), None)

    def search(self, intent: str, limits: Mapping[Kind, int], *, parts: bool = True) -> list[Hit]:
        """Returns up to `limits[kind]` hits of each kind, best first.

        Args:
            parts: Also credit a chunk for being part of one of the nearest compositions.
        """
        request = self._parsed(intent)
        kept = self.kept_for(intent)
        wants_parts = parts and set(limits) != {"composition"}
        credited = list(self._parts_of_nearest(request)) if wants_parts else []
        hits = (
            [Hit(kept, 100, ["+100 kept for this request"])] if kept and kept.kind in limits else []
        )
        for kind, limit in limits.items():
            found = self._index_for(kind).search(request, limit)
            found += [hit for hit in credited if hit.entry.kind == kind]
            best = {hit.entry.id: hit for hit in sorted(found, key=lambda hit: hit.score)}
            others = (hit for hit in best.values() if hit.entry is not kept)
            hits += sorted(others, key=lambda hit: -hit.score)[
                : limit - (bool(kept) and kind == "composition")
            ]
        return sorted(hits, key=lambda hit: -hit.score)

    def _parse(self, intent: str) -> Request:
        text = without_noise(intent)
        words = [*map(self._speller.corrected, tokens(text))]
        return parse_request(words, self._screens, outline_of(text))

    def _parts_of_nearest(self, request: Request) -> Iterator[Hit]:
        for parent, points, _ in self._index_for("composition").search(request, _MAX_PARENTS):
            if parent.plan and points >= _MIN_PARENT_SCORE:
                credit = round(points * _PART_WEIGHT, 1)
                for part in (parent.plan.page, *parent.plan.chunks):
                    yield Hit(self._entries[part], credit, [f"part of {parent.id}"])


def _words(request: str) -> tuple[str, ...]:
    return tuple(stems(request))


class _KindIndex:
    """The index of the entries of one kind."""

    def __init__(self, kind: Kind, entries: Mapping[str, Entry]) -> None:
        self._entries = [entry for entry in entries.values() if entry.kind == kind]
        self._profiles = [profile_of(entry, entries) for entry in self._entries]
        self.profiles: Mapping[str, Profile] = {
            entry.id: profile for entry, profile in zip(self._entries, self._profiles, strict=True)
        }
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._by_name: dict[Name, list[int]] = defaultdict(list)
        for index, profile in enumerate(self._profiles):
            for word in profile.keywords | profile.parts:
                self._by_word[word].append(index)
            for name in set(profile.names):
                self._by_name[name].append(index)
        self._names = NameIndex(self._by_name)

    def named(self, words: Sequence[str]) -> Entry | None:
        for name in self._names.candidates(words):
            entry = self._entries[self._by_name[name][0]]
            if len(name) == len(words) and not isinstance(entry, BuiltEntry):
                return entry
        return None

    def search(self, request: Request, limit: int) -> list[Hit]:
        counts = Counter[int]()
        for word in sorted({word for clause in request.clauses for word in clause.content_words}):
            counts.update(self._by_word.get(word, ()))
        names = self._names.candidates(request.words)
        for index in {i for name in names for i in self._by_name[name]}:
            counts[index] += len(request.words)  # A name outranks any number of mentions.
        best = [index for index, _ in counts.most_common(limit + _EXTRA_CANDIDATES)]
        hits = (Hit(self._entries[i], *score(request, self._profiles[i])) for i in best)
        return sorted((hit for hit in hits if hit.score), key=lambda hit: -hit.score)[:limit]
