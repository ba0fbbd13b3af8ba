"""Splits a request into sentences, and each of those into phrases.

    a volunteer form   with name   , a shift dropdown (early, late)   and a "Join" button

English marks its phrases with a few function words, so the nouns can be about anything.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from eitherway.apps.compose._corpus.entries import one_line
from eitherway.apps.compose._language.noise import QUOTE
from eitherway.apps.compose._language.words import ENGLISH

GRAMMAR = {name: frozenset(words.split()) for name, words in ENGLISH["grammar"].items()}
DETERMINERS, PREPOSITIONS = GRAMMAR["determiners"], GRAMMAR["prepositions"]
HOLDERS, LINKING = GRAMMAR["holders"], GRAMMAR["linking"]
INTRODUCERS = GRAMMAR["introducers"] | LINKING
SUBJECTS = GRAMMAR["persons"] - DETERMINERS | GRAMMAR["questions"]

_TOKEN = re.compile(
    rf"(?P<quote>{QUOTE})|\((?P<aside>[^()]*)\)"
    r"|(?P<end>[.!?;]+(?=\s|$)|(?<=[.!?][\"\u201d]) (?=[A-Z][a-z]* [a-z]))"
    r"|(?P<comma>\n\s*(?:[-*\u2022]|\d+[.)])?|(?<=\s)\d\)|->|\u2192|>)"
    r"|(?P<colon>(?<=\s)[-\u2013\u2014]+(?=\s))"
    r"|(?P<number>[#$\u00a3\u20ac\u00b0+-]?\d[\w\u00b0]*(?:[-.,:/][$\u00a3\u20ac]?[\w\u00b0]+)*[%+]?(?![\w/]))"
    r"|(?P<choices>\w+(?:/\w+){2,})"
    r"|(?P<word>\w+(?:(?:[-'\u2019.&]|/(?!\w{3}))\w+)*|[,:&+/|])"
)
_CONTRACTION = re.compile(
    r"(?:(?<=\bi)|(?<=\bit))['\u2019][sd]$|(?<!\bdo)(?<!\bca)n['\u2019]t$|['\u2019]"
)
_REGION, _RELATION = ENGLISH["places"]["regions"], ENGLISH["places"]["relations"]
_PLACE = (
    rf"(?:(?:at|on|in|to|along|across|down) (?:the )?(?:very |far )?(?:{_REGION})"
    rf"(?:[- ](?:{_REGION}))*|(?:top|bottom) (?:left|right)(?=[,.;]|$))(?![\w-])"
    rf"|(?:{_RELATION}|under(?= (?:it|that|the(?! head| title))\b)|after(?= (?:it|that)\b))"
    r"(?: (?:it|that|this|them|the \w+)\b)?"
)
_REPLACEMENTS = [*ENGLISH["terms"].values(), ","]
_TERM = re.compile(
    rf"{QUOTE}|\b(?:{'|'.join(f'({term})' for term in [*ENGLISH['terms'], _PLACE])})\b",
    re.IGNORECASE,
)
_REQUEST_AHEAD = re.compile(rf"(?i: (?:i|we)(?:'?d| want| need))|[^.\n]{{0,120}}?{QUOTE}")


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    is_quote: bool = False

    @cached_property
    def key(self) -> str:
        """The form that the word lists have. A quote is in none of them."""
        return "" if self.is_quote else _CONTRACTION.sub("", self.text.lower())

    @property
    def is_plural(self) -> bool:
        return self.text.lower().endswith("s") and not self.text.endswith(("ss", "us", "is", "'s"))

    @property
    def is_number(self) -> bool:
        return not self.is_quote and self.text.lstrip("#$\u00a3\u20ac+-")[:1].isdecimal()

    @property
    def is_name(self) -> bool:
        return self.is_quote or self.text[0].isupper()

    @property
    def is_participle(self) -> bool:
        return len(self.key) > 5 and self.key.endswith("ed") and not self.key.endswith("eed")


@dataclass(eq=False)
class Phrase:
    opener: str
    """The word or mark before it, which is empty where a sentence or a new command starts."""
    is_negated: bool = False
    words: list[Word] = field(default_factory=list)
    aside: str = ""
    """What it has in brackets."""
    leads: str = ""
    """The introducer after it, if a list follows."""

    @property
    def keys(self) -> list[str]:
        return [word.key for word in self.words]

    @property
    def quote(self) -> Word | None:
        return next((word for word in self.words if word.is_quote), None)


def text_of(words: Sequence[Word]) -> str:
    """Joins the words, with a capital first."""
    text = " ".join(word.text for word in words)
    return text[:1].upper() + text[1:]


def sentences(text: str) -> Iterator[list[Phrase]]:
    """Yields each sentence's phrases. A bulleted list belongs to the sentence before it."""
    text = _TERM.sub(lambda m: _REPLACEMENTS[m.lastindex - 1] if m.lastindex else m[0], text)
    phrases, is_reason = [Phrase("")], False
    for token in _TOKEN.finditer(f"{text} ."):
        kind, last = token.lastgroup, phrases[-1]
        word = Word(one_line(token[0][1:-1]), True) if kind == "quote" else Word(token[0])
        key = {"comma": ",", "colon": ":"}.get(str(kind), word.key)
        if kind == "end":
            if found := [phrase for phrase in phrases if phrase.words]:
                yield found
            phrases, is_reason = [Phrase("")], False
        elif key in GRAMMAR["reasons"] and (last.words or len(phrases) > 1):
            is_reason = not _REQUEST_AHEAD.match(text, token.end())
            phrases.append(Phrase("and"))
        elif is_reason and key not in (":", ",", "no", "only"):
            continue
        elif kind in ("aside", "choices"):
            last.aside = last.aside or token["aside"] or token["choices"] or ""
        elif key in GRAMMAR["negations"]:
            is_reason = False
            phrases.append(Phrase(key, is_negated=True))
        elif key in GRAMMAR["separators"] or _introduces(key, last):
            is_reason = False
            _open_phrase(phrases, key)
        elif word.is_quote and word.text and last.quote:  # Each quote is a part of its own.
            phrases.append(Phrase("next", last.is_negated, [word]))
        elif word.text:
            last.words.append(word)


def _introduces(key: str, phrase: Phrase) -> bool:
    """In "where it is", "who has it" and "a reading list", the word is no introducer."""
    keys = phrase.keys
    if key in ("is", "are", "has", "have"):
        return SUBJECTS.isdisjoint(keys) and "there" not in keys
    if key in GRAMMAR["verbs"] and GRAMMAR["courtesies"].issuperset(keys):
        return False  # "Show the total" is a command.
    if key == "reading":
        return len(keys) > 1 and keys[-1] not in DETERMINERS
    return key in INTRODUCERS and not (keys and keys[-1] in ("a", "an", "the"))


def _open_phrase(phrases: list[Phrase], key: str) -> None:
    last = phrases[-1]
    # "No a, b or c" goes on, and "no a, just b" does not.
    goes_on = last.is_negated and (key in (",", "or", "/") if last.words else key != ",")
    if not last.words and key in LINKING:
        key = ""  # "…, and has a total" starts anew.
    elif key in INTRODUCERS:
        next((one for one in reversed(phrases) if one.words), last).leads = key
    elif not last.words and (last.opener in INTRODUCERS or not last.opener):
        key = last.opener
    phrases.append(Phrase(key, goes_on and key not in ("only", "just")))
