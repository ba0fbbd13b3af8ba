"""Finds the words of a request that ask for a different entry, or for more than an entry has."""

from collections.abc import Iterator
from itertools import takewhile

from eitherway.apps.compose._search.names import find
from eitherway.apps.compose._search.profile import Profile
from eitherway.apps.compose._search.request import Clause, Request
from eitherway.apps.compose._search.words import CONTROLS, OWNERS, SCREEN_WORDS, STOP_WORDS, WIDGETS

_MODAL_VERBS = frozenset({"should", "must", "can", "let"})
_NON_NOUN_SUFFIXES = ("ed", "ly", "ble", "est")
_RELATIVE_WORDS = frozenset({"that", "which", "where"})


def gaps(request: Request, profile: Profile, named: set[str], indexes: list[int]) -> Iterator[str]:
    """Yields unmet words. `named` has the matched names' words; `indexes` locate the best name."""
    in_head = [index - request.head_start for index in indexes]
    in_head = in_head if all(0 <= index < len(request.head.words) for index in in_head) else []
    for clause in request.clauses:
        content = clause.content_words
        unknown = [w for w in content if w not in named and not profile.knows(w)]
        if clause.role == "background":
            continue
        if clause.role == "unwanted":
            yield from (word for word in content if word not in unknown)
            continue
        if clause.role != "context" or OWNERS.isdisjoint(clause.words):
            yield from (word for word in unknown if word in WIDGETS)
        if clause.role == "part" and clause.screens and _is_other_screen(clause, request, profile):
            yield from content
        if clause.role == "head":
            yield from _head_gaps(clause, unknown, profile, named, in_head)
            if not any(other.role == "part" for other in request.clauses):
                yield from _lone_control(clause, profile, named)
        elif not unknown:
            continue
        elif clause.role == "part" or (in_head and _describes_the_head(clause, request)):
            nouns = [w for w in content if not request.spelling[w].endswith(_NON_NOUN_SUFFIXES)]
            missing = [word for word in nouns if word in unknown]
            if missing and (missing[-1] == nouns[-1] or len(missing) * 2 >= len(nouns)):
                yield from missing
        elif clause.role == "context":
            if not (profile.any_subject or OWNERS.intersection(clause.words)):
                yield from unknown
        elif len(unknown) > 1:
            is_requirement = in_head and not _MODAL_VERBS.isdisjoint(clause.words)
            if is_requirement or (unknown == content and clause.words[0] in _RELATIVE_WORDS):
                yield from unknown


def _describes_the_head(clause: Clause, request: Request) -> bool:
    """Whether "where" asks for a part, as in "a checkout where you enter a promo code"."""
    follows = request.clauses[0] is request.head and request.clauses[1] is clause
    return follows and clause.words[0] == "where" and not request.head.is_sentence


def _head_gaps(
    head: Clause, unknown: list[str], profile: Profile, named: set[str], indexes: list[int]
) -> Iterator[str]:
    """Yields the head's gaps. The main noun is last: a bank login is a login, a login log isn't."""
    if indexes:
        after = [*takewhile(lambda word: word not in STOP_WORDS, head.words[indexes[-1] + 1 :])]
        if head.words[indexes[-1]] in SCREEN_WORDS:  # "Order confirmation page" isn't "order page".
            after += head.words[indexes[0] : indexes[-1]]
        before = [*takewhile(lambda word: word not in STOP_WORDS, head.words[: indexes[0]][::-1])]
        yield from (w for w in unknown if w in after or (w in before and not profile.any_subject))
    elif not head.is_sentence:
        is_another_screen = head.ends_with_screen and named.isdisjoint(head.words)
        yield from head.content_words if is_another_screen else unknown


def _lone_control(head: Clause, profile: Profile, named: set[str]) -> Iterator[str]:
    """Yields the control, such as "button", if it is all that is asked of a whole screen."""
    last = head.words[-1] if head.words else ""
    is_control = last in CONTROLS and last not in named | profile.keywords
    if is_control and profile.is_whole_screen and not head.is_sentence:
        yield last


def _is_other_screen(part: Clause, request: Request, profile: Profile) -> bool:
    """Whether a part names a screen that is neither this entry nor inside it."""
    if any(name in profile.names for name in part.screens):
        return False
    is_a_pair = request.clauses == [request.head, part] and part.words[0] == "and"
    if is_a_pair and request.head.screens and CONTROLS.isdisjoint(part.words):
        return True  # A cart has a checkout button, but "cart and checkout" are two screens.
    # A profile's words include "history", but none of its labels says "order history".
    return not any(find(name, phrase) for name in part.screens for phrase in profile.phrases)
