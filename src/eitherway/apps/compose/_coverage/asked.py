"""Finds the phrases of a request that ask for something, with no grammar.

a contact form | with name | , phone | and a map | for my bakery | . No captcha
named            listed      listed    listed      context         unwanted
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, dropwhile

from eitherway.apps.compose._coverage import runs
from eitherway.apps.compose._coverage.runs import ARTICLES, CONTEXT, TABLE, Run
from eitherway.apps.compose._language.noise import without_noise
from eitherway.apps.compose._language.words import (
    ENGLISH,
    FILLER,
    OWNERS,
    STOP_WORDS,
    is_drawable,
    stem,
    stems,
)

_INPUTS = (word for words in ENGLISH["inputs"].values() for word in words.split() if word.isalpha())
_CONTROLS = frozenset(map(stem, _INPUTS)) - {*stems(TABLE["pictures"])}
_NO_PARTS = _CONTROLS | frozenset(stems(TABLE["talk"]))
_IDLE = _NO_PARTS | frozenset(stems(TABLE["idle"]))
_OPERATED = {word: how for how in ("typed", "pressed") for word in stems(TABLE[how])}
_FORMLESS = frozenset(stems(TABLE["formless"]))
_STRUCTURES = frozenset(stems(" ".join(TABLE["structures"].values())))
_LEADS = STOP_WORDS | runs.WISHES
_BEFORE_AN_ITEM, _AFTER_AN_ITEM = (*runs.LINKS, "with", "of", *":(["), (*runs.LINKS, *".)]")
_SCREENS = ("page", "screen", "dashboard")
_OURS = ("my", "our")
_PURPOSES = ("to", "where", "who", "when")
_SAME = [(re.compile(rf"\b(?:{a})\b", re.IGNORECASE), b) for a, b in TABLE["same"].items()]
# An amount, a reference that is no colour, or a status code. Other numbers count or size things.
_VALUE = re.compile(r"[$\u00a3\u20ac]\d+(?:[.,]\d+)*|#\d{4,5}\b|\b[45]\d\d(?= error| page)")
_MAX_LABEL_WORDS, _MAX_SUBJECT_WORDS = 3, 5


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
    is_of_a_part: bool = False
    """Whether it says more of a part, as in "a section on testimonials"."""
    is_a_screen: bool = False
    """Whether it names a whole screen, for which a field with that label does not stand."""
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
    sentences = runs.asking_sentences(without_noise(request))
    # Once the screen has been named, a sentence such as "Product cards in a grid" is a part.
    phrases = (_phrases(tokens, is_listed=at > 0) for at, tokens in enumerate(sentences))
    values = map(_verbatim, _VALUE.findall(request))
    found = chain(*phrases, values)
    return tuple({(one.words, one.is_listed): one for one in found if one.words}.values())


def _phrases(tokens: list[str], *, is_listed: bool) -> Iterator[Asked]:
    is_in_purpose = has_listed = False
    control = None
    found_runs = [*runs.runs_in(tokens)]
    for at, run in enumerate(found_runs):
        words, closer = run.words, run.closer
        if at and _starts_a_list(*found_runs[at - 1 : at + 2]):
            is_listed, control = True, "typed" if _is_of_a_form(found_runs[at - 1], run) else None
        if run.opener and _is_a_list_with_no_commas(run):
            is_listed, run = True, run._replace(ruled_out_by="")
        cut = _first_item(run, is_listed, has_listed)
        asked = _asked(run._replace(words=words[:cut]), is_listed and cut == len(words))
        if asked and closer in _PURPOSES and FILLER.issuperset(asked.words):
            asked = None  # "…and people to".
        if asked:
            asked = replace(
                asked,
                is_a_clause=asked.is_a_clause or is_in_purpose,
                is_of_a_part=has_listed and run.opener != "for" and not is_in_purpose,
                control=_control(words[:cut]) or control,
            )
        found = [asked, _asked(run._replace(words=words[cut:]), is_listed=True)]
        if runs.is_quote(closer):  # In 'a black button "Pay"', the words only describe the part.
            found = [*([] if _ends_with_a_control(words) else found), _verbatim(closer[1:-1])]
        if run.ruled_out_by:  # A reason may name a part, or lead into a list.
            found = [*_names_in(words), *found[1:]] if run.is_a_reason else []
        yield from filter(None, found)

        # In "a field for the breed", the part comes after "for".
        is_awaited = not asked and closer in CONTEXT and (is_listed or _ends_with_a_control(words))
        control = _control(words) if is_awaited else None
        is_for_owners = run.opener == "for" and not OWNERS.isdisjoint(stems(" ".join(words)))
        has_listed |= is_listed
        is_listed = runs.is_mark(closer) or closer in runs.LISTING or closer == "so" or is_awaited
        is_listed |= bool(asked) and closer in ("just", "only")  # "A sign-in, just name and PIN".
        is_listed &= not (closer == "and" and is_for_owners)
        is_in_purpose = closer in _PURPOSES or (is_in_purpose and closer in ("and", "or"))


def _starts_a_list(before: Run, run: Run, after: Run | None = None) -> bool:
    """True in "tiles for |steps|, sleep and pulse", and not in "for the club, with…"."""
    is_bare = bool(run.words) and run.words[0].lower() not in ARTICLES + _OURS
    if not (is_bare and run.opener in CONTEXT and run.closer == "," and after and after.words):
        return False
    is_short = len(after.words) <= _MAX_LABEL_WORDS and after.words[0].lower() not in ARTICLES
    is_a_thing = OWNERS.isdisjoint(stems(run.words[-1]))
    return _is_of_a_form(before, run) or (run.is_followed and is_short and is_a_thing)


def _is_of_a_form(before: Run, run: Run) -> bool:
    return before.words[-1:] == ["form"] and run.opener == "for"


def _is_a_list_with_no_commas(run: Run) -> bool:
    """Whether it is no prose, and is too long for a subject or for one unwanted thing."""
    said = words_in(" ".join(run.words))
    most = _MAX_LABEL_WORDS if run.ruled_out_by else _MAX_SUBJECT_WORDS
    is_prose = run.is_a_reason or not STOP_WORDS.isdisjoint(said[1:])
    return not is_prose and sum(w not in _IDLE and w not in _LEADS for w in said) > most


def _names_in(words: list[str]) -> list[Asked]:
    names = (word for word in words if _is_a_name([word]) and word.isalpha())
    return [Asked(name, words_in(name), is_listed=False) for name in names]


def _first_item(run: Run, is_listed: bool, has_listed: bool) -> int:
    """Where a list starts, in the words before its first comma: "Fields are |name, …"."""
    words = run.words
    is_an_item = is_listed and run.opener and len(words) <= _MAX_LABEL_WORDS
    goes_on = run.is_followed if run.closer == "," else run.closer == "and" and _is_a_name(words)
    questions = [at for at, word in enumerate(words) if _asks(word)]
    if questions and not is_an_item and (goes_on or run.opener):
        return questions[0]
    if is_an_item or not goes_on:
        return len(words)
    said = dropwhile(lambda at: words[at].lower() in ARTICLES + _OURS, range(len(words) - 1))
    if leads := [at for at in said if stem(words[at].lower()) in _LEADS]:
        return leads[-1] + 1
    return 0 if has_listed or _is_a_name(words) else len(words)


def _asked(run: Run, is_listed: bool) -> Asked | None:
    words = run.words
    said = [word for word in words_in(" ".join(words)) if word not in STOP_WORDS]
    is_context = run.opener in CONTEXT and not is_listed
    is_ours = said and words[0].lower() in _OURS and len(said) <= _MAX_LABEL_WORDS + 1
    if not words or (is_context and said and (said[-1] in OWNERS or is_ours)):
        return None
    if label := _bare_label(run, said, is_listed):
        return _verbatim(label[0].upper() + label[1:])
    is_listed &= words[0].lower() not in ("each", "every")  # The subject, said again.
    has_control = _ends_with_a_control(words)
    is_a_label = (is_listed or has_control) and len(said) <= _MAX_LABEL_WORDS + has_control
    # A stem does not tell "blocked contacts" from a block, or "linked accounts" from a link.
    has_participle = is_a_label and len(words) > 1 and re.search("[^e]ed$", words[0])
    telling = _STRUCTURES.union(stems(words[0]) if has_participle else ())
    said = [w for w in said if w in telling or not (w in _IDLE or w.isdecimal())]
    kept = [w for w in said if w in telling or w not in _FORMLESS] or (said if is_listed else [])
    # "Title" and "company" say nothing in a sentence, but in a list each is a field.
    if not is_a_label and not (is_context and len(kept) == 2 and kept[-1] not in FILLER):
        kept = [word for word in kept if word in _STRUCTURES or word not in FILLER]
    if not kept:
        return None
    text = _spanning(words, {*kept, *(said if is_a_label else ())})
    is_a_clause = any(word.lower() in STOP_WORDS for word in words[1:])
    is_a_screen = is_listed and len(words) > 1 and words[-1].lower() in _SCREENS
    is_listed |= has_control
    return Asked(text, tuple(kept), is_listed, is_a_clause=is_a_clause, is_a_screen=is_a_screen)


def _bare_label(run: Run, said: list[str], is_listed: bool) -> str:
    """A part whose words would say nothing elsewhere: "Not now", "who has it", "from", "5"."""
    words, text = run.words, " ".join(run.words)
    has_control = _ends_with_a_control(words)
    name = [*dropwhile(lambda word: word.lower() in ARTICLES, words[: len(words) - has_control])]
    if name and (name[0].lower() in runs.UNWANTED or (_control(words) and name[0] == "I")):
        return " ".join(name)
    is_named = words[0] in ARTICLES and len(name) == 1 and name[0].istitle()
    if is_named and _control(words) and _ends_with_a_control(name):  # "A Select button".
        return name[0]
    if not is_listed:
        return ""
    if "I" in words[1:] and _control(words[: words.index("I", 1)]):  # "Two buttons I know and…"
        return " ".join(words[words.index("I", 1) :])
    if run.closer == "/" and len(name) == 1:
        return name[0]
    is_a_question = _asks(words[0]) and _IDLE.issuperset(said) and "else" not in words
    is_an_item = run.opener in _BEFORE_AN_ITEM and run.closer in _AFTER_AN_ITEM
    is_an_item &= run.opener in runs.LINKS or run.closer in runs.LINKS
    is_idle = len(words) == 1 and (text[0].isdecimal() or _IDLE.issuperset(said))
    is_bare = is_an_item and is_idle and _NO_PARTS.isdisjoint(stems(text))
    return text if is_a_question or is_bare or _is_a_name(words) else ""


def _asks(word: str) -> bool:
    return not runs.QUESTIONS.isdisjoint(stems(word))


def _is_a_name(words: list[str]) -> bool:
    """Whatever its word, a capital names a part: "Today", "Scope 2"."""
    if not words or words[0] == "I" or stem(words[0].lower()) in _CONTROLS | _STRUCTURES:
        return False
    return words[0].istitle() and (len(words) == 1 or (len(words) == 2 and words[1].isdecimal()))


def _spanning(words: list[str], wanted: set[str]) -> str:
    """The request's own words, from the first of these stems to the last."""
    counted = [at for at, word in enumerate(words) if not wanted.isdisjoint(words_in(word))]
    start = next((at for at, word in enumerate(words) if _asks(word)), len(words))
    named = dropwhile(lambda word: word.lower() in ARTICLES, words)
    text = " ".join(words[min(start, counted[0]) : counted[-1] + 1] if counted else named)
    return text[:1].upper() + text[1:]


def _verbatim(text: str) -> Asked:
    return Asked(text.strip(), words_in(text), is_listed=True, is_quoted=True)


def _control(words: list[str]) -> str | None:
    return _OPERATED.get(stem(words[-1].lower())) if words else None


def _ends_with_a_control(words: list[str]) -> bool:
    return bool(words) and not _CONTROLS.isdisjoint(stems(words[-1]))
