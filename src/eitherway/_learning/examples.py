"""Turns logged answers into one example for each distinct text."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from eitherway._learning.logged_answers import Answer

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


class Guess(NamedTuple):
    example: Example
    score: float
    agrees: bool
    """With the example's first answer, since a repeat is no new trial."""


def text_of(arguments: object) -> str:
    """The texts in a call's logged arguments, shortest first, so that a body hides no subject."""
    texts = sorted((text[:MAX_CHARACTERS].strip() for text in _strings(arguments)), key=len)
    return "\n".join(filter(None, texts))[:MAX_CHARACTERS]


def without_outages(answers: Iterable[Answer]) -> Iterator[Answer]:
    """A lone timeout may be a slow disagreement, and counts as one. A run of them says nothing."""
    for is_timeout, run in groupby(answers, key=lambda answer: answer.result == "timeout"):
        if not is_timeout:
            yield from run
        elif len(first := [*islice(run, _MIN_TIMEOUTS_IN_AN_OUTAGE)]) < _MIN_TIMEOUTS_IN_AN_OUTAGE:
            yield from first


def collect(
    newest_first: Iterable[Answer], example_of: Callable[[Answer], Example | None], limit: int
) -> list[Example]:
    """The newest `limit` distinct texts. One text can thus never vouch for itself."""
    by_text: dict[str, Example] = {}
    for example in filter(None, map(example_of, without_outages(newest_first))):
        if not (key := " ".join(example.text.casefold().split())):
            continue
        if not (newer := by_text.get(key)):
            if len(by_text) >= limit:
                break
            by_text[key] = example
        elif example.is_current == newer.is_current:
            newer.answers.insert(0, *example.answers)
            by_text[key] = example._replace(answers=newer.answers)
    return sorted(by_text.values(), key=lambda example: example.id)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
