"""Finds the calls that nobody complained of, to bound what complaints teach.

People override only wrong answers. From those alone, every call with that answer would seem wrong.
So calls with the answer that are unlike the corrected ones count as confirmed. This is the spy
method of learning from positive and unlabelled examples.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.training_data import Example

_MIN_CONFIRMING = 0.3  # Labels that agree with the model less often than this are complaints too.
_NEAREST, _SPY_QUANTILE = 10, 0.25
_MIN_UNLIKE = 0.45  # Under this share, all the calls with the answer are like the corrected ones.
_MIN_CONFIRMED, _MAX_CONFIRMED = 24, 200


def tacitly_confirmed(
    examples: Sequence[Example],
    given: Array,
    labelled: Array,
    is_wrong: Array,
    likeness: Callable[[Array, Array], Array],
) -> list[int]:
    """Return the rows of unlabelled examples whose answers can be taken as right.

    Args:
        given: The places of the model's answer to each example.
        is_wrong: For each of the `labelled` rows, whether its label differs from that answer.
    """
    occasions = np.array([label.occasion for row in labelled if (label := examples[row].label)])
    is_unknown, is_complaint = occasions == "unknown", occasions == "complaint"
    if (is_unknown & ~is_wrong).sum() < _MIN_CONFIRMING * is_unknown.sum():
        is_complaint |= is_unknown
    by_answer = defaultdict[bytes, list[int]](list)
    for row in labelled[is_complaint & is_wrong] if len(labelled) else ():
        by_answer[given[row].tobytes()].append(row)
    is_open = np.array([bool(example.answer and not example.label) for example in examples])
    found: list[int] = []
    for rows in (np.array(rows) for rows in by_answer.values() if len(rows) > 1):
        others = np.flatnonzero(is_open & (given == given[rows[0]]).all(axis=1))
        count = min(_NEAREST, len(rows) - 1)
        spies = np.sort(likeness(rows, rows), axis=1)[:, -count - 1 : -1].mean(axis=1)
        scores = np.sort(likeness(others, rows), axis=1)[:, -count:].mean(axis=1)
        unlike = others[np.argsort(scores)][: (scores < np.quantile(spies, _SPY_QUANTILE)).sum()]
        if len(unlike) > _MIN_UNLIKE * len(others):
            safest = unlike[: 1 + 3 * len(unlike) // 4]
            wanted = np.clip(3 * len(rows), _MIN_CONFIRMED, _MAX_CONFIRMED)
            found += [*safest[:: max(1, len(safest) // wanted)]]
    return found
