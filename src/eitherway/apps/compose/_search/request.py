"""Reads a request just far enough to tell what is asked for from what it should have or is for.

a login page   with a captcha   for my bakery   where people type their email
HEAD           PART             CONTEXT         PURPOSE
"""

from dataclasses import dataclass, field
from typing import Literal

from eitherway.apps.compose._search.words import GRAMMAR, PADDING, stem, stems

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
_ASKS = frozenset({"want", "need", "needs", "wants", "like"})
_ASKERS = frozenset({"i", "we", "and", "would"})
_CONTINUES = frozenset({"and", "or", "&", ",", "/", "then", "but"})
_ENDS = frozenset({".", ";", "!", "?", ")", "-", "\u2013", "\u2014"})
# Here the second word opens nothing.
_PAIRS = frozenset({("log", "on"), ("sign", "on"), ("bill", "to"), ("add", "to"), ("up", "to")})


@dataclass
class Clause:
    role: Role
    words: list[str] = field(default_factory=list)
    """Stems, with the word that opened it."""

    @property
    def telling(self) -> list[str]:
        return [word for word in self.words if word not in GRAMMAR and word not in _FILLERS]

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
        return len(self.clauses[0].words) if self.clauses[0].role == "background" else 0


def read_request(written: list[str]) -> Request:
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
    words = [word for clause in clauses for word in clause.words]
    return Request(
        clauses, words, {stem(word): word for word in reversed(written) if word.isalnum()}
    )


def _role_opened(before: str, word: str, after: str, current: Clause) -> Role | None:
    if (before, word) == ("", "not") and after in ("a", "an", "the"):
        return "unwanted"
    if (before, word) in _PAIRS or (word, after) == ("to", "do"):
        return None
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
