"""The answers that a classifier can give, laid out as one row with a place for each choice.

Each field has its choices, and then one place for any other reply, or none.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from eitherway._base.answer_codec import canonical_json
from eitherway._base.problem import Problem
from eitherway._learning import calibration
from eitherway._learning.fields import MAX_CHOICES, Field, Limits, split
from eitherway._learning.likeness.ngrams import Array


@dataclass(frozen=True)
class Answers:
    fields: Sequence[Field]
    wholes: Sequence[str]
    """The answers that were seen, as JSON. Only they are guessed, so every guess is a valid one."""

    @classmethod
    def of(
        cls,
        fields: Sequence[Field],
        limits: Limits,
        seen: Sequence[str | None],
        labels: Sequence[str],
    ) -> "Answers":
        """Raises `Problem` if there is no answer to give."""
        counts = Counter(filter(None, [*seen, *labels]))
        if not fields[0].choices:
            recurring = {answer for answer, n in counts.most_common(MAX_CHOICES) if n > 1}
            spelt = {fields[0].name_of(answer): answer for answer in counts}
            named = {spelt.get(name) or canonical_json(name) for name, _ in limits.named}
            fields = [Field((), sorted(recurring | named))]
        wholes: dict[tuple[str | None, ...], str] = {}
        for answer, _ in counts.most_common():
            parts = split(fields, answer)
            if all(part in field.choices for part, field in zip(parts, fields, strict=True)):
                wholes.setdefault(parts, answer)
        if not (seen or labels):
            raise Problem("None of its calls can be read. `eitherway stats` counts them by cause.")
        if not wholes:
            raise Problem(
                f"No two of {len(seen):,} calls have the same answer. Learning is for a choice "
                "among a few values: annotate the rule with a Literal or an enum."
            )
        return cls(fields, [*wholes.values()][:MAX_CHOICES])

    @cached_property
    def starts(self) -> Array:
        """Where each field starts, and where the last one ends."""
        return np.cumsum([0, *(len(field.choices) + 1 for field in self.fields)])

    @cached_property
    def chosen(self) -> Array:
        """For each of `wholes`, the place that it has in each field."""
        return np.array([*map(self.places, self.wholes)])

    def each(self) -> Iterator[tuple[Field, slice]]:
        for field, (start, end) in zip(self.fields, pairwise(self.starts), strict=True):
            yield field, slice(int(start), int(end))

    def places(self, answer: str | None) -> list[int]:
        if answer not in self._places:
            self._places[answer] = [
                span.start + field.choices.index(part) if part in field.choices else span.stop - 1
                for (field, span), part in zip(self.each(), split(self.fields, answer), strict=True)
            ]
        return self._places[answer]

    def has(self, answer: str | None) -> bool:
        """Whether each field has the answer's choice."""
        return not (np.array(self.places(answer)) == self.starts[1:] - 1).any()

    def totals(self, scores: Array) -> Array:
        """For each row, the summed score of each of `wholes`."""
        return np.asarray(sum(scores[:, places] for places in self.chosen.T))

    def probabilities(self, signals: Array, weights: Array) -> Array:
        spans = zip(self.each(), weights, strict=True)
        return np.hstack([calibration.probabilities(signals[..., s], w) for (_, s), w in spans])

    def likeliest(self, chances: Array) -> tuple[Array, Array]:
        """For each row, the index of the likeliest of `wholes`, and its probability."""
        joint = np.ones((len(chances), len(self.wholes)), np.float32)
        for places in self.chosen.T:
            joint *= chances[:, places]
        return joint.argmax(axis=1), joint.max(axis=1)

    @cached_property
    def _places(self) -> dict[str | None, list[int]]:
        return {}
