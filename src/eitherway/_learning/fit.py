"""Fits the classifier, and scores each example as if it had been held out."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eitherway._base.problem import Problem
from eitherway._learning import ngrams, ridge
from eitherway._learning.classifier import Classifier, best_choices, rbf_kernel
from eitherway._learning.encoder import Encoder
from eitherway._learning.ngrams import Array
from eitherway._learning.ridge import Track
from eitherway._learning.training_data import MAX_CHOICES, Example

# With an encoder and without one: the n-grams' share of the kernel, and their hash buckets.
_NGRAMS = {True: (0.15, 2048), False: (1.0, 4096)}
# An outdated example counts for a tenth, so that a few fresh ones overrule it.
_PENALTY, _OUTDATED_PENALTY = 0.2, 2.0


class Guess(NamedTuple):
    example: Example
    score: float
    agrees: bool
    """With the example's first answer, since a repeat is no new trial."""


class Fit(NamedTuple):
    classifier: Classifier
    held_out: list[Guess]
    """For each example that is evidence, the guess of a classifier fitted to all the others."""
    prequential: list[Guess]
    """The same, of a classifier fitted to the examples before it."""


def fit(
    examples: Sequence[Example],
    declared: Sequence[str],
    encoder: Encoder | None,
    track: Track,
    previous: Classifier | None = None,
) -> Fit:
    """Raises `Problem` if no answer recurs.

    Args:
        examples: Oldest first.
        declared: The choices that the decision's type lists, as JSON. Empty for a `str`.
        previous: An earlier fit with this encoder, whose vectors are reused.
    """
    choices = list(declared) or _recurring_answers(examples)
    examples = [*map(_example_from_name, choices), *examples]
    texts = [example.text for example in examples]
    digests = np.array([*map(_digest, texts)], np.uint64)
    share, width = _NGRAMS[encoder is not None]
    counted = track(texts, total=len(texts), description="Reading")
    idf, tfidf = ngrams.fit_transform(counted, len(texts), width)
    vectors = _vectors(texts, digests, encoder, previous, track)

    def kernel(start: int, end: int) -> Array:
        rows = share * (tfidf[start:end] @ tfidf[:end].T)
        if encoder:
            rows += (1 - share) * rbf_kernel(vectors[start:end] @ vectors[:end].T)
        return np.asarray(rows)

    penalties = np.array([_PENALTY if e.is_current else _OUTDATED_PENALTY for e in examples], "f4")
    weights, *predictions = ridge.solve(kernel, _targets(examples, choices), penalties, track)
    vector_weights, ngram_weights = (
        (1 - share) * weights[: len(vectors)],
        share * (tfidf.T @ weights),
    )
    classifier = Classifier(choices, encoder, digests, vectors, vector_weights, idf, ngram_weights)
    return Fit(classifier, *(_guesses(examples, choices, totals) for totals in predictions))


def _guesses(examples: Sequence[Example], choices: Sequence[str], totals: Array) -> list[Guess]:
    return [
        Guess(example, float(score), choices[index] == example.answers[0])
        for example, index, score in zip(examples, *best_choices(totals), strict=True)
        if example.chance
    ]


def _recurring_answers(examples: Sequence[Example]) -> list[str]:
    counts = Counter(filter(None, (example.answers[0] for example in examples)))
    if not (found := [answer for answer, n in counts.most_common(MAX_CHOICES) if n > 1]):
        raise Problem(
            f"No two of {len(examples):,} texts have the same answer. Learning is for a choice "
            "among a few values: annotate the rule with a Literal or an enum."
        )
    return sorted(found)


def _example_from_name(choice: str) -> Example:
    """A choice such as `card_arrival` says what it is for before any call has had it."""
    return Example("", str(json.loads(choice)).replace("_", " "), [choice], 0.0, is_current=True)


def _targets(examples: Sequence[Example], choices: Sequence[str]) -> Array:
    """A text whose repeats had different answers is split among them, which lowers its score."""
    columns: dict[str | None, int] = {choice: index for index, choice in enumerate(choices)}
    targets = np.zeros((len(examples), len(choices) + 1), np.float32)
    for row, example in zip(targets, examples, strict=True):
        for answer in example.answers:
            row[columns.get(answer, -1)] += 1 / len(example.answers)
    return targets


def _vectors(
    texts: Sequence[str],
    digests: Array,
    encoder: Encoder | None,
    previous: Classifier | None,
    track: Track,
) -> Array:
    if not encoder:
        return np.zeros((0, 0), np.float32)
    known = dict(zip(previous.digests, previous.vectors, strict=True)) if previous else {}
    new = [index for index, digest in enumerate(digests) if digest not in known]
    encoded = encoder.encode_many([texts[index] for index in new])
    for position, vector in track(encoded, total=len(new), description="Encoding"):
        known[digests[new[position]]] = vector.astype(np.float16)  # As it will be saved.
    return np.array([known[digest] for digest in digests], np.float32)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])
