"""Where surveys put their points. Positions are in cells, as (cols, rows), with 0 a centre."""

import math
from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter, zoom

type Places = tuple[np.ndarray, np.ndarray]


def paper_uniform(side: int, count: int) -> Places:
    """CEDGAN's pattern: a square lattice of whole cells, from edge to edge."""
    steps = np.rint(np.linspace(0, side - 1, math.isqrt(count))).astype(int)
    return np.tile(steps, len(steps)), np.repeat(steps, len(steps))


def paper_random(side: int, count: int, rng: np.random.Generator) -> Places:
    """Cells drawn with replacement."""
    rows, cols = np.divmod(np.unique(rng.integers(side * side, size=count)), side)
    return cols, rows


def smooth_field(side: int, width: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit variance, blurred over `width` cells."""
    step = max(int(width / 2), 1)
    field = gaussian_filter(rng.standard_normal((side // step + 2,) * 2), width / step, mode="wrap")
    return zoom(field / field.std(), step, order=1)[:side, :side]


def random(heights: np.ndarray, spacing: float, rng: np.random.Generator) -> Places:
    cols, rows = rng.uniform(-0.5, len(heights) - 0.5, (2, round(heights.size / spacing**2)))
    return cols, rows


def clustered(heights: np.ndarray, spacing: float, rng: np.random.Generator) -> Places:
    field = smooth_field(len(heights), spacing * rng.uniform(1.5, 4), rng)
    density = np.exp(field * rng.uniform(0.6, 1.3))
    rows, cols = np.nonzero(rng.random(heights.shape) * spacing**2 < density / density.mean())
    return cols + rng.uniform(-0.5, 0.5, len(cols)), rows + rng.uniform(-0.5, 0.5, len(rows))


def _rows_of_points(
    side: int, along: float, apart: float, wander: float, rng: np.random.Generator
) -> Places:
    """Parallel lines at any bearing, that weave by `wander` cells."""
    u, v = np.meshgrid(np.arange(-side, side, along), np.arange(-side, side, apart))
    if wander:
        own = rng.choice([0, 1]) * rng.uniform(0, 2 * np.pi, (len(v), 1))  # or they weave together
        v = v + wander * np.sin(u / rng.uniform(12, 40) + own + rng.uniform(0, 2 * np.pi))
    bearing = 0 if rng.random() < 0.3 else rng.uniform(0, np.pi / 2)
    places = (u + 1j * v).ravel() * np.exp(1j * bearing) + complex(*rng.uniform(0, side, 2))
    return places.real, places.imag


def lattice(heights: np.ndarray, spacing: float, rng: np.random.Generator) -> Places:
    cols, rows = _rows_of_points(len(heights), spacing, spacing, 0, rng)
    across, down = rng.normal(0, rng.choice([0, 0.15]) * spacing, (2, len(cols)))
    return cols + across, rows + down


def tracks(heights: np.ndarray, spacing: float, rng: np.random.Generator) -> Places:
    ratio = rng.uniform(1.5, 3.2)
    wander = rng.uniform(0.01, 0.5) * spacing * ratio
    return _rows_of_points(len(heights), spacing / ratio, spacing * ratio, wander, rng)


def contours(heights: np.ndarray, spacing: float, rng: np.random.Generator) -> Places:
    """Where whole levels cross the lines between cell centres."""
    rise = np.nanmean(np.abs(np.diff(heights, axis=0))) + np.nanmean(np.abs(np.diff(heights)))
    interval = min(
        rise * spacing * rng.uniform(0.9, 1.8), (np.nanmax(heights) - np.nanmin(heights)) / 5
    )
    levels = heights / (interval + 1e-30) + rng.random()
    found = []
    for lines in (levels, levels.T):
        before, after = lines[:, :-1], lines[:, 1:]
        line, cell = np.nonzero(np.abs(np.floor(before) - np.floor(after)) > 0)
        before, after = before[line, cell], after[line, cell]
        found.append(
            (cell + (np.floor(np.maximum(before, after)) - before) / (after - before), line)
        )
    cols, rows = np.concatenate([found[0], found[1][::-1]], axis=1)
    kept = rng.random(len(cols)) < rng.uniform(0.25, 0.8)
    return cols[kept], rows[kept]


def voids(
    side: int, rng: np.random.Generator, widths: tuple[float, float] = (1.2, 13)
) -> np.ndarray:
    field = smooth_field(side, math.exp(rng.uniform(*np.log(widths))), rng)
    return np.pad((field > np.quantile(field, rng.uniform(0.65, 0.85)))[2:-2, 2:-2], 2)


LAYOUTS: dict[str, Callable[[np.ndarray, float, np.random.Generator], Places]] = {
    "random": random,
    "clustered": clustered,
    "lattice": lattice,
    "tracks": tracks,
    "contours": contours,
}
"""Each lays points about `spacing` cells apart over a square of heights. Some may fall outside."""
