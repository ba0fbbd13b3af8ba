"""TF-IDF over character n-grams, which are hashed so that there is no vocabulary to keep."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_MAX_LENGTH = 5
# Saved classifiers depend on this hash. The multiplier is 2**64 over the golden ratio.
_MULTIPLIER, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def term_frequencies(text: str, width: int) -> Array:
    """Half of the n-grams count as negative, so that those which collide cancel on average."""
    padded = f" {' '.join(text.split())} ".encode("utf-32-le", "replace")
    characters = np.frombuffer(padded, "<u4").astype(np.uint64)
    hashes = [characters * _MULTIPLIER]
    for start in range(1, _MAX_LENGTH):
        shorter = hashes[-1][:-1]
        hashes.append((shorter ^ (shorter >> _SHIFT) ^ characters[start:]) * _MULTIPLIER)
    buckets = (np.concatenate(hashes[1:]) >> _SHIFT).astype(np.int64) % (2 * width)
    positive, negative = np.log1p(np.bincount(buckets, minlength=2 * width)).reshape(2, width)
    return np.asarray(positive - negative, np.float32)


def fit_transform(texts: Iterable[str], count: int, width: int) -> tuple[Array, Array]:
    """Return the IDF, and a TF-IDF row for each text."""
    rows = np.fromiter(
        (term_frequencies(text, width) for text in texts), (np.float32, width), count
    )
    idf = (1 + np.log((1 + count) / (1 + np.count_nonzero(rows, axis=0)))).astype(np.float32)
    return idf, weigh(rows, idf)


def weigh(frequencies: Array, idf: Array) -> Array:
    """Turn frequencies into TF-IDF of unit length, in place."""
    frequencies *= idf
    return unit(frequencies)


def unit(vectors: Array) -> Array:
    """Scale to unit length, in place."""
    vectors /= np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-9)[..., None]
    return vectors
