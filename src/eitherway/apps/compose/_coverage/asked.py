"""Cuts a request into the phrases that ask for something, with no grammar.

a contact form | with name | , phone | and a map | for my bakery | . No captcha
named            listed      listed    listed      context         unwanted
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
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
_OPERATED = {word: how for how in ("typed", "pressed") for word in stems(_TABLE[how])}
_FORMLESS = frozenset(stems(_TABLE["formless"]))
_PURPOSES = ("to", "where", "who", "when")
_QUESTIONS = ("how", "what")
_ARTICLES = ("a", "an", "the")
_DETERMINERS = (*_ARTICLES, "my", "our")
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
    control: str | None = None
    """Whether it is said to be `typed` in or `pressed`, so that no mere text stands for it."""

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
    is_skipped = is_in_purpose = has_listed = False
    opener, control = "", None
    keys = [token.lower().replace("\u2019", "'") for token in (*tokens, ".")]
    last_link = max((at for at, key in enumerate(keys) if key in (",", "and", "or")), default=0)
    for at, (before, token) in enumerate(pairwise(["", *tokens, "."])):
        key = keys[at]
        is_mark = not _is_quote(token) and not key[0].isalnum()
        if not (is_mark or _is_quote(token) or _ends_a_phrase(key, token, before)):
            run.append(token)
            continue
        starts_a_list = (key == "," and at < last_link) or (key == "and" and _is_a_name(run))
        is_a_sentence = not is_listed or len(run) > _MAX_LABEL_WORDS or not opener
        cut = _first_item(run, has_listed) if starts_a_list and is_a_sentence else len(run)
        asked = _asked(run[:cut], is_listed and cut == len(run), opener, is_in_purpose)
        is_talk = key in _PURPOSES and asked and FILLER.issuperset(asked.words)  # "…and people to".
        if asked := None if is_talk else asked:
            asked = replace(asked, control=_control(run[:cut]) or control)
        # In 'a black button "Pay"', the quote is the part, and the words before it describe it.
        if not (is_skipped or (_is_quote(token) and _ends_with_a_control(run))):
            yield from filter(None, [asked, _asked(run[cut:], True, "", False)])
        if _is_quote(token) and not is_skipped and (words := words_in(token)):
            yield Asked(token[1:-1].strip(), words, is_listed=True, is_quoted=True)
        # In "a field for the breed", the part comes after "for".
        is_awaited = not asked and key in _CONTEXT and (is_listed or _ends_with_a_control(run))
        control = _control(run) if is_awaited else None
        has_listed |= is_listed
        is_listed = is_mark or key in _LISTING or is_awaited
        is_listed &= not (
            key == "and" and opener == "for" and not OWNERS.isdisjoint(stems(" ".join(run)))
        )
        ends_a_remark = is_mark or key in ("but", "just", "only", "with", "and")
        is_skipped = key in _UNWANTED | _REASONS or (is_skipped and not ends_a_remark)
        is_in_purpose = key in _PURPOSES or (is_in_purpose and key in ("and", "or"))
        run, opener = [], key


def _ends_a_phrase(key: str, token: str, before: str) -> bool:
    """False of a label's own word: "a not now button", "a choice of For and Against"."""
    if token.istitle() and before.isalpha() and (before.islower() or key in _UNWANTED):
        return False
    is_a_link = key in _LISTING or key in _CONTEXT or key in _REASONS
    return is_a_link or (key in _UNWANTED and before.lower() not in _ARTICLES)


def _first_item(run: list[str], has_listed: bool) -> int:
    """Where a list's first item starts, in the words before its first comma: "Fields are |name"."""
    said = [*dropwhile(lambda at: run[at].lower() in _DETERMINERS, range(len(run) - 1))]
    leads = [at for at in said if stem(run[at].lower()) in STOP_WORDS | _WISHES]
    if leads:
        return leads[-1] + 1
    return 0 if has_listed or _is_a_name(run) else len(run)


def _is_a_name(run: list[str]) -> bool:
    """Whatever its word, a capital names a part: "Today", "Scope 2"."""
    if not run or run[0] == "I" or stem(run[0].lower()) in _CONTROLS | _STRUCTURES:
        return False
    return run[0].istitle() and (len(run) == 1 or (len(run) == 2 and run[1].isdecimal()))


def _asked(run: list[str], is_listed: bool, opener: str, is_in_purpose: bool) -> Asked | None:
    said = [word for word in words_in(" ".join(run)) if word not in STOP_WORDS]
    is_context = opener in _CONTEXT and not is_listed
    if is_context and said and (said[-1] in OWNERS or run[0].lower() in ("my", "our")):
        return None
    has_control = _ends_with_a_control(run)
    is_a_label = (is_listed or has_control) and len(said) <= _MAX_LABEL_WORDS + has_control
    is_named = is_listed and _is_a_name(run)
    name = [*dropwhile(lambda token: token.lower() in _ARTICLES, run[: len(run) - has_control])]
    if name and name[0].lower() in _UNWANTED:
        run, is_named = name, True
    if is_named or (is_listed and len(run) > 1 and run[0].lower() in _QUESTIONS and not said):
        text = " ".join(run)
        return Asked(text[0].upper() + text[1:], words_in(text), is_listed=True, is_quoted=True)
    said = [w for w in said if w in _STRUCTURES or not (w in _IDLE or w.isdecimal())]
    kept = [word for word in said if word not in _FORMLESS] or (said if is_listed else [])
    # "Title" and "company" say nothing in a sentence, but in a list each is a field.
    if not is_a_label and not (is_context and len(kept) == 2 and kept[-1] not in FILLER):
        kept = [word for word in kept if word in _STRUCTURES or word not in FILLER]
    if not kept:
        return None
    named = {*kept, *(said if is_a_label else ())}
    counted = [at for at, token in enumerate(run) if not named.isdisjoint(words_in(token))]
    start = next((at for at, token in enumerate(run) if token.lower() in _QUESTIONS), len(run))
    text = " ".join(run[min(start, counted[0]) : counted[-1] + 1] if counted else run)
    is_a_clause = is_in_purpose or any(token.lower() in STOP_WORDS for token in run[1:])
    text = text[:1].upper() + text[1:]
    return Asked(text, tuple(kept), is_listed or has_control, is_a_clause=is_a_clause)


def _control(run: list[str]) -> str | None:
    return _OPERATED.get(stem(run[-1].lower())) if run else None


def _ends_with_a_control(run: list[str]) -> bool:
    return bool(run) and not _CONTROLS.isdisjoint(stems(run[-1]))


def _is_quote(token: str) -> bool:
    return len(token) > 2 and not token[0].isalnum() and token[0] != "_"
