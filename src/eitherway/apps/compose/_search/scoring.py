"""Scores how well an entry answers a request, from 0 to 100.

A score depends only on the entry and the request, so it does not change as the corpus grows.
"""

from collections.abc import Iterable
from typing import NamedTuple

from eitherway.apps.compose._search.gaps import gaps, unmet_parts
from eitherway.apps.compose._search.names import find
from eitherway.apps.compose._search.profile import Profile
from eitherway.apps.compose._search.request import Request

STRONG_MATCH_THRESHOLD = 40

_NAME_POINTS, _EXTRA_NAME_WORD_POINTS, _PASSING_MENTION_POINTS = 50, 8, 34
_KEYWORD_POINTS, _TEXT_POINTS, _MAX_WORD_POINTS = 10, 7, 45
_ALL_KNOWN_BONUS, _MIN_WORDS_FOR_BONUS = 16, 3
_UNKNOWN_WORD_PENALTY = 6
_GAP_FACTOR = 0.38  # Takes even a full score below the threshold.
_CONTEXT_ROLES = ("context", "background")


class Score(NamedTuple):
    points: float
    earned: list[str]
    """The reason for each gain or loss of points."""


def score(request: Request, profile: Profile) -> Score:
    def as_typed(words: Iterable[str]) -> str:
        return " ".join(request.spelling[word] for word in words)

    present = set(request.words)
    possible = (name for name in profile.names if all(word & present for word in name))
    located = (find(name, request.words) for name in possible)
    found = [at for at in located if at and request.is_one_screen(at)]
    points, indexes = max(((_name_points(at, request), at) for at in found), default=(0.0, []))
    named = {request.words[i] for at in found for i in at}
    best_name = [request.words[i] for i in indexes]
    earned = [f"+{points:g} named: {as_typed(best_name)}"] if indexes else []

    wanted = [clause for clause in request.clauses if clause.role != "unwanted"]
    # A word that says little alone, such as "left", still counts where it is a keyword.
    content = {word for clause in wanted for word in clause.content_words}
    terms = (w for clause in wanted for w in clause.words if w in content or w in profile.keywords)
    others = dict.fromkeys(word for word in terms if word not in best_name)
    if known := [word for word in others if word in named or profile.knows(word)]:
        keywords = profile.keywords | named
        worth = (_KEYWORD_POINTS if w in keywords else _TEXT_POINTS for w in known)
        points += (gained := min(_MAX_WORD_POINTS, sum(worth)))
        earned.append(f"+{gained} has: {as_typed(known)}")
    in_context = {w for clause in wanted if clause.role in _CONTEXT_ROLES for w in clause.words}
    if unknown := [word for word in others if word not in known and word not in in_context]:
        points -= (lost := min(points / 2, _UNKNOWN_WORD_PENALTY * len(unknown)))
        earned.append(f"-{lost:g} not known: {as_typed(unknown)}")
    elif len(known) >= _MIN_WORDS_FOR_BONUS and not indexes:
        points += _ALL_KNOWN_BONUS
        earned.append(f"+{_ALL_KNOWN_BONUS} all that it mentions is there")
    points = min(100, points)
    unmet = as_typed(dict.fromkeys(gaps(request, profile, named, indexes)))
    if unmet := unmet or ", ".join(dict.fromkeys(unmet_parts(request.outline, profile, named))):
        points *= _GAP_FACTOR
        earned.append(f"×{_GAP_FACTOR} does not fit: {unmet}")
    return Score(round(points, 1), earned)


def _name_points(indexes: list[int], request: Request) -> float:
    head = request.head
    in_head = indexes[0] < request.head_start + len(head.words)
    is_subject = in_head or not head.content_words or head.is_sentence
    base = _NAME_POINTS if is_subject else _PASSING_MENTION_POINTS
    return base + _EXTRA_NAME_WORD_POINTS * (len(indexes) - 1)
