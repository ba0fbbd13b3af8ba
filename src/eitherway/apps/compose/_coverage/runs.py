"""Cuts a request into runs of words, at its marks and at words such as "with" and "for"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eitherway.apps.compose._language.noise import QUOTE
from eitherway.apps.compose._language.words import ENGLISH, stems

TABLE = ENGLISH["coverage"]
LISTING = frozenset(TABLE["listing"].split())
CONTEXT = frozenset(TABLE["context"].split())
UNWANTED = frozenset(TABLE["unwanted"].split())
WISHES = frozenset(stems(TABLE["wishes"]))
QUESTIONS = frozenset(TABLE["questions"].split())
LINKS = (",", "and", "or", "/")
ARTICLES = ("a", "an", "the")

_REASONS = frozenset(TABLE["reasons"].split())
_AIMS = frozenset(TABLE["aims"].split())
_SPEAKERS = frozenset(TABLE["speakers"].split())
_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|\n(?!\s*[-*\u2022])")
_TOKEN = re.compile(rf"(?P<quote>{QUOTE})|\w+(?:['\u2019.-]\w+|(?<=\d),\d{{3}}\b)*|[^\w\s]")
_NUMBERED = re.compile(r"\n *\d{1,2}[.)] ")
_AIM_WORDS = 5


class Run(NamedTuple):
    words: list[str]
    opener: str
    closer: str
    """The mark or the word that ends it, in lower case, or a quote as it was written."""
    ruled_out_by: str
    """The word that says that it is unwanted, or only gives a reason."""
    is_followed: bool
    """Whether a list goes on after the next run."""

    @property
    def is_a_reason(self) -> bool:
        return self.ruled_out_by in _REASONS


def asking_sentences(text: str) -> list[list[str]]:
    """The tokens of each sentence that is more than background."""
    sentences: list[list[str]] = [[]]
    for found in _TOKEN.finditer(text := _NUMBERED.sub("\n- ", text)):
        if not found["quote"] and _SENTENCE_END.match(text, found.start()):
            sentences.append([])
        else:
            sentences[-1].append(found[0])
    return [tokens for tokens in sentences if not _is_background(tokens)] or sentences


def runs_in(tokens: list[str]) -> Iterator[Run]:
    tokens = ["", *tokens, ".", ""]
    keys = [token if is_quote(token) else _key(token) for token in tokens]
    last_link = max((at for at, key in enumerate(keys) if key in LINKS), default=0)
    start, ruled_out_by = 0, ""
    for at, key in enumerate(keys[1:-1], 1):
        # "…, who has it, …" is one item, whatever words it has.
        is_a_question = keys[start] in (*LINKS, ":", "with") and keys[start + 1] in QUESTIONS
        is_a_link = key in (*LINKS, *_REASONS) if is_a_question else _ends_a_run(tokens, keys, at)
        if not (is_mark(key) or is_quote(key) or is_a_link):
            continue
        yield Run(tokens[start + 1 : at], keys[start], key, ruled_out_by, at < last_link)
        # "So I can…" gives a reason, and "so I need…" goes on asking.
        has_aim = key != "so" or not _AIMS.isdisjoint(keys[at : at + _AIM_WORDS])
        if key in UNWANTED or (key in _REASONS and has_aim):
            ruled_out_by = key
        elif is_mark(key) or key in ("but", "just", "only", "with", "and"):
            ruled_out_by = ""
        start = at


def is_quote(token: str) -> bool:
    return len(token) > 2 and not token[0].isalnum() and token[0] != "_"


def is_mark(token: str) -> bool:
    return len(token) == 1 and not token.isalnum()


def _key(token: str) -> str:
    return token.lower().replace("\u2019", "'")


def _ends_a_run(tokens: list[str], keys: list[str], at: int) -> bool:
    """False of a label's own word: "a not now button", "a choice of For", "name, from, to"."""
    before, key, after = keys[at - 1 : at + 2]
    if key in CONTEXT and before in (",", ":") and after == ",":
        return False
    if key in ("in", "on") and before in ("sign", "log"):
        return False
    is_in_prose = tokens[at - 1].islower() or key in UNWANTED
    if tokens[at].istitle() and before.isalpha() and is_in_prose:
        return False
    is_a_link = key in LISTING or key in CONTEXT or key in _REASONS
    is_a_label = before in ARTICLES or keys[max(0, at - 2)] == "yes"
    return is_a_link or (key in UNWANTED and not is_a_label)


def _is_background(tokens: list[str]) -> bool:
    """True of "I run a bakery", which tells of the speaker, wishes nothing and lists nothing."""
    if not tokens:
        return True
    is_told = any(_key(token) in _SPEAKERS for token in tokens[:3])
    has_list = "," in tokens and "and" in tokens[tokens.index(",") + 2 :]
    has_list |= tokens.count(",") > 1 or ":" in tokens or any(map(is_quote, tokens))
    return is_told and not has_list and WISHES.isdisjoint(stems(" ".join(tokens)))
