"""Reads a request just far enough to tell what is asked for from what it should have or is for.

a login page   with a captcha   for my bakery   where people type their email
HEAD           PART             CONTEXT         PURPOSE
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from typing import Literal

from eitherway.apps.compose._search.names import Name, Names, find
from eitherway.apps.compose._search.words import (
    GRAMMAR,
    PADDING,
    SCREEN_WORDS,
    TELLING_ALONE,
    stem,
    stems,
)

Role = Literal["head", "part", "context", "purpose", "unwanted", "background"]

_OPENERS: dict[Role, str] = {
    "part": "with including include includes containing contains featuring plus + showing "
    "displaying has have having also covering listing via by using : (",
    "context": "for of on inside within at from about like",
    "purpose": "where that which so to when who lets letting allowing after before if because",
    "unwanted": "without no except minus",
}
_OPENS = {word: role for role, words in _OPENERS.items() for word in words.split()}
_ONLY_IN_SENTENCES = frozenset(
    stems("a an the my our your their his her its i we you they them us")
    + stems("is are was can should will want need")
)
_PLACES = frozenset({"on", "in", "within", "under", "underneath", "below", "beneath", "above"})
_DETERMINERS = frozenset({"a", "an", "the", "our", "my"})
_SPEAKERS = frozenset({"i", "we", "our", "my"})
_ASKS = frozenset({"want", "need", "needs", "wants", "like"})
_ADDS = frozenset({"add", "needs", "collect", "show", "shows", "put"})
_MAKES = frozenset(stems("want need build make mock create design give generate"))
_ASKERS = frozenset({"i", "we", "and", "would"})
_CONTINUES = frozenset({"and", "or", "&", ",", "/", "then", "but"})
_ENDS = frozenset({".", ";", "!", "?", ")", "-", "\u2013", "\u2014"})
_TAKE_IN = frozenset({"log", "sign", "logged", "signed", "fill", "type", "get", "back", "put"})
# Here the second word opens nothing.
_PAIRS = frozenset({("log", "on"), ("sign", "on"), ("bill", "to"), ("add", "to"), ("up", "to")})


@dataclass
class Clause:
    role: Role
    words: list[str] = field(default_factory=list)
    """Stems, with the word that opened it."""
    screens: list[Name] = field(default_factory=list)
    """The names of whole screens that stand in it."""

    @property
    def telling(self) -> list[str]:
        telling = [word for word in self.words if word not in GRAMMAR and word not in _FILLERS]
        if telling or TELLING_ALONE.isdisjoint(self.words):
            return telling
        is_a_thing = self.role == "part" or len(self.words) == 1 or SCREEN_WORDS & {*self.words}
        return [word for word in self.words if is_a_thing and word in TELLING_ALONE]

    @property
    def ends_with_a_screen(self) -> bool:
        """Like "order history", or "the order history page"."""
        if self.screens and self.words[-1] in SCREEN_WORDS:
            return True
        last = self.telling[-1:]
        return any(word.intersection(last) for name in self.screens for word in name)

    @property
    def is_a_story(self) -> bool:
        """Like "I run a bakery", where "a recipe page" only names a thing."""
        telling = self.telling
        rest = self.words[self.words.index(telling[0]) :] if telling else []
        return not _ONLY_IN_SENTENCES.isdisjoint(rest)


@dataclass(frozen=True)
class Request:
    clauses: list[Clause]
    words: list[str]
    spelling: dict[str, str]
    """Each stem, as the request wrote it."""

    @property
    def head(self) -> Clause:
        return next(clause for clause in self.clauses if clause.role == "head")

    @property
    def head_starts_at(self) -> int:
        return sum(len(c.words) for c in takewhile(lambda c: c.role != "head", self.clauses))

    def is_one_thing(self, places: Sequence[int]) -> bool:
        """False of "settings with billing", which has the words of "billing settings"."""
        ends = [*accumulate(len(clause.words) for clause in self.clauses)]
        touched = {bisect(ends, place) for place in places}
        return sum(bool(self.clauses[index].screens) for index in touched) < 2


def read_request(written: list[str], screens: Names) -> Request:
    """From its tokens."""
    clauses = [Clause("head")]
    for before, word, after in zip(["", *written], written, [*written[1:], ""], strict=False):
        # In "As a nurse, I want" and "I run a gym and need", the request only begins here.
        is_preamble = clauses[0].role == "head" and (clauses[0].is_a_story or written[0] == "as")
        if word in _ASKS and before in _ASKERS and is_preamble:
            clauses = [Clause("background", [w for c in clauses for w in c.words]), Clause("head")]
        role = _role_opened(before, word, after, clauses[-1])
        if role:
            # Until something has been asked for, as in "I need a page for", all is still the head.
            is_first = clauses[-1].role == "head" and not clauses[-1].telling
            if not (is_first and role in ("context", "head")):
                clauses.append(Clause(role))
        if word.isalnum():
            clauses[-1].words.append(stem(word))
    for clause in clauses:
        clause.screens = [n for n in screens.spelt_by(clause.words) if find(n, clause.words)]
    _pass_the_preamble(clauses)
    _put_the_screen_first(clauses)
    words = [word for clause in clauses for word in clause.words]
    return Request(
        clauses, words, {stem(word): word for word in reversed(written) if word.isalnum()}
    )


def _pass_the_preamble(clauses: list[Clause]) -> None:
    """In "We sell shirts. Build the product page", the second sentence is the request."""
    first = clauses[0]
    if first.role != "head" or first.screens or _SPEAKERS.isdisjoint(first.words[:2]):
        return
    for index, clause in enumerate(clauses):
        if clause.role in ("part", "purpose") and not _MAKES.isdisjoint(clause.words):
            if clause.ends_with_a_screen:
                for earlier in clauses[:index]:
                    earlier.role = "background"
                clause.role = "head"
            return


def _put_the_screen_first(clauses: list[Clause]) -> None:
    """Read "a map on the contact page" as the contact page with a map."""
    head = next(clause for clause in clauses if clause.role == "head")
    for clause in clauses:
        opener = clause.words[:1]
        is_added_to = opener == ["to"] and head.words[:1] == ["add"]
        if clause.role == "purpose" and not is_added_to:
            return
        is_a_place = clause.role == "context" and not _PLACES.isdisjoint(opener)
        if (is_added_to or (is_a_place and not head.is_a_story)) and clause.ends_with_a_screen:
            head.role, clause.role, clause.words = "part", "head", clause.words[1:]
            return


def _role_opened(before: str, word: str, after: str, current: Clause) -> Role | None:
    if (before, word) == ("", "not") and after in ("a", "an", "the"):
        return "unwanted"
    if (before, word) in _PAIRS or (word, after) == ("to", "do"):
        return None
    if word in _PLACES and after in _DETERMINERS and before not in _TAKE_IN:
        return "context"
    if word == "of" and current.role in ("part", "purpose") and not current.telling:
        return None  # "One of three plans."
    if word in _ADDS and current.role == "purpose" and not current.telling:
        return "part"  # "A tasks page. It needs a search bar."
    if word in _CONTINUES:
        if current.role in ("purpose", "unwanted"):
            return current.role
        return "purpose" if current.role == "head" and current.is_a_story else "part"
    # "A booking form that takes a deposit" and "with a section to add skills" both ask for a part.
    if word in ("that", "which") and current.role == "head" and current.telling:
        return "purpose" if current.is_a_story else "part"
    if word == "to" and current.role == "part" and not current.telling:
        return None
    return "purpose" if word in _ENDS else _OPENS.get(word)


_FILLERS = PADDING | {stem(word) for word in (*_OPENS, *_CONTINUES)}
