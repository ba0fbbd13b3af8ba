"""TF-IDF over words and characters.

It is not scikit-learn's, so that a saved file reads the same under every version of that, and an
app that only guesses does not import it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eitherway._base.jsonable import sanitize

Vector = NDArray[Any]

_LONGEST_TEXT = 2000
_CHARACTERS = (2, 3, 4, 5)
# Rarer ones teach little, and could be somebody's name or number.
_FEWEST_TEXTS = 2


class Grams:
    def __init__(self, grams: Sequence[str], rarity: Vector) -> None:
        self.places = {gram: place for place, gram in enumerate(grams)}
        self.rarity = rarity

    @classmethod
    def commonest_in(cls, texts: Sequence[str], most: int) -> Self:
        found = Counter(gram for text in texts for kind in _grams(text) for gram in kind)
        kept = [(gram, n) for gram, n in found.most_common(most) if n >= _FEWEST_TEXTS]
        rarity = [1 + math.log((1 + len(texts)) / (1 + n)) for _, n in kept]
        return cls([gram for gram, _ in kept], np.array(rarity, dtype=np.float32))

    def of(self, text: str) -> tuple[Vector, Vector]:
        """The places and the weights of a text's grams. Words and characters weigh the same."""
        places, weights = zip(*map(self._weighed, _grams(text)), strict=True)
        return np.concatenate(places), np.concatenate(weights)

    def _weighed(self, counts: Counter[str]) -> tuple[Vector, Vector]:
        known = [gram for gram in counts if gram in self.places]
        places = np.array([self.places[gram] for gram in known], dtype=np.int32)
        weights = (1 + np.log([counts[gram] for gram in known])) * self.rarity[places]
        return places, weights / (np.linalg.norm(weights) or 1)


def _grams(text: str) -> Iterable[Counter[str]]:
    words = re.findall(r"\w+|[^\w\s]", sanitize(text[:_LONGEST_TEXT]).casefold())
    pairs = map(" ".join, pairwise(words))
    return Counter(f"w{gram}" for gram in (*words, *pairs)), Counter(
        f"c{padded[start : start + length]}"
        for padded in map(" {} ".format, words)
        for length in _CHARACTERS
        for start in range(len(padded) - length + 1)
    )
