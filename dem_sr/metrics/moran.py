"""Moran's I: 0 for errors that are unrelated to their neighbours', near 1 for errors in patches."""

import numpy as np

from dem_sr.metrics.errors import Tally

_NEIGHBOURS = 4


class Neighbours:
    """Sums over pairs of neighbouring values, with binary weights."""

    def __init__(self) -> None:
        self.pairs, self.products, self.sums = 0, 0.0, 0.0

    def add(self, first: np.ndarray, second: np.ndarray) -> None:
        known = np.isfinite(first + second)
        first, second = first[known].astype(float), second[known].astype(float)
        self.pairs += len(first)
        self.products += (first * second).sum()
        self.sums += first.sum() + second.sum()

    def add_cells(self, cells: np.ndarray) -> None:
        """The last row and column belong to the next blocks, and serve only as neighbours."""
        self.add(cells[:-1, :-1], cells[1:, :-1])
        self.add(cells[:-1, :-1], cells[:-1, 1:])

    def add_points(self, x: np.ndarray, y: np.ndarray, values: np.ndarray) -> None:
        from scipy.spatial import KDTree

        places = np.column_stack([x, y])
        count = min(_NEIGHBOURS + 1, len(x))
        for nearest in KDTree(places).query(places, [*range(1, count + 1)], workers=-1)[1].T[1:]:
            self.add(values, values[nearest])

    def morans_i(self, tally: Tally) -> float:
        if not self.pairs or tally.spread <= 1e-12 * tally.count * tally.mean**2:
            return np.nan
        together = (self.products - tally.mean * self.sums) / self.pairs + tally.mean**2
        return float(together * tally.count / tally.spread)
