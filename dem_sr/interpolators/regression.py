"""What the methods share that learn height as a function of position."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dem_sr.interpolators.interface import Fitted
from dem_sr.interpolators.quadtree import Tree

_STRATA, _CHUNK = 10, 2**14


def stratified_sample(z: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` indices, or all, in random order, drawn evenly from ten quantiles of height."""
    strata = np.array_split(np.argsort(z, kind="stable"), _STRATA)
    shares = [len(part) for part in np.array_split(np.arange(min(count, len(z))), _STRATA)]
    draws = [rng.choice(part, share, False) for part, share in zip(strata, shares, strict=True)]
    return rng.permutation(np.concatenate(draws))


@dataclass
class Scaled:
    """A sample of the points, with each of x, y and z mapped to -1..1."""

    tree: Tree
    sample: np.ndarray

    def __post_init__(self) -> None:
        columns = np.column_stack([column[self.sample] for column in self.tree[:3]])
        self.middle = (columns.max(0) + columns.min(0)) / 2
        self.half = np.where(np.ptp(columns, axis=0) > 0, np.ptp(columns, axis=0) / 2, 1)
        scaled = (columns - self.middle) / self.half
        self.inputs, self.targets = scaled[:, :2], scaled[:, 2]


@dataclass
class Regression(Fitted):
    scaled: Scaled
    predict: Callable[[np.ndarray], np.ndarray]
    summary: str = ""

    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        middle, half, heights = self.scaled.middle, self.scaled.half, np.empty(wanted.shape)
        cells = np.argwhere(wanted)
        for start in range(0, len(cells), _CHUNK):
            rows, cols = cells[start : start + _CHUNK].T
            inputs = (np.column_stack([xs[cols], ys[rows]]) - middle[:2]) / half[:2]
            heights[rows, cols] = middle[2] + half[2] * self.predict(inputs)
        return heights
