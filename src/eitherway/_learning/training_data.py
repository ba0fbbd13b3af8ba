"""Turns logged answers into examples, one for each distinct text, for every kind of fit."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from eitherway._base.jsonable import strings_in
from eitherway._learning.logged_answers import Answer
from eitherway._store.record import from_text, time_of

RULE_PREFIX = "learned-"
"""Starts the names of a learned file's rulings."""
MAX_CHOICES = 500
MAX_CHARACTERS = 2000

_MIN_TIMEOUTS_IN_AN_OUTAGE = 5


class Example(NamedTuple):
    id: str
    """Of its oldest record."""
    text: str
    answers: list[str | None]
    """As JSON, for each repeat, oldest first. None where the model gave no answer."""
    chance: float
    """That a call like this was logged with an answer. 0 if it only teaches, and proves nothing."""
    is_current: bool
    """False if it answers an earlier prompt, is another model's, or is from before a drift."""


class Selection(NamedTuple):
    """Which logged answers are examples, and which of those are also evidence."""

    is_in_scope: Callable[[Answer], bool]
    """Whether an answer is the right model's, to the right prompt."""
    current_since: float = 0.0
    """Earlier answers are outdated, whatever their scope."""
    settled_at: float = math.inf
    """Later answers are no evidence yet: slow disagreements may not be logged."""
    replaces_the_rule: bool = False
    """Whether the classifier is to get every call, and not just those the rule is unsure of."""
    argument: str | None = None
    """The one argument to read, if not all."""


def build(newest_first: Iterable[Answer], selection: Selection, limit: int) -> list[Example]:
    """Return the newest `limit` distinct texts, oldest first. So no text can vouch for itself."""
    by_text: dict[str, Example] = {}
    for answer in without_outages(newest_first):
        example = _example(answer, selection)
        if not (example and (key := " ".join(example.text.casefold().split()))):
            continue
        if not (newer := by_text.get(key)):
            if len(by_text) >= limit:
                break
            by_text[key] = example
        elif example.is_current == newer.is_current:
            newer.answers.insert(0, answer.value)
            by_text[key] = example._replace(answers=newer.answers)
    return sorted(by_text.values(), key=lambda example: example.id)


def text_of(arguments: object) -> str:
    """Join the texts in a call's arguments, shortest first, so that a body hides no subject."""
    texts = sorted((text[:MAX_CHARACTERS].strip() for text in strings_in(arguments)), key=len)
    return "\n".join(filter(None, texts))[:MAX_CHARACTERS]


def without_outages(answers: Iterable[Answer]) -> Iterator[Answer]:
    """Drop runs of timeouts. A lone one may be a slow disagreement, and counts as one."""
    for is_timeout, run in groupby(answers, key=lambda answer: answer.result == "timeout"):
        if not is_timeout:
            yield from run
        elif len(first := [*islice(run, _MIN_TIMEOUTS_IN_AN_OUTAGE)]) < _MIN_TIMEOUTS_IN_AN_OUTAGE:
            yield from first


def reaches_a_classifier(answer: Answer) -> bool:
    """Whether the user's own rules, which take the easy texts, left this call unanswered."""
    is_open = answer.trust == "unsure" and answer.reason != "earned"
    return is_open or answer.rule.startswith(RULE_PREFIX)


def _example(answer: Answer, selection: Selection) -> Example | None:
    called_at, arguments = time_of(answer.id), from_text(answer.input)
    is_current = called_at >= selection.current_since
    if answer.result == "ruled_out" or (is_current and not selection.is_in_scope(answer)):
        return None
    if selection.argument:
        arguments = arguments.get(selection.argument) if isinstance(arguments, dict) else None
    is_fair = selection.replaces_the_rule or reaches_a_classifier(answer)
    chance = answer.chance if is_fair and is_current and called_at < selection.settled_at else 0.0
    return Example(answer.id, text_of(arguments), [answer.value], chance, is_current)
