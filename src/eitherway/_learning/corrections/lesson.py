"""Works out what people's labels teach: how far to trust the model, and which answers to change."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from eitherway._learning.answers import Answers
from eitherway._learning.corrections.complaints import tacitly_confirmed
from eitherway._learning.corrections.corrector import (
    MAX_SWAY,
    TRUSTS,
    Corrector,
    Verdicts,
    one_hot,
    prior,
)
from eitherway._learning.likeness.columns import Rows
from eitherway._learning.likeness.kernel import Column, Kernel, cautious, tune
from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.ridge import Track
from eitherway._learning.training_data import Example

_BATCH = 256
_MIN_TO_TUNE = 10  # Labels that agree with the model, and as many that differ.
_MIN_FRESH = 50
_SAFE_LEAD = 0.5


class Lesson:
    def __init__(
        self,
        examples: Sequence[Example],
        answers: Answers,
        columns: Sequence[Column],
        scores: Array,
        track: Track,
    ) -> None:
        """`scores` are held out, from a regression on the model's answers alone."""
        self._answers, self._columns, self._scores, self._track = answers, columns, scores, track
        self._is_answered = np.array([answers.has(example.answer) for example in examples])
        # Where the model gave no answer, the regression says what it would have been.
        totals = answers.totals(scores)
        answered = np.array([answers.places(example.answer) for example in examples])
        guessed = answers.chosen[totals.argmax(axis=1)]
        self.given = np.where(self._is_answered[:, None], answered, guessed)
        self.rows, self._ids, self._right = self._labels(examples)
        # A label says nothing of the model where that guess is doubtful.
        self._judges = (self._is_answered | (leads(totals) > _SAFE_LEAD))[self.rows]
        # After a change of model, fresh labels say how far to trust it, once there are enough.
        is_fresh = np.array([example.is_current or not example.answers for example in examples])
        fresh = self._judges & is_fresh[self.rows] & np.array([*map(bool, self._ids)], bool)
        self._trust_judges = fresh if fresh.sum() >= _MIN_FRESH else self._judges
        self.corrector, self.helps = self._choose()

    def likeness(self, rows: Rows, others: Rows) -> Array:
        return self._likeness(self._kernel, rows, others)

    def held_out(self) -> Array:
        """The answer to each labelled call, as corrected by all the other labels."""
        given = self.given[self.rows]
        return self._applied(self._held_out(self.corrector), given) if self.helps else given

    def totals(self) -> Array:
        """Each whole answer's score for each example, whether or not that overrules the model."""
        if not len(self.rows):
            return self._answers.totals(prior(TRUSTS[-1], self.given, self._scores))
        return self._judge(self._corrector(TRUSTS[-1], self._scores), self._scores).totals

    def relabelled(self, targets: Array, weights: Array) -> tuple[Array, Array]:
        """The examples as people would have answered them, for a learner that needs no model."""
        targets, weights = targets.copy(), weights.copy()
        # Until labels are seen to help, one that the model contradicts may be a slip.
        is_used = ~self._is_answered[self.rows] | self.helps
        if self.helps:
            best = self._judge(self.corrector, self._scores).best
            targets[best >= 0] = one_hot(self._answers.chosen[best[best >= 0]], targets)
        targets[self.rows[is_used]] = one_hot(self._right[is_used], targets)
        weights[self.rows[is_used]] = 1
        return targets, weights

    def corrections(self, scores: Array, answered: Array) -> tuple[Corrector, Array]:
        """Return the corrector over the relabelled scores, and what it makes of each answer."""
        trust = self.corrector.trust
        corrector = replace(self._corrector(trust, scores), blend=(1 - trust) / (1 - TRUSTS[-1]))
        best = np.where(self._is_answered, self._judge(corrector, scores).best, -1)
        return corrector, self._applied(best, answered)

    def _labels(self, examples: Sequence[Example]) -> tuple[Array, list[str], Array]:
        """The labelled rows, their records and their right places. A tacit one has no record."""
        answers, kernel = self._answers, cautious(self._columns)
        labels = {
            row: label
            for row, example in enumerate(examples)
            if (label := example.label) and answers.has(label.answer)
        }
        rows, right = (
            np.array([*labels], int),
            [answers.places(one.answer) for one in labels.values()],
        )
        places = np.array(right, int).reshape(len(rows), len(answers.fields))
        is_wrong = (places != self.given[rows]).any(axis=1)
        tacit = tacitly_confirmed(
            examples, self.given, rows, is_wrong, partial(self._likeness, kernel)
        )
        ids = [*(label.id for label in labels.values()), *[""] * len(tacit)]
        return np.array([*rows, *tacit], int), ids, np.vstack([places, self.given[tacit]])

    def _likeness(self, kernel: Kernel, rows: Rows, others: Rows) -> Array:
        return kernel.of(cache(lambda index: self._columns[index].between(rows, others)))

    def _choose(self) -> tuple[Corrector, bool]:
        """Trust the model less only if, on held-out labels, that gains more than chance would."""
        chosen, given = self._corrector(TRUSTS[0], self._scores), self.given[self.rows]
        if not self._is_wrong(given)[self._judges].any():
            return chosen, False
        served = self._applied(self._held_out(chosen), given)
        for trust in TRUSTS[1:]:
            other = self._corrector(trust, self._scores)
            found = self._applied(self._held_out(other), given)
            if self._gain(found, served, self._trust_judges) > 0:
                chosen, served = other, found
        # Two labels that bear each other out are evidence, though neither could overrule alone.
        unbounded = self._applied(self._held_out(chosen, math.inf), given)
        return chosen, max(self._gain(one, given, self._judges) for one in (served, unbounded)) > 0

    def _gain(self, new: Array, old: Array, judges: Array) -> float:
        """Labels won less labels lost, less one standard deviation."""
        change = (self._is_wrong(old).astype(int) - self._is_wrong(new))[judges]
        return float(change.sum() - math.sqrt(np.count_nonzero(change)))

    def _is_wrong(self, places: Array) -> Array:
        return np.asarray((places != self._right).any(axis=1))

    def _applied(self, best: Array, given: Array) -> Array:
        return np.where(best[:, None] >= 0, self._answers.chosen[best], given)

    def _corrector(self, trust: float, scores: Array) -> Corrector:
        given = self.given[self.rows]
        residuals = one_hot(self._right, scores) - prior(trust, given, scores[self.rows])
        return Corrector(self.rows, self._ids, self._kernel, trust, given, residuals, 0.0)

    def _held_out(self, corrector: Corrector, sway: float = MAX_SWAY) -> Array:
        return self._judge(corrector, self._scores, holds_out=True, sway=sway).best

    def _judge(
        self,
        corrector: Corrector,
        scores: Array,
        *,
        holds_out: bool = False,
        sway: float = MAX_SWAY,
    ) -> Verdicts:
        """Judge every example, or else each labelled one without its own label."""
        every, found = self.rows if holds_out else np.arange(len(scores)), []
        starts = range(0, len(every), _BATCH)
        for start in self._track(starts, total=len(starts), description="Correcting"):
            rows, batch = every[start : start + _BATCH], slice(start, start + _BATCH)
            near = corrector.influence(
                self._among_labels[batch] if holds_out else self.likeness(rows, self.rows),
                self.given[rows],
                lambda labels: self._among_labels[labels[..., None], labels[:, None]],
                np.arange(len(every))[batch] if holds_out else None,
            )
            found.append(corrector.judge(self._answers, near, self.given[rows], scores[rows], sway))
        return Verdicts(*map(np.concatenate, zip(*found, strict=True)))

    @cached_property
    def _among_labels(self) -> Array:
        batches = np.array_split(self.rows, 1 + len(self.rows) // _BATCH)
        return np.vstack([self.likeness(rows, self.rows) for rows in batches])

    @cached_property
    def _kernel(self) -> Kernel:
        """People may go by an argument that the model ignores, so the labels have their own."""
        is_wrong = self._is_wrong(self.given[self.rows])
        if min(is_wrong.sum(), (~is_wrong).sum()) < _MIN_TO_TUNE or len(self._columns) == 1:
            return cautious(self._columns)
        right, given = (one_hot(one, self._scores) for one in (self._right, self.given[self.rows]))
        return tune(self._columns, right - given, self._track, self.rows)


def leads(totals: Array) -> Array:
    """How far each row's best is ahead of its second."""
    ranked = np.sort(np.pad(totals, ((0, 0), (1, 0))), axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])
