"""The words of a request that ask for something else than an entry, or for something more."""

from collections.abc import Iterator
from itertools import takewhile

from eitherway.apps.compose._search.names import find
from eitherway.apps.compose._search.profile import Profile
from eitherway.apps.compose._search.request import Clause, Request
from eitherway.apps.compose._search.words import (
    GRAMMAR,
    OWNERS,
    SCREEN_WORDS,
    SMALL_THINGS,
    WIDGETS,
)

_DEMANDS = frozenset({"should", "must", "can", "let"})
_NOT_A_THING = ("ed", "ly", "ble", "est")
_DESCRIBES = frozenset({"that", "which", "where"})


def gaps(request: Request, profile: Profile, named: set[str], places: list[int]) -> Iterator[str]:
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
        if clause.role == "part" and clause.screens and _is_another(clause, request, profile):
            yield from clause.telling
        if clause.role == "head":
            yield from _head_gaps(clause, unknown, profile, named, in_head)
            if not any(other.role == "part" for other in request.clauses):
                yield from _small_thing(clause, profile, named)
        elif not unknown:
            continue
        elif clause.role == "part" or (in_head and _describes_the_head(clause, request)):
            things = [w for w in clause.telling if not request.spelling[w].endswith(_NOT_A_THING)]
            lacking = [word for word in things if word in unknown]
            if lacking and (lacking[-1] == things[-1] or len(lacking) * 2 >= len(things)):
                yield from lacking
        elif clause.role == "context":
            if not (profile.any_subject or OWNERS.intersection(clause.words)):
                yield from unknown
        elif len(unknown) > 1:
            is_demand = in_head and not _DEMANDS.isdisjoint(clause.words)
            if is_demand or (unknown == clause.telling and clause.words[0] in _DESCRIBES):
                yield from unknown


def _describes_the_head(clause: Clause, request: Request) -> bool:
    """In "a checkout where you enter a promo code", "where" asks for a part as "with" would."""
    follows = request.clauses[0] is request.head and request.clauses[1] is clause
    return follows and clause.words[0] == "where" and not request.head.is_a_story


def _head_gaps(
    head: Clause, unknown: list[str], profile: Profile, named: set[str], places: list[int]
) -> Iterator[str]:
    """English puts the thing last: a bank login is a login, and a login log is not."""
    if places:
        after = [*takewhile(lambda word: word not in GRAMMAR, head.words[places[-1] + 1 :])]
        if head.words[places[-1]] in SCREEN_WORDS:  # An order confirmation page is no orders page.
            after += head.words[places[0] : places[-1]]
        before = [*takewhile(lambda word: word not in GRAMMAR, head.words[: places[0]][::-1])]
        yield from (w for w in unknown if w in after or (w in before and not profile.any_subject))
    elif not head.is_a_story:
        is_another_screen = head.ends_with_a_screen and named.isdisjoint(head.words)
        yield from head.telling if is_another_screen else unknown


def _small_thing(head: Clause, profile: Profile, named: set[str]) -> Iterator[str]:
    last = head.words[-1] if head.words else ""
    is_small = last in SMALL_THINGS and last not in named | profile.keywords
    if is_small and profile.is_whole_screen and not head.is_a_story:
        yield last


def _is_another(part: Clause, request: Request, profile: Profile) -> bool:
    """Whether the screen that a part names is neither this entry nor in it."""
    if any(name in profile.names for name in part.screens):
        return False
    is_a_pair = request.clauses == [request.head, part] and part.words[0] == "and"
    if is_a_pair and request.head.screens and SMALL_THINGS.isdisjoint(part.words):
        return True  # A cart has a checkout button, but "cart and checkout" are two screens.
    # A profile's words include "history", but none of its labels says "order history".
    return not any(find(name, phrase) for name in part.screens for phrase in profile.phrases)
