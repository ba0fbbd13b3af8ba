"""Runs the learner over past calls, as if they came live to an empty store."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any, NamedTuple

from eitherway._base.jsonable import encode
from eitherway._base.problem import Problem
from eitherway._learning import training_data
from eitherway._learning.classifier import Prediction
from eitherway._learning.features import Features, passages
from eitherway._learning.fields import Field, Limits
from eitherway._learning.fit import Fit, fit
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.logged_answers import Answer
from eitherway._learning.refit import MAX_EXAMPLES, MIN_NEW_ANSWERS
from eitherway._learning.ridge import Track, untracked
from eitherway._statistics.standing import USUAL_AUDIT
from eitherway._store.learners import AnswerState

_GROWTH = 0.2  # Between two fits. It is twice a live learner's, which halves the time.
_MAX_PASSAGES = 30_000  # Each takes milliseconds to encode.
_ALL = training_data.Selection(lambda _: True)


class Call(NamedTuple):
    arguments: dict[str, Any]
    answer: str
    """The model's, as its codec's key."""


class Step(NamedTuple):
    """What became of one call."""

    guess: Prediction | None
    is_read: bool

    @property
    def learned(self) -> str | None:
        return self.guess.answer if self.guess and self.guess.is_sure else None


class Simulation(NamedTuple):
    steps: list[Step]
    """For the first calls. Where texts are long, not all the calls are run."""
    answers: list[AnswerState]
    """As the last fit left them."""


def simulate(
    calls: Sequence[Call],
    fields: Sequence[Field],
    limits: Limits,
    encoder: Encoder | None,
    track: Track,
) -> Simulation:
    read = _read(calls, encoder, track)
    steps, logged, audited = list[Step](), list[Answer](), Random(0).random
    latest: Fit | None = None
    fit_at = MIN_NEW_ANSWERS
    stream = track(zip(calls, read, strict=False), total=len(read), description="Learning")
    for number, (call, features) in enumerate(stream):
        is_read = not (features.unread or features.is_empty)
        guess = latest.classifier.predict(features, encoder) if latest and is_read else None
        steps.append(step := Step(guess, is_read))
        if is_read and (not step.learned or audited() < USUAL_AUDIT):
            logged.append(_as_logged(number, call, USUAL_AUDIT if step.learned else 1.0))
        if len(logged) >= fit_at:
            examples = training_data.build(reversed(logged), _ALL, MAX_EXAMPLES)
            fit_at += max(MIN_NEW_ANSWERS, int(_GROWTH * len(examples)))
            try:
                previous = latest.classifier if latest else None
                latest = fit(examples, fields, limits, encoder, untracked, previous)
            except Problem:  # No answer has recurred yet.
                latest = None
    return Simulation(steps, latest.answers if latest else [])


def _read(calls: Sequence[Call], encoder: Encoder | None, track: Track) -> list[Features]:
    """Read as many calls as there is time for. Their prose is encoded now, on every core."""
    read, texts = [], dict[str, None]()
    for call in calls:
        read.append(features := Features.of(call.arguments))
        if features.has_prose:
            texts.update({p: None for text in features.texts.values() for p in passages(text)})
        if len(texts) > _MAX_PASSAGES:
            break
    if encoder and texts:
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            for _ in track(
                pool.map(encoder.encode, texts), total=len(texts), description="Reading"
            ):
                pass
        finally:
            pool.shutdown(cancel_futures=True)  # Or Ctrl-C would wait for them all.
    return read


def _as_logged(number: int, call: Call, chance: float) -> Answer:
    arguments = encode(call.arguments).decode()
    return Answer.unlogged(f"{number:016x}", call.answer, arguments)._replace(chance=chance)
