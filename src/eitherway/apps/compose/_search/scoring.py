"""How well one entry answers a request, from 0 to 100.

A score depends on that entry and the request alone, so it does not move as the corpus grows.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from eitherway.apps.compose._search.request import Clause, Request
from eitherway.apps.compose._search.words import GRAMMAR, OWNERS, SMALL_THINGS, WIDGETS

STRONG_MATCH_THRESHOLD = 40

_NAMED, _EACH_FURTHER_WORD, _NAMED_IN_PASSING = 50, 8, 34
_KEYWORD, _PART_WORD, _MOST_FOR_WORDS = 10, 7, 45
_ALL_KNOWN, _LEAST_FOR_ALL_KNOWN = 16, 3
_STRAY_WORD = 4
_LONGEST_NAME_GAP = 3
_KEPT_WITH_A_GAP = 0.38  # Even a full score ends under the threshold.
_ASIDES = ("context", "background")
_DEMANDS = frozenset({"should", "must", "can"})
_PAGE = "page"
_NOT_A_THING = ("ed", "ly", "ble", "est")
_DESCRIBES = frozenset({"that", "which", "where"})

Name = tuple[frozenset[str], ...]
"""For each of its words, the stems that will do."""


@dataclass(frozen=True)
class Profile:
    """An entry's words, as stems."""

    names: Sequence[Name]
    keywords: frozenset[str]
    parts: frozenset[str]
    """What its text and its chunks mention."""
    any_subject: bool
    is_whole_screen: bool

    def knows(self, word: str) -> bool:
        return word in self.keywords or word in self.parts or word.isdecimal()


class Score(NamedTuple):
    points: float
    earned: list[str]
    """What earned or cost them, in words."""


def score(request: Request, profile: Profile) -> Score:
    def written(words: Iterable[str]) -> str:
        return " ".join(request.spelling[word] for word in words)

    present = set(request.words)
    whole = (name for name in profile.names if all(word & present for word in name))
    found = [places for name in whole if (places := _find(name, request.words))]
    points, places = max(((_for_a_name(one, request), one) for one in found), default=(0.0, []))
    named = {request.words[place] for one in found for place in one}
    earned = [f"+{points:g} named: {written(request.words[p] for p in places)}"] if places else []

    wanted = [clause for clause in request.clauses if clause.role != "unwanted"]
    best_name = {request.words[place] for place in places}
    # A word that says little alone, such as "left", still counts where it is a keyword.
    said = (w for c in wanted for w in c.words if w in c.telling or w in profile.keywords)
    others = dict.fromkeys(word for word in said if word not in best_name)
    if known := [word for word in others if word in named or profile.knows(word)]:
        worth = (_KEYWORD if w in profile.keywords or w in named else _PART_WORD for w in known)
        points += (gained := min(_MOST_FOR_WORDS, sum(worth)))
        earned.append(f"+{gained} has: {written(known)}")
    in_context = {word for clause in wanted if clause.role in _ASIDES for word in clause.words}
    if stray := [word for word in others if word not in known and word not in in_context]:
        points -= (lost := min(points / 2, _STRAY_WORD * len(stray)))
        earned.append(f"-{lost:g} not known: {written(stray)}")
    elif len(known) >= _LEAST_FOR_ALL_KNOWN and not places:
        points += _ALL_KNOWN
        earned.append(f"+{_ALL_KNOWN} all that it mentions is there")
    points = min(100, points)
    if gaps := dict.fromkeys(_gaps(request, profile, named, places)):
        points *= _KEPT_WITH_A_GAP
        earned.append(f"×{_KEPT_WITH_A_GAP} does not fit: {written(gaps)}")
    return Score(round(points, 1), earned)


def _find(name: Name, words: Sequence[str]) -> list[int]:
    """Where the name's words stand close together. "Sign in" must also be in order."""
    is_phrase = any(word <= GRAMMAR or _PAGE in word for word in name)
    widest = len(name) + (1 if is_phrase else _LONGEST_NAME_GAP)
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


def _for_a_name(places: list[int], request: Request) -> float:
    head = request.head
    is_the_subject = (
        places[0] < request.head_starts_at + len(head.words) or not head.telling or head.is_a_story
    )
    return (_NAMED if is_the_subject else _NAMED_IN_PASSING) + _EACH_FURTHER_WORD * (
        len(places) - 1
    )


def _gaps(request: Request, profile: Profile, named: set[str], places: list[int]) -> Iterator[str]:
    """The words that ask for something else than this entry, or for something more."""
    in_head = [place - request.head_starts_at for place in places]
    in_head = in_head if all(0 <= place < len(request.head.words) for place in in_head) else []
    for clause in request.clauses:
        unknown = [w for w in clause.telling if w not in named and not profile.knows(w)]
        if clause.role == "background":
            continue
        if clause.role == "unwanted":
            yield from (word for word in clause.telling if word not in unknown)
            continue
        if clause.role != "context" or OWNERS.isdisjoint(clause.words):
            yield from (word for word in unknown if word in WIDGETS)
        if clause.role == "head":
            yield from _head_gaps(clause, unknown, profile, named, in_head)
        elif not unknown:
            continue
        elif clause.role == "part":
            things = [w for w in clause.telling if not request.spelling[w].endswith(_NOT_A_THING)]
            lacking = [word for word in things if word in unknown]
            if lacking and (lacking[-1] == things[-1] or len(lacking) * 2 > len(things)):
                yield from lacking
        elif clause.role == "context":
            if not (profile.any_subject or OWNERS.intersection(clause.words)):
                yield from unknown
        elif len(unknown) > 1:
            is_demand = in_head and not _DEMANDS.isdisjoint(clause.words)
            if is_demand or (unknown == clause.telling and clause.words[0] in _DESCRIBES):
                yield from unknown


def _head_gaps(
    head: Clause, unknown: list[str], profile: Profile, named: set[str], places: list[int]
) -> Iterator[str]:
    """English puts the thing last: a bank login is a login, and a login log is not."""
    if places:
        after = [*takewhile(lambda word: word not in GRAMMAR, head.words[places[-1] + 1 :])]
        before = [*takewhile(lambda word: word not in GRAMMAR, head.words[: places[0]][::-1])]
        yield from (w for w in unknown if w in after or (w in before and not profile.any_subject))
    elif not head.is_a_story:
        yield from unknown
        if named and len(head.telling) == 1:  # "Login and signup" is no signup, for all its links.
            yield from (word for word in head.telling if word not in named | profile.keywords)
    last = head.words[-1] if head.words else ""
    is_small = last in SMALL_THINGS and last not in named | profile.keywords
    if is_small and profile.is_whole_screen and not head.is_a_story:
        yield last
