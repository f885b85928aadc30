"""Kriging of tiles as the GISR paper did it: PyKrige fits five variograms, and the best is kept."""

import hashlib
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dem_sr.geo.job import staged
from dem_sr.interpolators.filters import Phase, fine_positions
from dem_sr.interpolators.kriging import system
from dem_sr.interpolators.kriging.variograms import MODELS, Variogram


def from_pykrige(model: str, parameters: list[float]) -> Variogram:
    """The variogram that PyKrige stores as `variogram_model_parameters`."""
    if model == "linear":
        return Variogram(model, gain=parameters[0], nugget=parameters[1])
    return Variogram(model, gain=parameters[0], shape=parameters[1], nugget=parameters[2])


@dataclass
class PyKrigeFits:
    """Used like `KrigingBank`. With a `cache` folder, no tile is kriged twice."""

    cells: int
    scale: int
    phase: Phase = "centre"
    cache: Path | None = None

    def __call__(self, tiles: np.ndarray) -> np.ndarray:
        return np.stack([self._cached(tile) for tile in tiles]).astype(tiles.dtype)

    def _cached(self, tile: np.ndarray) -> np.ndarray:
        if self.cache is None:
            return self._krige(tile)
        key = hashlib.sha256(tile.tobytes()).hexdigest()[:32]
        path = self.cache / f"x{self.scale}-{self.phase}-{key}.npy"
        if not path.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            with staged(path) as draft:
                np.save(draft, self._krige(tile).astype(tile.dtype))
        return np.load(path)

    def _krige(self, tile: np.ndarray) -> np.ndarray:
        from pykrige import OrdinaryKriging

        sources, heights = system.lattice(np.arange(self.cells)), tile.ravel().astype(float)
        axis = fine_positions(self.cells, self.scale, self.phase)
        best, least = None, np.inf
        for model in MODELS:
            try:
                with warnings.catch_warnings(action="ignore"):
                    fit = OrdinaryKriging(sources[:, 1], sources[:, 0], heights, model)
                    variogram = from_pykrige(model, fit.variogram_model_parameters)
                    test = system.leave_one_out(variogram, sources)
            except ValueError:  # a flat tile has no variogram, and a gaussian may be singular
                continue
            error = np.sum(((heights - heights.mean()) @ test) ** 2)
            if error < least:
                best, least = fit, error
        if best is None:
            return np.full((len(axis), len(axis)), heights.mean())
        return np.asarray(best.execute("grid", axis, axis)[0])
