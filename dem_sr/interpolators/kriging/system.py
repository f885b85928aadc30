"""The kriging equations. Weights depend on positions alone, so one solve serves many heights."""

import numpy as np

from dem_sr.interpolators.kriging.variograms import Variogram

POINT = np.zeros((1, 2))
"""The footprint of a sample that is a point."""

# A vague prior on the drift's slope. It keeps the system solvable for collinear sources.
SLOPE_PRECISION = 1e-10


def lattice(rows: np.ndarray, cols: np.ndarray | None = None) -> np.ndarray:
    """Every (row, col) pair, row by row, as an (n, 2) array."""
    pairs = np.meshgrid(rows, rows if cols is None else cols, indexing="ij")
    return np.stack(pairs, axis=-1).reshape(-1, 2).astype(float)


def _mean_gamma(
    variogram: Variogram, first: np.ndarray, second: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    shifts, counts = np.unique(offsets.round(12), axis=0, return_counts=True)
    down, right = first[:, :1] - second[:, 0], first[:, 1:] - second[:, 1]
    total = np.zeros(down.shape)
    for (row, col), count in zip(shifts, counts, strict=True):
        total += count * variogram(np.hypot(down + row, right + col).round(12))
    return total / len(offsets)


def _drift(variogram: Variogram, positions: np.ndarray) -> np.ndarray:
    ones = np.ones((len(positions), 1))
    return np.hstack([ones, positions]) if variogram.linear_drift else ones


def matrix(variogram: Variogram, sources: np.ndarray, footprint: np.ndarray = POINT) -> np.ndarray:
    """The left side: semivariances between sources, bordered by the drift.

    Each source is the mean of the surface over `footprint`, a set of offsets centred on zero.
    """
    offsets = (footprint[:, None] - footprint).reshape(-1, 2)
    drift = _drift(variogram, sources)
    corner = np.diag([0, SLOPE_PRECISION, SLOPE_PRECISION][: drift.shape[1]])
    return np.block([[_mean_gamma(variogram, sources, sources, offsets), drift], [drift.T, corner]])


def right_side(
    variogram: Variogram, sources: np.ndarray, targets: np.ndarray, footprint: np.ndarray = POINT
) -> np.ndarray:
    """One column per target, to go with `matrix`."""
    gamma = _mean_gamma(variogram, sources, targets, footprint)
    return np.vstack([gamma, _drift(variogram, targets).T])


def weights(
    variogram: Variogram, sources: np.ndarray, targets: np.ndarray, footprint: np.ndarray = POINT
) -> np.ndarray:
    """The (sources, targets) matrix that turns heights at sources into heights at targets."""
    right = right_side(variogram, sources, targets, footprint)
    return np.linalg.solve(matrix(variogram, sources, footprint), right)[: len(sources)]


def leave_one_out(variogram: Variogram, sources: np.ndarray) -> np.ndarray:
    """The matrix that turns heights into each one's error when kriged from the rest.

    It comes from one inverse (Dubrule 1983), not from one solve per source.
    """
    inverse = np.linalg.inv(matrix(variogram, sources))[: len(sources), : len(sources)]
    return inverse / np.diag(inverse)
