"""Kernel ridge regression, with each example's prediction from all the others in closed form."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

import numpy as np

from eitherway._learning.likeness.ngrams import Array

T = TypeVar("T")

_BLOCK = 256


class Track(Protocol):
    def __call__(
        self, steps: Iterable[T], /, *, total: int | None, description: str
    ) -> Iterable[T]:
        """Wraps each long loop, to show progress or to stop between two steps."""


def untracked(steps: Iterable[T], /, **_: object) -> Iterable[T]:
    return steps


def solve(
    kernel: Callable[[int, int], Array], targets: Array, penalties: Array, track: Track
) -> tuple[Array, Array]:
    """Return the weights, and the held-out predictions.

    It inverts the Cholesky factor L of (kernel + penalties), a block of rows at a time. That
    needs half a matrix of memory, and no step is long or holds the GIL, as LAPACK's would.

    Args:
        kernel: `(start, end)` gives those rows of the kernel matrix, up to column `end`.
    """
    weights, inverse_diagonal = np.zeros_like(targets), np.zeros_like(penalties)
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
        weights[:end] += block.T @ (block @ targets[:end])
        inverse_diagonal[:end] += np.einsum("ij,ij->j", block, block)
    return weights, targets - weights / inverse_diagonal[:, None]
