"""Splits a request into phrases, each of which may name one part of a UI.

    a volunteer form   with name   , a shift dropdown (early, late)   and a "Join" button

English marks its phrases with a few function words, so the nouns can be about anything.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import dropwhile, takewhile

from eitherway.apps.compose._corpus.entries import one_line
from eitherway.apps.compose._language.noise import QUOTE
from eitherway.apps.compose._language.words import ENGLISH

GRAMMAR = {name: frozenset(words.split()) for name, words in ENGLISH["grammar"].items()}
DETERMINERS, PREPOSITIONS = GRAMMAR["determiners"], GRAMMAR["prepositions"]
INTRODUCERS, CONTAINERS = GRAMMAR["introducers"], GRAMMAR["containers"]
_CLAUSE, _VERBS, _POSITIONS = GRAMMAR["clause"], GRAMMAR["verbs"], GRAMMAR["positions"]
_PADDING = DETERMINERS | GRAMMAR["counts"] | GRAMMAR["padding"]
_BREAKS = DETERMINERS | PREPOSITIONS | _CLAUSE | {"where", "when", "if", "but", "while"}
_BREAKS |= {"titled", "headed", "called", "named", "labelled", "labeled"}

_TOKEN = re.compile(
    rf"(?P<quote>{QUOTE})|\((?P<aside>[^()]*)\)"
    r"|(?P<end>[.!?;]+(?=\s|$))"
    r"|(?P<line>\n\s*(?:[-*\u2022]|\d+[.)])?)"
    r"|(?P<dash>(?<=\s)[-\u2013\u2014]+(?=\s))"
    r"|(?P<word>[$\u00a3\u20ac\u00b0]?\w+(?:(?:[-'\u2019.]|(?<=\d)[,:](?=\d)|/(?!\w{3}))\w+)*%?"
    r"|[,:&+/|])"
    r"|(?P<arrow>->|\u2192|>)"
)
_TERM = re.compile(rf"(?P<quote>{QUOTE})|\b(?:{'|'.join(ENGLISH['terms'])})\b", re.IGNORECASE)
_QUOTE_AHEAD = re.compile(rf"[^.\n]{{0,120}}?{QUOTE}")
_MAX_LABEL_WORDS = 4


@dataclass(frozen=True)
class Word:
    text: str
    is_quote: bool = False

    @cached_property
    def key(self) -> str:
        """The form that the word lists have. A quote is in none of them."""
        return "" if self.is_quote else re.sub("['\u2019]", "", self.text.lower())

    @property
    def is_plural(self) -> bool:
        return self.key.endswith("s") and not self.key.endswith(("ss", "us", "is"))

    @property
    def is_number(self) -> bool:
        return not self.is_quote and self.text.lstrip("$\u00a3\u20ac")[:1].isdecimal()


@dataclass(eq=False)
class Phrase:
    opener: str
    """The word or mark before it, which is empty at the start of a sentence."""
    is_negated: bool = False
    words: list[Word] = field(default_factory=list)
    starts_a_line: bool = False
    aside: str = ""
    """What it has in brackets."""

    @cached_property
    def keys(self) -> list[str]:
        return [word.key for word in self.words]

    @property
    def quote(self) -> str | None:
        return next((word.text for word in self.words if word.is_quote), None)

    @cached_property
    def is_clause(self) -> bool:
        """Whether it reads as a remark: "mine is slow", "keep the tone formal"."""
        core = self._core()
        if len(self.words) == 1 and self.opener and self.words[0].text[0].isupper():
            return False  # "Saved, Me."
        has_object = len(core) > 1 and core[1].key in DETERMINERS and core[0].key not in _BREAKS
        return has_object or not _CLAUSE.isdisjoint(word.key for word in core[:3])

    def nouns(self) -> list[list[Word]]:
        """Returns its noun phrases: the runs of words between function words."""
        return self._nouns

    @cached_property
    def _nouns(self) -> list[list[Word]]:
        runs: list[list[Word]] = [[]]
        for word, after in zip(self.words, [*self.keys[1:], None], strict=False):
            if word.key in _BREAKS or word.is_quote or self._is_verb(word, after, runs[-1]):
                runs.append([])
            elif runs[-1] or word.key not in _PADDING:
                runs[-1].append(word)
        runs = [_trimmed(run) for run in runs]
        return [run for run in runs if run and not _POSITIONS.issuperset(word.key for word in run)]

    def label(self) -> list[Word]:
        """Returns the words that name a part: all of "date of birth", or else the first noun."""
        core = _trimmed(self._core())
        keys = [word.key for word in core]
        is_a_place_for = len(core) > 2 and keys[0] in CONTAINERS and keys[1] in ("for", "to")
        if is_a_place_for or (len(core) > 2 and keys[0] in PREPOSITIONS):
            return next(iter(self.nouns()[-1:]), [])
        if len(core) <= _MAX_LABEL_WORDS and (DETERMINERS | _CLAUSE).isdisjoint(keys):
            return [] if _POSITIONS.issuperset(keys) and len(self.words) > 1 else core
        return _trimmed([*takewhile(lambda word: word.key not in _BREAKS, core)])

    @property
    def starts_with_verb(self) -> bool:
        return len(self.words) > 1 and self._is_verb(self.words[0], self.keys[1], [])

    def _core(self) -> list[Word]:
        words = self.words[self.starts_with_verb :]
        return [*dropwhile(lambda word: word.key in _PADDING, words)]

    def _is_verb(self, word: Word, after: str | None, before: list[Word]) -> bool:
        """Many verbs are nouns too: "a list of", "name, return date"."""
        if word.key not in _VERBS or after is None or after in ("of", "for"):
            return False
        if word is not self.words[0] and self.before([word]) in DETERMINERS:
            return False
        is_listed = self.opener in (",", "and", ":", "with") and len(self.words) == 2
        return after in _PADDING or after == "to" or not (before or is_listed)

    def after(self, noun: list[Word]) -> list[list[Word]]:
        """Returns the noun phrases that follow this one."""
        return [other for other in self.nouns() if self.position(other) > self.position(noun)]

    def position(self, noun: list[Word]) -> int:
        return next(index for index, word in enumerate(self.words) if word is noun[0])

    def before(self, noun: list[Word]) -> str:
        return self.keys[self.position(noun) - 1]


def text_of(words: Sequence[Word]) -> str:
    """Joins the words, with a capital first."""
    text = " ".join(word.text for word in words)
    return text[:1].upper() + text[1:]


def _trimmed(words: list[Word]) -> list[Word]:
    """Drops padding from the end, but for the "up" of "sign up"."""
    dropped = (_PADDING | PREPOSITIONS) - {"up", "out", "in", "on", "by", "to", "both"}
    return [*dropwhile(lambda word: word.key in dropped, reversed(words))][::-1] or words[:1]


def sentences(text: str) -> Iterator[list[Phrase]]:
    """Yields each sentence's phrases. A bulleted list belongs to the sentence before it."""
    text = _TERM.sub(
        lambda found: found["quote"] or ENGLISH["terms"].get(found[0].lower(), found[0]), text
    )
    phrases, is_reason = [Phrase("")], False
    for token in _TOKEN.finditer(f"{text} ."):
        kind, last = token.lastgroup, phrases[-1]
        word = Word(one_line(token[0][1:-1]), True) if kind == "quote" else Word(token[0])
        key = {"line": ",", "arrow": ",", "dash": ":"}.get(str(kind), word.key)
        if kind == "end":
            if found := [phrase for phrase in phrases if phrase.words]:
                yield found
            phrases, is_reason = [Phrase("")], False
        elif key in GRAMMAR["reasons"] and (last.words or len(phrases) > 1):
            is_reason = not _QUOTE_AHEAD.match(text, token.end())
            phrases.append(Phrase("and"))
        elif is_reason and key not in (":", ",", "no", "only"):
            continue
        elif kind == "aside":
            last.aside = last.aside or token["aside"]
        elif key in GRAMMAR["negations"]:
            is_reason = False
            phrases.append(Phrase(key, is_negated=True))
        elif key in INTRODUCERS or key in GRAMMAR["separators"]:
            is_reason = False
            # "No a, b or c" goes on, and "no a, just b" does not.
            goes_on = last.is_negated and (key in (",", "or", "/") if last.words else key != ",")
            opener = last.opener if not last.words and last.opener in INTRODUCERS else key
            phrases.append(Phrase(opener, goes_on and key not in ("only", "just")))
            phrases[-1].starts_a_line = kind == "line"
        elif not word.text:
            continue
        elif word.is_quote and last.quote:  # Each quote is a part of its own.
            phrases.append(Phrase("next", last.is_negated, [word]))
        else:
            last.words.append(word)
