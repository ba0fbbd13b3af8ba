"""Kernel ridge regression, with two out-of-sample predictions for each example in closed form."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from eitherway._learning.ngrams import Array

T = TypeVar("T")

_BLOCK = 256


class Track(Protocol):
    def __call__(self, steps: Iterable[T], /, *, total: int, description: str) -> Iterable[T]:
        """Wraps each long loop, to show progress or to stop between two steps."""


class Solution(NamedTuple):
    weights: Array
    leave_one_out: Array
    """Each example's prediction from all the others."""
    prequential: Array
    """Each example's prediction from those before it: test, then train."""


def solve(
    kernel: Callable[[int, int], Array], targets: Array, penalties: Array, track: Track
) -> Solution:
    """Invert the Cholesky factor L of (kernel + penalties), a block of rows at a time.

    That needs half a matrix of memory, and no step is long or holds the GIL, as LAPACK's would.

    Args:
        kernel: `(start, end)` gives those rows of the kernel matrix, up to column `end`.
    """
    weights, inverse_diagonal = np.zeros_like(targets), np.zeros_like(penalties)
    prequential = targets.copy()
    blocks: list[Array] = []  # Of the rows of L's inverse.
    starts = range(0, len(targets), _BLOCK)
    for start in track(starts, total=len(starts), description="Fitting"):
        end = min(start + _BLOCK, len(targets))
        rows = kernel(start, end)
        schur = rows[:, start:] + np.diag(penalties[start:end])
        block: Array = np.eye(end - start, end, start, dtype=np.float32)
        for earlier in blocks:
            width = earlier.shape[1]
            factor = rows[:, :width] @ earlier.T
            schur -= factor @ factor.T
            block[:, :width] -= factor @ earlier
        blocks.append(block := np.linalg.inv(np.linalg.cholesky(schur)) @ block)
        innovations = block @ targets[:end]
        prequential[start:end] -= innovations / np.diag(block, start)[:, None]
        weights[:end] += block.T @ innovations
        inverse_diagonal[:end] += np.einsum("ij,ij->j", block, block)
    return Solution(weights, targets - weights / inverse_diagonal[:, None], prequential)
