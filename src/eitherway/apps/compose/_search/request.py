"""Splits a request into clauses: what is asked for, what it should have, and what it is for.

a login page   with a captcha   for my bakery   where people type their email
HEAD           PART             CONTEXT         PURPOSE
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate, takewhile
from typing import Literal

from eitherway.apps.compose._language.sections import Outline
from eitherway.apps.compose._language.words import (
    AMBIGUOUS_FILLER,
    ENGLISH,
    FILLER,
    SCREEN_WORDS,
    STOP_WORDS,
    stem,
    stems,
)
from eitherway.apps.compose._search.names import Name, NameIndex, find

Role = Literal["head", "part", "context", "purpose", "unwanted", "background"]

_ROLE_BY_OPENER: dict[str, Role] = {
    word: role for role, words in ENGLISH["openers"].items() for word in words.split()
}
_SENTENCE_MARKERS = frozenset(
    stems("a an the my our your their his her its i we you they them us")
    + stems("is are was can should will want need")
)
_LOCATION_WORDS = {"on", "in", "within", "under", "underneath", "below", "beneath", "above"}
_DETERMINERS = {"a", "an", "the", "our", "my"}
_FIRST_PERSON = {"i", "we", "our", "my"}
_WANT_VERBS = {"want", "need", "needs", "wants", "like"}
_ADD_VERBS = {"add", "needs", "collect", "show", "shows", "put"}
_BUILD_VERBS = frozenset(stems("want need build make mock create design give generate"))
_BEFORE_WANT_VERB = {"i", "we", "and", "would"}
_CONJUNCTIONS = {"and", "or", "&", ",", "/", "then", "but"}
_SENTENCE_ENDS = {".", ";", "!", "?", ")", "-", "\u2013", "\u2014"}
_PHRASAL_VERBS = {"log", "sign", "logged", "signed", "fill", "type", "get", "back", "put"}
# In these pairs the second word does not open a clause.
_FIXED_PAIRS = {("log", "on"), ("sign", "on"), ("bill", "to"), ("add", "to"), ("up", "to")}


@dataclass
class Clause:
    role: Role
    words: list[str] = field(default_factory=list)
    """The clause's stems, including the word that opened it."""
    screens: list[Name] = field(default_factory=list)
    """The names of whole screens that occur in the clause."""

    @property
    def content_words(self) -> list[str]:
        return _content_words(tuple(self.words), self.role == "part")

    @property
    def ends_with_screen(self) -> bool:
        """Whether it ends in a screen's name, like "order history" or "the order history page"."""
        if self.screens and self.words[-1] in SCREEN_WORDS:
            return True
        last = self.content_words[-1:]
        return any(word.intersection(last) for name in self.screens for word in name)

    @property
    def is_sentence(self) -> bool:
        """Whether it is a sentence ("I run a bakery"), not a noun phrase ("a recipe page")."""
        content = self.content_words
        rest = self.words[self.words.index(content[0]) :] if content else []
        return not _SENTENCE_MARKERS.isdisjoint(rest)


@dataclass(frozen=True)
class Request:
    clauses: list[Clause]
    words: list[str]
    spelling: dict[str, str]
    """The original word for each stem."""
    outline: Outline

    @cached_property
    def head(self) -> Clause:
        return next(clause for clause in self.clauses if clause.role == "head")

    @cached_property
    def head_start(self) -> int:
        return sum(len(c.words) for c in takewhile(lambda c: c.role != "head", self.clauses))

    def is_one_screen(self, indexes: Sequence[int]) -> bool:
        """Whether the words name one screen: "billing settings", not "settings with billing"."""
        ends = [*accumulate(len(clause.words) for clause in self.clauses)]
        touched = {bisect(ends, i) for i in indexes}
        return sum(bool(self.clauses[index].screens) for index in touched) < 2


def parse_request(tokens: list[str], screens: NameIndex, outline: Outline) -> Request:
    """Parses a request's tokens into clauses."""
    clauses = [Clause("head")]
    for before, word, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        # In "As a nurse, I want" and "I run a gym and need", the request only begins here.
        is_preamble = clauses[0].role == "head" and (clauses[0].is_sentence or tokens[0] == "as")
        if word in _WANT_VERBS and before in _BEFORE_WANT_VERB and is_preamble:
            clauses = [Clause("background", [w for c in clauses for w in c.words]), Clause("head")]
        role = _role_opened(before, word, after, clauses[-1])
        if role:
            # Until something has been asked for, as in "I need a page for", all is still the head.
            is_first = clauses[-1].role == "head" and not clauses[-1].content_words
            if not (is_first and role in ("context", "head")):
                clauses.append(Clause(role))
        if word.isalnum():
            clauses[-1].words.append(stem(word))
    for clause in clauses:
        clause.screens = [n for n in screens.candidates(clause.words) if find(n, clause.words)]
    _skip_preamble(clauses)
    _promote_screen(clauses)
    words = [word for clause in clauses for word in clause.words]
    spelling = {stem(word): word for word in reversed(tokens) if word.isalnum()}
    return Request(clauses, words, spelling, outline)


@lru_cache(maxsize=1024)  # Each entry that is scored asks again.
def _content_words(words: tuple[str, ...], is_part: bool) -> list[str]:
    content = [word for word in words if word not in _NON_CONTENT]
    if content or AMBIGUOUS_FILLER.isdisjoint(words):
        return content
    is_noun = is_part or len(words) == 1 or SCREEN_WORDS & {*words}
    return [word for word in words if is_noun and word in AMBIGUOUS_FILLER]


def _skip_preamble(clauses: list[Clause]) -> None:
    """Marks an introduction as background, as in "We sell shirts. Build the product page"."""
    first = clauses[0]
    if first.role != "head" or first.screens or _FIRST_PERSON.isdisjoint(first.words[:2]):
        return
    for index, clause in enumerate(clauses):
        if clause.role in ("part", "purpose") and not _BUILD_VERBS.isdisjoint(clause.words):
            if clause.ends_with_screen:
                for earlier in clauses[:index]:
                    earlier.role = "background"
                clause.role = "head"
            return


def _promote_screen(clauses: list[Clause]) -> None:
    """Makes the screen the head: "a map on the contact page" is the contact page with a map."""
    head = next(clause for clause in clauses if clause.role == "head")
    for clause in clauses:
        opener = clause.words[:1]
        is_added_to = opener == ["to"] and head.words[:1] == ["add"]
        if clause.role == "purpose" and not is_added_to:
            return
        is_location = clause.role == "context" and not _LOCATION_WORDS.isdisjoint(opener)
        if (is_added_to or (is_location and not head.is_sentence)) and clause.ends_with_screen:
            head.role, clause.role, clause.words = "part", "head", clause.words[1:]
            return


def _role_opened(before: str, word: str, after: str, current: Clause) -> Role | None:
    """Returns the role of the clause that `word` opens, or None if the current one continues."""
    if (before, word) == ("", "not") and after in ("a", "an", "the"):
        return "unwanted"
    if (before, word) in _FIXED_PAIRS or (word, after) == ("to", "do"):
        return None
    if word in _LOCATION_WORDS and after in _DETERMINERS and before not in _PHRASAL_VERBS:
        return "context"
    if word == "of" and current.role in ("part", "purpose") and not current.content_words:
        return None  # "One of three plans."
    if word in _ADD_VERBS and current.role == "purpose" and not current.content_words:
        return "part"  # "A tasks page. It needs a search bar."
    if word in _CONJUNCTIONS:
        if current.role in ("purpose", "unwanted"):
            return current.role
        return "purpose" if current.role == "head" and current.is_sentence else "part"
    # "A booking form that takes a deposit" and "with a section to add skills" both ask for a part.
    if word in ("that", "which") and current.role == "head" and current.content_words:
        return "purpose" if current.is_sentence else "part"
    if word == "to" and current.role == "part" and not current.content_words:
        return None
    return "purpose" if word in _SENTENCE_ENDS else _ROLE_BY_OPENER.get(word)


_NON_CONTENT = STOP_WORDS | FILLER | {stem(word) for word in (*_ROLE_BY_OPENER, *_CONJUNCTIONS)}
