"""Finds the words of a request that ask for a different entry, or for more than an entry has."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from eitherway.apps.compose._language.sections import Outline
from eitherway.apps.compose._language.words import (
    CONTROLS,
    FILLER,
    OWNERS,
    ROLES,
    STOP_WORDS,
    WIDGETS,
    stems,
)
from eitherway.apps.compose._search.names import find
from eitherway.apps.compose._search.profile import Profile
from eitherway.apps.compose._search.request import Clause, Request

_MODAL_VERBS = frozenset({"should", "must", "can", "let"})
_NON_NOUN_SUFFIXES = ("ed", "ly", "ble", "est")
_STRUCTURES = ("tabs", "dialog", "player")
"""The layouts that only a component can give. For the others, an entry's words are enough."""
_CONTENTS = ("table", "list", "cards", "chart", "board")
_OF_A_SUBJECT = ("table", "list", "cards", "chart")
_AUXILIARIES = frozenset(stems("is are was were has have been got"))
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
            yield from (word for word in content if word not in named or word not in unknown)
            continue
        yield from _other_states(clause, unknown, request, named)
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


def unmet_parts(outline: Outline, profile: Profile, named: set[str]) -> Iterator[str]:
    """Yields what the request spells out and the entry lacks: a layout, a subject or a label."""
    for index, section in enumerate(outline.sections):
        words = stems(section.noun)
        is_called_so = all(word in named or profile.knows(word) for word in words)
        if section.layout in _STRUCTURES:
            # "A login modal" and "the billing tab" say where the screen goes.
            is_a_frame = (index == 0 and section.layout == "dialog") or section.noun == "tab"
            if section.layout not in profile.layouts and not is_a_frame and named.isdisjoint(words):
                yield section.noun
        elif section.layout in _CONTENTS and not (
            section.layout in profile.layouts or is_called_so
        ):
            yield section.noun
    if outline.sections[0].layout in _OF_A_SUBJECT and outline.subject:
        subject = [word for word in stems(outline.subject) if word not in STOP_WORDS]
        if subject and subject[-1] not in named | profile.keywords:
            yield outline.subject
    # An entry that was not named has only the parts to go by, so it needs every one.
    parts = [part for part in outline.parts if not part.is_question]
    exact = (part.label for part in parts if part.is_quoted or not named)
    yield from (label for label in exact if unknown_words(label, profile))


def unknown_words(label: str, profile: Profile) -> list[str]:
    """A label's filler counts only where it has no other word."""
    words = [word for word in stems(label) if word not in STOP_WORDS]
    content = [word for word in words if word not in FILLER] or words
    return [word for word in content if not profile.knows(word)]


def _other_states(
    clause: Clause, unknown: list[str], request: Request, named: set[str]
) -> Iterator[str]:
    """Yields a state that the entry knows nothing of, as in "the order was cancelled"."""
    words = [word for word in clause.words if word not in _AUXILIARIES]
    for pair in pairwise(words):
        for state, thing in (pair, pair[::-1]):
            if state in unknown and thing in named and request.spelling[state].endswith("ed"):
                yield state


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
        # Words inside the name count too: an order refund confirmation is no order confirmation.
        after += head.words[indexes[0] : indexes[-1]]
        before = [*takewhile(lambda word: word not in STOP_WORDS, head.words[: indexes[0]][::-1])]
        yield from (w for w in unknown if w in after or (w in before and not profile.any_subject))
        # A word in front can change what a lone synonym means: "weather alerts".
        is_synonym = len(indexes) == 1 and head.words[indexes[0]] not in profile.own_words
        for word in before[:1] if is_synonym or not profile.any_subject else ():
            is_owner = word in OWNERS and word not in ROLES
            if not (is_owner or profile.knows(word)) and (word in unknown or word in ROLES):
                yield word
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
