"""Finds the phrases of a request that ask for something, from the tagger's probabilities.

I run a bakery and need a  contact form  with  name,  phone  and a  Send button
                           subject             part   part          action
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, takewhile

from eitherway.apps.compose._coverage.tagger import KINDS, Matrix, probabilities, tokens_of
from eitherway.apps.compose._coverage.vocabulary import (
    ANY_SCREEN,
    FORMLESS,
    ONLY_DRAWN,
    OPERATED,
    telling,
    words_in,
)
from eitherway.apps.compose._language.noise import QUOTE, noise_in
from eitherway.apps.compose._language.phrases import DETERMINERS, GRAMMAR
from eitherway.apps.compose._language.words import (
    ANY_SUBJECT,
    SCREEN_WORDS,
    STOP_WORDS,
    is_drawable,
    stem,
    stems,
)

# A lost part costs more than a false alarm, so a small chance of being one is enough.
_POSSIBLE, _PLAUSIBLE, _LIKELY, _SURE = 0.02, 0.1, 0.5, 0.9
# A title answers for a subject and not for a part, so a phrase that may be either is a part.
_DOUBT = [0.4 if kind == "subject" else 1 for kind in KINDS]
_QUOTE = re.compile(QUOTE)
_CONTROL_FOR = re.compile(r"\b(\w+) for (?:the |an? )?")
"""As in "a switch for alerts"."""


@dataclass(frozen=True)
class Asked:
    text: str
    span: tuple[int, int]
    """Where it starts and ends in the request."""
    kind: str
    """One of the tagger's `KINDS`."""
    words: tuple[str, ...]
    """The stems that must be seen."""
    chance: float
    """That it asks for anything at all."""
    control: str | None
    """Whether it is said to be `typed` in or `pressed`, so that no mere text stands for it."""

    @property
    def is_sure(self) -> bool:
        return self.chance >= _SURE

    @property
    def is_likely(self) -> bool:
        return self.chance >= _LIKELY

    @property
    def is_plausible(self) -> bool:
        return self.chance >= _PLAUSIBLE

    @property
    def is_part(self) -> bool:
        """Whether it is something on the screen, as opposed to the screen's subject."""
        return self.kind != "subject"

    @property
    def head(self) -> list[str]:
        """The stems up to its main noun: "street map", in "street map page for vans"."""
        words = takewhile(lambda word: word not in STOP_WORDS, words_in(self.text))
        return [word for word in words if word not in SCREEN_WORDS]

    @property
    def can_be_drawn(self) -> bool:
        is_a_text = self.kind in ("action", "value")
        return is_a_text or (is_drawable(self.head) and is_drawable(self.words))

    @property
    def is_required(self) -> bool:
        """Whether a model or a draft is told to include it. A doubtful part is only named."""
        return self.is_part and self.is_likely and self.can_be_drawn


@lru_cache(maxsize=32)  # One call checks several screens.
def asked_in(request: str) -> tuple[Asked, ...]:
    if not (tokens := tokens_of(request)):
        return ()
    typed = [token[0] for token in tokens]
    tags = probabilities(typed)[:, 1:].reshape(-1, len(KINDS), 2)
    # The tagger may take "please chart it" for a manner, but only a chart can answer it.
    tags[[stem(word.lower()) in ONLY_DRAWN for word in typed], KINDS.index("part"), 0] += _POSSIBLE
    found = []
    for span in _spans(tags, typed):
        kinds = tags[span].sum(axis=2)
        place = tokens[span.start].start(), tokens[span.stop - 1].end()
        kind, chance = KINDS[(kinds.mean(axis=0) * _DOUBT).argmax()], kinds.sum(axis=1).max()
        found.append(_asked(request, place, kind, float(chance)))
    for quote in _QUOTE.finditer(request):
        found = _with_whole_quote(found, quote)
    noise = noise_in(request)
    found = [
        one for one in found if _says_something(one) and (one.is_sure or not _is_in(one, noise))
    ]
    return tuple(_told_apart(found)) or (_whole(request),)


def subjects_in(request: str) -> list[Asked]:
    """What the screen is of. If that is only "a page", and it has no parts, the whole request."""
    phrases = asked_in(request)
    subjects = [one for one in phrases if not (one.is_part or {*stems(one.text)} <= ANY_SUBJECT)]
    return subjects if subjects or any(one.is_required for one in phrases) else [_whole(request)]


def _is_in(asked: Asked, spans: Sequence[tuple[int, int]]) -> bool:
    return any(start <= asked.span[0] and asked.span[1] <= end for start, end in spans)


def _whole(request: str) -> Asked:
    return _asked(request, (0, len(request)), "subject", _PLAUSIBLE)


def _told_apart(found: list[Asked]) -> Iterator[Asked]:
    """Makes near twins need all their words, as one box is not "my shift" and "their shift"."""
    wordings = defaultdict(set)
    for one in found:
        if one.kind == "part" and one.is_sure and not one.control:
            wordings[one.words].add(words_in(one.text))
    for one in found:
        is_a_twin = len(wordings[one.words]) > 1
        yield replace(one, words=words_in(one.text)) if is_a_twin and not one.control else one


def _spans(tags: Matrix, tokens: Sequence[str]) -> Iterator[slice]:
    """`tags` has, for each token and kind, the probability of starting a phrase and of going on."""
    starts, goes_on = tags.sum(axis=1).T
    chances, words = [*(starts + goes_on), 0], [stem(token.lower()) for token in tokens]
    is_subject = (tags.sum(axis=2) * _DOUBT).argmax(axis=1) == KINDS.index("subject")

    def is_asked(at: int) -> bool:
        if chances[at] >= _LIKELY or words[at] in ONLY_DRAWN:
            return True
        if chances[at + 1] >= _LIKELY and chances[at] < _LIKELY / 2:  # A lead-in: "a big photo".
            return bool(chances[at] >= _POSSIBLE) and words[at] not in ANY_SCREEN
        return bool(chances[at] >= _PLAUSIBLE or tags[at, 1:].sum() >= _POSSIBLE)

    def may_be_an_end(at: int) -> bool:
        is_firm = chances[at] >= _LIKELY or words[at] not in STOP_WORDS
        return is_firm and any(map(str.isalnum, tokens[at]))

    def is_a_start(at: int) -> bool:
        # As in "a form for their room, their name and the time".
        turns_to_a_part = is_subject[at - 1] and not is_subject[at] and chances[at] >= _LIKELY
        return bool(starts[at] > goes_on[at] or turns_to_a_part or not is_asked(at - 1))

    cuts = filter(is_a_start, range(1, len(tokens)))
    for start, end in pairwise([0, *cuts, len(tokens)]):
        if ends := [*filter(may_be_an_end, takewhile(is_asked, range(start, end)))]:
            yield slice(ends[0], ends[-1] + 1)


def _with_whole_quote(found: list[Asked], quote: re.Match[str]) -> list[Asked]:
    """A quoted label is one phrase, whatever is in it. A quoted request is not."""
    span = quote.start() + 1, quote.end() - 1
    inside = [one for one in found if _is_in(one, [span])]
    if not inside or any(one.is_likely and not one.is_part for one in inside):
        return found
    surest, at = max(inside, key=lambda one: one.chance), found.index(inside[0])
    whole = _asked(quote.string, span, surest.kind if surest.is_part else "value", surest.chance)
    return [*found[:at], whole, *found[at + len(inside) :]]


def _asked(request: str, span: tuple[int, int], kind: str, chance: float) -> Asked:
    lead = _CONTROL_FOR.match(request, *span)
    if lead and stem(lead[1].lower()) in OPERATED and request[lead.end() : span[1]].strip():
        span = lead.end(), span[1]
    text = " ".join(request[slice(*span)].split())
    if kind == "value" and text.partition(" ")[2] in GRAMMAR["groups"]:  # "Rules tabs".
        text = text.partition(" ")[0]
    said = words_in(text)
    control = OPERATED.get(said[-1]) if len(said) > 1 else None
    named = said[:-1] if control and said[-1] not in ONLY_DRAWN else said
    before = (one for one in _CONTROL_FOR.finditer(request, 0, span[0]) if one.end() == span[0])
    control = control or next((OPERATED.get(stem(one[1].lower())) for one in before), None)
    if kind == "action":
        control = control or "typed"  # "Filter by date" may be a box as well as a button.
    if kind == "subject":
        words = tuple(word for word in said if word not in ANY_SCREEN)
    elif kind == "value":
        words = named
    else:  # "Title" and "from" say little beside another word, but alone each is a field.
        words = telling(named, may_negate=kind == "action") or named
    return Asked(text[0].upper() + text[1:], span, kind, words, chance, control)


def _says_something(asked: Asked) -> bool:
    """The less likely a phrase is, the more its words must say."""
    if asked.is_likely:
        return asked.kind != "part" or asked.text.lower() not in DETERMINERS
    if asked.is_plausible:
        return asked.kind == "action" or not FORMLESS.issuperset(asked.words or asked.head)
    return any(word.isalpha() and word not in ANY_SCREEN for word in asked.words)
