"""A learned file of any format, as a guesser from one text."""

from functools import partial
from pathlib import Path

from eitherway._learning.classifier import Classifier, Prediction
from eitherway._learning.features import Features
from eitherway._learning.formats import saved
from eitherway._learning.likeness import encoder

_OLDER_MAX_CHARACTERS = 2000


class LearnedFile:
    def __init__(self, file: Path) -> None:
        """Raises `Problem`."""
        encoder_named = partial(encoder.load, beside=file.parent, threads=1)
        found = saved.load(file, str(file), encoder_named)
        self._classifier, self._encoder, self._threshold, self.checksum = found

    @property
    def answers(self) -> list[str]:
        found = self._classifier
        return sorted(found.answers.wholes) if isinstance(found, Classifier) else found.choices

    def predict(self, text: str) -> Prediction:
        """It is never sure of a text that it has not read in full."""
        if isinstance(self._classifier, Classifier):
            found = self._classifier.predict(features := Features.of_text(text), self._encoder)
            return found._replace(is_sure=found.is_sure and not features.unread)
        index, score = self._classifier.guess(start := text[:_OLDER_MAX_CHARACTERS])
        tokens = len(self._encoder.tokens(start)) if self._encoder else 0
        is_read = start == text and tokens <= encoder.MAX_TOKENS
        is_sure = is_read and self._threshold is not None and score >= self._threshold
        return Prediction(self._classifier.choices[index], score, is_sure)
