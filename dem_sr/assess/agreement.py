"""How one raster agrees with another on the same cells, found a block at a time."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.streaming import in_order
from dem_sr.geo.window import Window
from dem_sr.interpolators.filters import inner
from dem_sr.metrics import ssim
from dem_sr.metrics.errors import Tally, correlations, thinned
from dem_sr.metrics.moran import Neighbours
from dem_sr.terrain import horn

_SLOPE_CLASSES = (0, 2, 5, 10, 20, 30, 45, 90)
_MOST_RANKED, _MOST_PAIRED, _BLOCK = 4_000_000, 250_000, 256


class Agreement:
    """Errors, by themselves and against the ground's slope."""

    def __init__(self, expected: int) -> None:
        self.heights = Tally(_MOST_RANKED / max(expected, 1))
        self.neighbours, self.rng = Neighbours(), np.random.default_rng(0)
        self.classes = [Tally(0) for _ in _SLOPE_CLASSES[1:]]
        self.pairs, self.paired_share = [np.empty((0, 2))], _MOST_PAIRED / max(expected, 1)

    def add(self, errors: np.ndarray, slopes: np.ndarray) -> None:
        self.heights.add(errors)
        known = np.isfinite(errors + slopes)
        errors, slopes = errors[known], slopes[known]
        for tally, (low, high) in zip(self.classes, pairwise(_SLOPE_CLASSES), strict=True):
            tally.add(errors[(slopes >= low) & (slopes < high)])
        self.pairs.append(thinned(np.column_stack([errors, slopes]), self.paired_share, self.rng))

    def by_slope(self) -> list[dict[str, object]]:
        return [
            {
                "slope": f"{low} to {high}",
                "count": t.count,
                "bias": float(t.mean),
                "mae": t.mae,
                "rmse": t.rmse,
            }
            for t, (low, high) in zip(self.classes, pairwise(_SLOPE_CLASSES), strict=True)
            if t.count
        ]

    def figures(self) -> dict[str, float]:
        errors, slopes = np.concatenate(self.pairs).T
        pearson, spearman = correlations(np.abs(errors), slopes)
        moran = self.neighbours.morans_i(self.heights)
        return {
            **self.heights.figures(),
            "slope_pearson": pearson,
            "slope_spearman": spearman,
            "morans_i": moran,
        }


@dataclass
class _Block:
    errors: np.ndarray
    """With one more row and column."""
    missing: int
    slopes: np.ndarray
    slope_errors: np.ndarray
    gradient_errors: np.ndarray
    similarity: np.ndarray


class RasterAgreement(Agreement):
    """Also the errors of slope, and SSIM."""

    def __init__(self, expected: int) -> None:
        super().__init__(expected)
        self.slopes, self.gradients, self.similarity = Tally(0), Tally(0), Tally(0)
        self.missing = 0

    def add_rasters(
        self, dem: Surface, truth: Surface, area: Window, z_range: tuple[float, float]
    ) -> None:
        def measure(window: Window) -> _Block:
            ours, true = (surface.read(window.grown(ssim.RADIUS)) for surface in (dem, truth))
            near, near_true = inner(ours, ssim.RADIUS - 1), inner(true, ssim.RADIUS - 1)
            cell, errors = dem.cells_in(window), near - near_true
            slopes = horn.slope_degrees(near_true, *cell)
            own = errors[1:, 1:].copy()
            own[area.bottom - window.top :], own[:, area.right - window.left :] = np.nan, np.nan
            missing = int((np.isnan(own[:-1, :-1]) & np.isfinite(inner(near_true, 1))).sum())
            across, down = horn.horn_gradient(errors, *cell)
            slope_errors = horn.slope_degrees(near, *cell) - slopes
            return _Block(
                own,
                missing,
                slopes,
                slope_errors,
                np.sqrt(across**2 + down**2),
                ssim.ssim_map(ours, true, z_range),
            )

        for block in in_order(measure, area.blocks(_BLOCK, 2 * _BLOCK)):
            self.add(block.errors[:-1, :-1], block.slopes)
            self.neighbours.add_cells(block.errors)
            self.missing += block.missing
            self.slopes.add(block.slope_errors)
            self.gradients.add(block.gradient_errors)
            self.similarity.add(block.similarity)

    def figures(self) -> dict[str, float]:
        return super().figures() | {
            "slope_mae": self.slopes.mae,
            "slope_rmse": self.slopes.rmse,
            "gradient_rmse": self.gradients.rmse,
            "ssim": float(self.similarity.mean) if self.similarity.count else np.nan,
        }


def raster_figures(dem: Surface, truth: Surface, border: int = 0) -> dict[str, float]:
    """For two rasters on the same cells."""
    agreement = RasterAgreement(truth.grid.window.cells)
    agreement.add_rasters(dem, truth, truth.grid.window.grown(-border), truth.z_range or (0, 1))
    return agreement.figures()
