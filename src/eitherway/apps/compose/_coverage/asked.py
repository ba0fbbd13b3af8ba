"""Cuts a request into the phrases that ask for something, with no grammar.

a contact form | with name | , phone | and a map | for my bakery | . No captcha
named            listed      listed    listed      context         unwanted
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, dropwhile, pairwise

from eitherway.apps.compose._language.noise import QUOTE, without_noise
from eitherway.apps.compose._language.words import (
    ENGLISH,
    FILLER,
    OWNERS,
    STOP_WORDS,
    is_drawable,
    stem,
    stems,
)

_TABLE = ENGLISH["coverage"]
_LISTING = frozenset(_TABLE["listing"].split())
_CONTEXT = frozenset(_TABLE["context"].split())
_UNWANTED = frozenset(_TABLE["unwanted"].split())
_REASONS = frozenset(_TABLE["reasons"].split())
_WISHES = frozenset(stems(_TABLE["wishes"]))
_SPEAKERS = frozenset(_TABLE["speakers"].split())
_INPUTS = (word for words in ENGLISH["inputs"].values() for word in words.split() if word.isalpha())
_CONTROLS = frozenset(map(stem, _INPUTS)) - {*stems(_TABLE["pictures"])}
_IDLE = _CONTROLS | frozenset(stems(_TABLE["idle"]))
_FORMLESS = frozenset(stems(_TABLE["formless"]))
_PURPOSES = ("to", "where", "who", "when")
_QUESTIONS = ("how", "what")
_ARTICLES = ("a", "an", "the")
_STRUCTURES = frozenset(stems(" ".join(_TABLE["structures"].values())))
_SAME = [(re.compile(rf"\b(?:{a})\b", re.IGNORECASE), b) for a, b in _TABLE["same"].items()]
_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|\n(?!\s*[-*\u2022])")
_TOKEN = re.compile(rf"(?P<quote>{QUOTE})|\w+(?:['\u2019.-]\w+)*|[^\w\s]")
_AMOUNT = re.compile(r"[$\u00a3\u20ac]\d+(?:[.,]\d+)*")
_MAX_LABEL_WORDS = 3


@dataclass(frozen=True)
class Asked:
    text: str
    words: tuple[str, ...]
    """The stems that must be seen."""
    is_listed: bool
    """Whether it is a part, as opposed to the screen's subject or purpose."""
    is_quoted: bool = False
    is_a_clause: bool = False
    """Whether it tells what someone does, as "…to pay and get a receipt", and so is no label."""

    @property
    def can_be_drawn(self) -> bool:
        return self.is_quoted or is_drawable(self.words)


@lru_cache(maxsize=4096)  # Screens share most of their texts.
def words_in(text: str) -> tuple[str, ...]:
    """The stems of a text, with one spelling for a thing that has several."""
    for pattern, usual in _SAME:
        text = pattern.sub(usual, text)
    return tuple(stems(text))


@lru_cache(maxsize=8)  # One call checks several screens.
def asked_in(request: str) -> tuple[Asked, ...]:
    sentences = [*_sentences(without_noise(request))]
    asking = [tokens for tokens in sentences if not _is_background(tokens)] or sentences
    # Once the screen has been named, a sentence such as "Product cards in a grid" is a part.
    phrases = (_phrases(tokens, is_listed=at > 0) for at, tokens in enumerate(asking))
    found = {asked.words: asked for asked in chain.from_iterable(phrases)}
    for amount in _AMOUNT.findall(request):
        words = words_in(amount)
        found.setdefault(words, Asked(amount, words, is_listed=True, is_quoted=True))
    return tuple(found.values())


def _sentences(text: str) -> Iterator[list[str]]:
    tokens: list[str] = []
    for found in _TOKEN.finditer(text):
        if not found["quote"] and _SENTENCE_END.match(text, found.start()):
            yield tokens
            tokens = []
        else:
            tokens.append(found[0])
    yield tokens


def _is_background(tokens: list[str]) -> bool:
    """True of "I run a bakery", which tells of the speaker, wishes nothing and lists nothing."""
    if not tokens:
        return True
    is_told = any(token.lower().replace("\u2019", "'") in _SPEAKERS for token in tokens[:3])
    has_list = "," in tokens and "and" in tokens[tokens.index(",") + 2 :]
    has_list |= tokens.count(",") > 1 or ":" in tokens or any(map(_is_quote, tokens))
    return is_told and not has_list and _WISHES.isdisjoint(stems(" ".join(tokens)))


def _phrases(tokens: list[str], *, is_listed: bool) -> Iterator[Asked]:
    run: list[str] = []
    is_skipped = is_in_purpose = False
    opener = ""
    for before, token in pairwise(["", *tokens, "."]):
        key = token.lower().replace("\u2019", "'")
        is_mark = not _is_quote(token) and not key[0].isalnum()
        # "A not now button" and "Merge or Not a Duplicate" rule nothing out.
        is_a_name = before.lower() in _ARTICLES or (before.isalpha() and token.istitle())
        ends_it = key in _LISTING | _CONTEXT | _REASONS or (key in _UNWANTED and not is_a_name)
        if not (is_mark or _is_quote(token) or ends_it):
            run.append(token)
            continue
        asked = _asked(run, is_listed, opener, is_in_purpose, starts_a_list=key == ",")
        # In 'a black button "Pay"', the quote is the part, and the words before it describe it.
        is_a_description = _is_quote(token) and _ends_with_a_control(run)
        yield from [asked] if asked and not (is_skipped or is_a_description) else []
        if _is_quote(token) and not is_skipped and (words := words_in(token)):
            yield Asked(token[1:-1].strip(), words, is_listed=True, is_quoted=True)
        # In "a field for the breed", the part comes after "for".
        is_awaited = not asked and (is_listed or _ends_with_a_control(run))
        is_listed = is_mark or key in _LISTING or (is_awaited and key in _CONTEXT)
        is_listed &= not (
            key == "and" and opener == "for" and not OWNERS.isdisjoint(stems(" ".join(run)))
        )
        ends_a_remark = is_mark or key in ("but", "just", "only", "with", "and")
        is_skipped = key in _UNWANTED | _REASONS or (is_skipped and not ends_a_remark)
        is_in_purpose = key in _PURPOSES or (is_in_purpose and key in ("and", "or"))
        run, opener = [], key


def _asked(
    run: list[str], is_listed: bool, opener: str, is_in_purpose: bool, *, starts_a_list: bool
) -> Asked | None:
    said = [word for word in words_in(" ".join(run)) if word not in STOP_WORDS]
    is_context = opener in _CONTEXT and not is_listed
    if is_context and said and (said[-1] in OWNERS or run[0].lower() in ("my", "our")):
        return None
    has_control = _ends_with_a_control(run)
    is_a_label = (is_listed or has_control) and len(said) <= _MAX_LABEL_WORDS + has_control
    # Whatever its word, a part may be named by a capital, a question, or the comma after it.
    is_named = is_listed and [*map(str.istitle, run)] == [True]
    name = [*dropwhile(lambda token: token.lower() in _ARTICLES, run[: len(run) - has_control])]
    if name and name[0].lower() in _UNWANTED:
        run, is_named = name, True
    is_a_question = is_listed and len(run) > 1 and run[0].lower() in _QUESTIONS
    if (is_named and run[0] != "I") or (is_a_question and not said):
        text = " ".join(run)
        return Asked(text[0].upper() + text[1:], words_in(text), is_listed=True, is_quoted=True)
    said = [w for w in said if w in _STRUCTURES or not (w in _IDLE or w.isdecimal())]
    last = said[-2:] if starts_a_list and said and said[-1] in words_in(run[-1]) else []
    kept = [word for word in said if word not in _FORMLESS] or (said if is_listed else [])
    # "Title" and "company" say nothing in a sentence, but in a list each is a field.
    if not is_a_label and not (is_context and len(kept) == 2 and kept[-1] not in FILLER):
        kept = [word for word in kept if word in (*_STRUCTURES, *last) or word not in FILLER]
    if not kept:
        return None
    named = {*kept, *(said if is_a_label else ())}
    counted = [at for at, token in enumerate(run) if not named.isdisjoint(words_in(token))]
    start = next((at for at, token in enumerate(run) if token.lower() in _QUESTIONS), len(run))
    text = " ".join(run[min(start, counted[0]) : counted[-1] + 1] if counted else run)
    is_a_clause = is_in_purpose or any(token.lower() in STOP_WORDS for token in run[1:])
    text = text[:1].upper() + text[1:]
    return Asked(text, tuple(kept), is_listed or has_control, is_a_clause=is_a_clause)


def _ends_with_a_control(run: list[str]) -> bool:
    return bool(run) and not _CONTROLS.isdisjoint(stems(run[-1]))


def _is_quote(token: str) -> bool:
    return len(token) > 2 and not token[0].isalnum() and token[0] != "_"
