"""Small dense systems inside compiled code, where a call to LAPACK costs more than the solve."""

from __future__ import annotations

import numpy as np

from dem_sr.interpolators.quadtree import compiled

FAST = {"contract", "reassoc", "nsz", "arcp"}
"""Liberties that let loops vectorise, and keep NaN and infinity meaningful."""

PAD = 8


@compiled(inline="always")
def padded(size: int) -> int:
    """A row length that whole vectors fill."""
    return (size + PAD - 1) // PAD * PAD


@compiled(fastmath=FAST)
def solve(rows: np.ndarray, size: int, sides: int) -> None:
    """Gaussian elimination in place, with pivoting.

    `rows` is the (size, size) matrix with `sides` right sides after it, which become the
    solutions. Its row length must be `padded`, and the padding finite.
    """
    end = padded(size + sides)
    for k in range(size):
        best = k
        for i in range(k + 1, size):
            if abs(rows[i, k]) > abs(rows[best, k]):
                best = i
        start = (k + 1) // PAD * PAD  # what this overwrites left of the pivot is never read
        inverse = 1 / rows[best, k]
        rows[best, k] = rows[k, k]
        for j in range(np.uint64(k + 1), np.uint64(end)):
            swapped = rows[best, j]
            rows[best, j] = rows[k, j]
            rows[k, j] = swapped * inverse
        for i in range(k + 1, size):
            factor = rows[i, k]
            for j in range(np.uint64(start), np.uint64(end)):  # unsigned, or it will not vectorise
                rows[i, j] -= factor * rows[k, j]
    for k in range(size - 1, 0, -1):
        for i in range(k):
            factor = rows[i, k]
            for j in range(np.uint64(size), np.uint64(size + sides)):
                rows[i, j] -= factor * rows[k, j]
