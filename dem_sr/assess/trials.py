"""Hiding part of a DEM or a survey, and restoring it by each method."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rasterio import Affine

import dem_sr
from dem_sr.errors import DemError, hushed, notes
from dem_sr.geo.dem import Dem
from dem_sr.geo.grid import Grid
from dem_sr.geo.lookup import bilinear
from dem_sr.geo.points import Points
from dem_sr.interpolators import quadtree
from dem_sr.restore.survey import Survey
from dem_sr.sampling import layouts
from dem_sr.sampling.coarsen import Coarsened
from dem_sr.sampling.holdout import Holdout

type Entrants = Mapping[str, Mapping[str, Any]]
"""Each method's name, and the options that run it."""

_MOST_POINTS, _FEWEST_POINTS, _ENOUGH_TESTS, _MOST_FOLDS = 30_000, 30, 400, 8
_MOST_CELLS = 1_000_000


@dataclass
class Trial:
    """What was hidden, and each method's answer. Positions are in the surfaces' cells."""

    truth: Dem | None
    how: str
    cols: np.ndarray
    rows: np.ndarray
    z: np.ndarray
    errors: dict[str, np.ndarray] = field(default_factory=dict)
    surfaces: dict[str, Dem] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)


def timed(
    job: Callable[..., Any], source: Any, options: Mapping[str, Any], **common: Any
) -> tuple[Dem, float]:
    with hushed():
        start = time.perf_counter()
        return job(source, **common, **options), time.perf_counter() - start


def _run(
    job: Callable[..., Any],
    source: Any,
    sample: Any,
    entrants: Entrants,
    trial: Trial,
    **common: Any,
) -> dict[str, Dem]:
    """A method runs first on the small `sample`, so that loading its code is not in its time."""
    results = {}
    for name, options in entrants.items():
        try:
            if name not in trial.seconds:
                timed(job, sample, options, **({} if "like" in common else common))
            results[name], seconds = timed(job, source, options, **common)
        except DemError as error:
            if "weights" in options or len(entrants) == 1:
                raise
            notes.warning("left out %s: %s", name, error)
            continue
        trial.seconds[name] = min(seconds, trial.seconds.get(name, np.inf))
    return results


def _on_cells(
    job: Callable[..., Any],
    source: Dem,
    truth: Dem,
    hidden: np.ndarray,
    entrants: Entrants,
    how: str,
    **common: Any,
) -> Trial:
    rows, cols = np.nonzero(hidden)
    trial = Trial(truth, how, cols + 0.5, rows + 0.5, truth.heights[hidden])
    sample = source.part(source.busiest(16 if common else 48))
    trial.surfaces = _run(job, source, sample, entrants, trial, **common)
    trial.errors = {name: dem.heights[hidden] - trial.z for name, dem in trial.surfaces.items()}
    return trial


def coarsened(truth: Dem, scale: int) -> tuple[Dem, Dem]:
    """The raster of cell means, and the truth cut to whole coarse cells."""
    if min(truth.grid.shape) < 6 * scale:
        raise DemError(f"a test at x{scale} needs a raster of {6 * scale} cells a side")
    coarse = Coarsened(truth, scale)
    return coarse.load(), truth.part(coarse.covered)


def upscaling(dem: Dem, entrants: Entrants, scale: int) -> Trial:
    coarse, truth = coarsened(dem, scale)
    if np.isnan(coarse.heights).all():
        raise DemError(f"the raster has no {scale} x {scale} cells without a void. Try --job fill.")
    how = (
        f"The raster was averaged into cells {scale} times as wide, and upscaled again. So this "
        "test is one step coarser than the job: it shows which method suits this ground, not the "
        "error that the finer DEM will have."
    )
    hidden = np.isfinite(coarse.heights).repeat(scale, 0).repeat(scale, 1)
    return _on_cells(dem_sr.upscale, coarse, truth, hidden, entrants, how, scale=scale)


def filling(truth: Dem, entrants: Entrants, rng: np.random.Generator) -> Trial:
    from scipy.ndimage import binary_erosion

    rows, cols = truth.grid.shape
    holes = layouts.voids(max(rows, cols, 8), rng, widths=(4, 4))[:rows, :cols]
    hidden = holes & binary_erosion(np.isfinite(truth.heights), iterations=4)
    if hidden.sum() < _FEWEST_POINTS:
        raise DemError("the raster has too little whole ground to cut test voids in")
    holed = Dem(np.where(hidden, np.nan, truth.heights), truth.grid, truth.z_unit)
    how = "Voids about ten to thirty cells wide were cut in valid ground, and filled again."
    return _on_cells(dem_sr.fill, holed, truth, hidden, entrants, how)


def gridding(survey: Survey, entrants: Entrants, rng: np.random.Generator) -> Trial:
    left_out = np.union1d(survey.strays, survey.gross_blunders)
    x, y, z = (np.delete(column, left_out) for column in survey.tree[:3])
    if len(x) < _FEWEST_POINTS:
        raise DemError(f"comparing needs {_FEWEST_POINTS} points, and there are {len(x)}")
    how = ""
    if len(x) > _MOST_POINTS:
        reach = np.maximum(np.abs(x - np.median(x)), np.abs(y - np.median(y)))
        nearest = np.argpartition(reach, _MOST_POINTS)[:_MOST_POINTS]
        x, y, z = x[nearest], y[nearest], z[nearest]
        how = f" The {_MOST_POINTS:,} points nearest the middle were used."
    tree = quadtree.build(x, y, z)
    left, top, right, bottom = tree.boxes[0]
    cell = max(survey.spacing / 2.5, ((right - left) * (bottom - top) / _MOST_CELLS) ** 0.5)
    shape = int((bottom - top) / cell) + 3, int((right - left) / cell) + 3
    place = Affine(cell, 0, left - cell, 0, -cell, cell - top)  # the frame's y runs south
    grid = Grid(shape, place)
    cols, rows = grid.in_cells(tree.x, -tree.y)

    holdout, everything = Holdout(tree, survey.spacing), np.arange(len(tree.x))
    trial, tested = Trial(None, "", cols, rows, tree.z), np.empty(0, int)
    errors: dict[str, list[np.ndarray]] = {name: [] for name in entrants}
    for _ in range(_MOST_FOLDS):
        tests, shown = holdout.draw((left, top, right, bottom), everything, rng)
        if not len(tests := np.setdiff1d(tests, tested)) or len(shown) < _FEWEST_POINTS / 2:
            continue
        few = shown[:: len(shown) // 40 + 1]
        points, sample = (Points(tree.x[i], -tree.y[i], tree.z[i]) for i in (shown, few))
        trial.surfaces = _run(
            dem_sr.grid,
            points,
            sample,
            entrants,
            trial,
            like=grid,
            keep_blunders=True,
            nodata="none",
        )
        entrants = {name: entrants[name] for name in trial.surfaces}
        for name, dem in trial.surfaces.items():
            errors[name].append(bilinear(dem, cols[tests], rows[tests]) - tree.z[tests])
        if len(tested := np.append(tested, tests)) >= _ENOUGH_TESTS:
            break
    if not len(tested) or not entrants:
        raise DemError(
            "no point could be hidden and restored. The survey is too small or too thin."
        )
    trial.errors = {name: np.concatenate(errors[name]) for name in entrants}
    trial.cols, trial.rows, trial.z = cols[tested], rows[tested], tree.z[tested]
    trial.how = (
        f"{len(tested):,} points were hidden, with any neighbours on a track that would give them "
        f"away. The rest were gridded in cells of {cell:.3g}, and read at those points.{how}"
    )
    return trial
