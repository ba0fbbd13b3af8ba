"""Turns logged answers into examples, for every kind of fit."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from eitherway._learning.features import Features, passages
from eitherway._learning.logged_answers import IMPORTED, Answer, Occasion
from eitherway._store.record import from_text, time_of

RULE_PREFIX = "learned-"
"""Starts the names of a learned file's rulings."""

_MIN_TIMEOUTS_IN_AN_OUTAGE = 5
_MAX_PASSAGES = 16_000
_RARE_EXAMPLES, _RARE_ROOM = 40, 0.1
_UNREAD = ("file", "opaque", "too_long", "no_partition")


class Label(NamedTuple):
    """A person's answer, whether label, override or verdict."""

    id: str
    """Of its record."""
    answer: str
    occasion: Occasion = "unknown"


class Example(NamedTuple):
    id: str
    """Of its oldest record."""
    features: Features
    answers: list[str | None]
    """As JSON, for each repeat, oldest first. None where the model gave no answer."""
    chance: float
    """That a call like this was logged with an answer. 0 if it only teaches, and proves nothing."""
    is_current: bool
    """False if it answers an earlier prompt, is another model's, or is from before a drift."""
    partition: str | None = None
    label: Label | None = None
    is_imported: bool = False

    @property
    def answer(self) -> str | None:
        return self.answers[0] if self.answers else None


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
    """For a learned file, the one argument that it reads."""


def build(newest_first: Iterable[Answer], selection: Selection, limit: int) -> list[Example]:
    """Return up to `limit` examples, oldest first: the newest, and older ones of rare answers.

    Calls with the same prose are one example, so that no text can vouch for itself. Categories and
    numbers recur by their nature, so each such call counts.
    """
    found: dict[int | str, Example] = {}
    counts, known_passages = Counter[str | None](), set[int]()
    for answer in without_outages(newest_first):
        fullness = max(len(found) / limit, len(known_passages) / _MAX_PASSAGES)
        if fullness >= 1:
            break
        is_old = fullness >= 1 - _RARE_ROOM
        if is_old and (counts[answer.value] >= _RARE_EXAMPLES or answer.value is None):
            continue
        if not (example := _example(answer, selection)):
            continue
        features = example.features
        if not (newer := found.get(key := features.digest if features.has_prose else answer.id)):
            found[key] = example._replace(chance=0.0) if is_old else example
            counts[answer.value] += example.is_current or example.is_imported or is_old
            known_passages.update(hash(p) for t in features.texts.values() for p in passages(t))
        elif example.is_current == newer.is_current and not is_old:
            newer.answers.insert(0, answer.value)
            found[key] = example._replace(answers=newer.answers)
    return sorted(found.values(), key=lambda example: example.id)


def of_calls(calls: Iterable[Answer]) -> list[Example]:
    """Turn calls of any kind into examples, with no answer where nobody was asked for one."""
    read = ((call, Features.of(from_text(call.input), call.own_ruling)) for call in calls)
    return [
        Example(
            call.id,
            features,
            [call.value] * bool(call.value or call.result),
            0.0,
            True,
            call.partition_key,
        )
        for call, features in read
        if _is_readable(call, features)
    ]


def with_labels(examples: Sequence[Example], labelled: Sequence[Answer]) -> list[Example]:
    """Add people's answers, latest last. However old their calls are, they become examples."""
    found = {example.id: example for example in examples}
    by_digest = {(e.partition, e.features.digest): e.id for e in examples}
    for answer in labelled:
        features = Features.of(from_text(answer.input), answer.own_ruling)
        if answer.value and _is_readable(answer, features):
            key = by_digest.setdefault((answer.partition_key, features.digest), answer.id)
            # The model may have changed since, if this call is not among the examples.
            unseen = Example(
                key,
                features,
                [answer.of_model] * bool(answer.of_model),
                0.0,
                False,
                answer.partition_key,
            )
            found[key] = found.get(key, unseen)._replace(
                label=Label(answer.id, answer.value, answer.occasion)
            )
    return sorted(found.values(), key=lambda example: example.id)


def without_outages(answers: Iterable[Answer]) -> Iterator[Answer]:
    """Drop runs of timeouts. A lone one may be a slow disagreement, and counts as one."""
    for is_timeout, run in groupby(answers, key=lambda answer: answer.result == "timeout"):
        if not is_timeout:
            yield from run
        elif len(first := [*islice(run, _MIN_TIMEOUTS_IN_AN_OUTAGE)]) < _MIN_TIMEOUTS_IN_AN_OUTAGE:
            yield from first


def reaches_a_classifier(answer: Answer) -> bool:
    """Whether the user's own rules, which take the easy calls, left this one unanswered."""
    is_open = answer.trust == "unsure" and answer.reason != "earned"
    return is_open or answer.rule.startswith(RULE_PREFIX)


def _example(answer: Answer, selection: Selection) -> Example | None:
    called_at = time_of(answer.id)
    is_imported = answer.source == IMPORTED
    is_current = called_at >= selection.current_since and not is_imported
    if answer.result == "ruled_out" or (is_current and not selection.is_in_scope(answer)):
        return None
    arguments = from_text(answer.input)
    if selection.argument:
        text = arguments.get(selection.argument) if isinstance(arguments, dict) else None
        features = Features.of_text(text if isinstance(text, str) else "")
    else:
        features = Features.of(arguments, answer.own_ruling)
    if not _is_readable(answer, features):
        return None
    is_fair = selection.replaces_the_rule or reaches_a_classifier(answer)
    chance = answer.chance if is_fair and is_current and called_at < selection.settled_at else 0.0
    partition = answer.partition_key
    return Example(
        answer.id, features, [answer.value], chance, is_current, partition, None, is_imported
    )


def _is_readable(answer: Answer, features: Features) -> bool:
    return not (features.unread or answer.unguessed in _UNREAD or features.is_empty)
