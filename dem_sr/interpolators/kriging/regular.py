"""Kriging of regular grids. All tiles share one lattice, so each model is solved only once."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np

from dem_sr.interpolators.filters import Phase, fine_positions, neighbourhoods
from dem_sr.interpolators.kriging import system
from dem_sr.interpolators.kriging.variograms import POWER_LAWS, Variogram, power_law

USUAL_MODEL = power_law(2.5)
"""What suits most terrain, for when there is too little data to choose."""

CANDIDATES = (
    *POWER_LAWS,
    Variogram("linear"),
    *(Variogram("power", exponent) for exponent in (0.5, 1.5, 1.9)),
    *(Variogram("gaussian", reach, nugget=1e-3) for reach in (2.5, 3.5, 5)),
    *(Variogram("spherical", reach) for reach in (5, 12)),
    *(Variogram("exponential", reach) for reach in (6, 24)),
)
"""Ranges are in coarse cells. Only the shape of a variogram changes the heights, not its gain."""


def window_cells(radius: int) -> np.ndarray:
    return system.lattice(np.arange(-radius, radius + 1))


@cache
def kriging_filter(
    variogram: Variogram, radius: int, scale: int, phase: Phase = "centre", averaged: int = 1
) -> np.ndarray:
    """For `apply_filter`. Each coarse height is the mean of `averaged` fine cells a side."""
    targets = system.lattice(fine_positions(1, scale, phase))
    footprint = system.lattice((np.arange(averaged) - (averaged - 1) / 2) / scale)
    return system.weights(variogram, window_cells(radius), targets, footprint)


def choose_power_law(patches: Iterable[np.ndarray], radius: int) -> Variogram:
    """The exponent that best predicts each cell from the rest of its window."""
    cells = window_cells(radius)
    tests = np.stack([system.leave_one_out(law, cells)[:, len(cells) // 2] for law in POWER_LAWS])
    errors = np.zeros(len(POWER_LAWS))
    for patch in patches:
        rises = neighbourhoods(patch, radius).reshape(len(cells), -1)
        errors += np.nansum((tests @ rises) ** 2, axis=1)
    return POWER_LAWS[errors.argmin()] if errors.any() else USUAL_MODEL


class KrigingBank:
    """Kriges square tiles, each by the candidate with its least leave-one-out error."""

    def __init__(
        self,
        cells: int,
        scale: int,
        phase: Phase = "centre",
        candidates: Sequence[Variogram] = CANDIDATES,
    ) -> None:
        self.side, self.candidates = cells * scale, candidates
        self.sources = system.lattice(np.arange(cells))
        self.targets = system.lattice(fine_positions(cells, scale, phase))
        self._weights: dict[tuple[int, np.dtype], np.ndarray] = {}

    @cached_property
    def _tests(self) -> np.ndarray:
        tests = [system.leave_one_out(model, self.sources) for model in self.candidates]
        return np.hstack(tests).astype(np.float32)

    def choose(self, tiles: np.ndarray) -> np.ndarray:
        """For (count, cells, cells) coarse tiles, the index of each one's candidate."""
        heights = tiles.reshape(len(tiles), -1)
        errors = (heights - heights[:, :1]).astype(np.float32) @ self._tests
        return (errors.reshape(len(tiles), len(self.candidates), -1) ** 2).sum(-1).argmin(-1)

    def __call__(self, tiles: np.ndarray) -> np.ndarray:
        """(count, cells, cells) without voids, to (count, side, side)."""
        heights = tiles.reshape(len(tiles), -1)
        level, chosen = heights.mean(1, keepdims=True), self.choose(tiles)
        fine = np.empty((len(tiles), len(self.targets)), tiles.dtype)
        for index in np.unique(chosen):
            if (key := (index, tiles.dtype)) not in self._weights:
                weights = system.weights(self.candidates[index], self.sources, self.targets)
                self._weights[key] = weights.astype(tiles.dtype)
            fine[chosen == index] = (heights - level)[chosen == index] @ self._weights[key]
        return (fine + level).reshape(-1, self.side, self.side)
