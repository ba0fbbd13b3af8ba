"""How well one entry answers a request, from 0 to 100.

A score depends on that entry and the request alone, so it does not move as the corpus grows.
"""

from collections.abc import Iterable
from typing import NamedTuple

from eitherway.apps.compose._search.gaps import gaps
from eitherway.apps.compose._search.names import find
from eitherway.apps.compose._search.profile import Profile
from eitherway.apps.compose._search.request import Request

STRONG_MATCH_THRESHOLD = 40

_NAMED, _EACH_FURTHER_WORD, _NAMED_IN_PASSING = 50, 8, 34
_KEYWORD, _PART_WORD, _MOST_FOR_WORDS = 10, 7, 45
_ALL_KNOWN, _LEAST_FOR_ALL_KNOWN = 16, 3
_STRAY_WORD = 6
_KEPT_WITH_A_GAP = 0.38  # Even a full score ends under the threshold.
_ASIDES = ("context", "background")


class Score(NamedTuple):
    points: float
    earned: list[str]
    """What earned or cost them, in words."""


def score(request: Request, profile: Profile) -> Score:
    def written(words: Iterable[str]) -> str:
        return " ".join(request.spelling[word] for word in words)

    present = set(request.words)
    whole = (name for name in profile.names if all(word & present for word in name))
    found = [at for name in whole if (at := find(name, request.words)) and request.is_one_thing(at)]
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
    if unfit := dict.fromkeys(gaps(request, profile, named, places)):
        points *= _KEPT_WITH_A_GAP
        earned.append(f"×{_KEPT_WITH_A_GAP} does not fit: {written(unfit)}")
    return Score(round(points, 1), earned)


def _for_a_name(places: list[int], request: Request) -> float:
    head = request.head
    is_the_subject = (
        places[0] < request.head_starts_at + len(head.words) or not head.telling or head.is_a_story
    )
    return (_NAMED if is_the_subject else _NAMED_IN_PASSING) + _EACH_FURTHER_WORD * (
        len(places) - 1
    )
