"""Between points and the cells around them. Positions are in cells, with 0 the first's centre."""

import math

import numpy as np

from dem_sr.compiler import FAST, compiled
from dem_sr.interpolators import bicubic
from dem_sr.interpolators.patches import span
from dem_sr.terrain.windows import dilate

_PIN_RADIUS, _REACH = 1.5, 4
_keys = compiled(inline="always")(bicubic.keys)


@compiled
def spread(
    cols: np.ndarray, rows: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Each value shared out among its four nearest cells."""
    image = np.zeros(shape, np.float32)
    for i in range(len(values)):
        top, left = math.floor(rows[i]), math.floor(cols[i])
        for row in range(max(top, 0), min(top + 2, shape[0])):
            for col in range(max(left, 0), min(left + 2, shape[1])):
                image[row, col] += values[i] * (1 - abs(rows[i] - row)) * (1 - abs(cols[i] - col))
    return image


@compiled
def heights_at(image: np.ndarray, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """By cubic convolution, with the edge cells repeated."""
    values, (height, width) = np.zeros(len(cols)), image.shape
    for i in range(len(cols)):
        top, left = math.floor(rows[i]), math.floor(cols[i])
        x = cols[i] - left
        across = _keys(x + 1), _keys(x), _keys(x - 1), _keys(x - 2)
        for row in range(top - 1, top + 3):
            line, cells = 0.0, image[min(max(row, 0), height - 1)]
            for tap in range(4):
                line += cells[min(max(left - 1 + tap, 0), width - 1)] * across[tap]
            values[i] += line * _keys(rows[i] - row)
    return values


@compiled
def pin(
    image: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    cols: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
) -> None:
    """Smoothly bring to zero, in place, an image that has `values` at some points.

    `across` and `down` are the positions of its columns and rows.
    """
    total, weights = np.zeros(image.shape, np.float32), np.ones(image.shape, np.float32)
    for i in range(len(values)):
        left, right = span(across, cols[i], _PIN_RADIUS)
        top, bottom = span(down, rows[i], _PIN_RADIUS)
        for row in range(top, bottom):
            for col in range(left, right):
                square = (
                    (across[col] - cols[i]) ** 2 + (down[row] - rows[i]) ** 2
                ) / _PIN_RADIUS**2
                weight = 0.4 * max(1 - square, 0) ** 2 / (square + 1e-12)
                total[row, col] += weight * values[i]
                weights[row, col] += weight
    image -= total / weights


@compiled(fastmath=FAST)
def _openness(cols: np.ndarray, rows: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """0 on a point, rising to 1 a few cells from all: much as kriging's standard error does."""
    crowding = np.ones(shape, np.float32)
    for i in range(len(cols)):
        top, left = math.floor(rows[i]) + 1 - _REACH, math.floor(cols[i]) + 1 - _REACH
        for row in range(max(top, 0), min(top + 2 * _REACH, shape[0])):
            for col in range(max(left, 0), min(left + 2 * _REACH, shape[1])):
                square = (rows[i] - row) ** 2 + (cols[i] - col) ** 2
                crowding[row, col] += 1.6 * max(1 - square / _REACH**2, 0) ** 2 / (square + 1e-6)
    return np.float32(1) / crowding


def point_images(
    prior: np.ndarray, cols: np.ndarray, rows: np.ndarray, z: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """What gisr-points is shown. `z` is given where the prior need not pass through the points."""
    mask = spread(cols, rows, np.ones(len(cols)), prior.shape)
    if z is None:
        misfit, openness = np.zeros_like(mask), _openness(cols, rows, prior.shape)
    else:
        misfit = spread(cols, rows, z - heights_at(prior, cols, rows), prior.shape)
        openness = np.full_like(mask, 0.6)
    return {"prior": prior, "mask": mask, "misfit": misfit, "openness": openness}


def void_images(prior: np.ndarray, known: np.ndarray) -> dict[str, np.ndarray]:
    """The same for a raster, whose `known` cells are its points."""
    rows, cols = np.nonzero(known & dilate(~known, _REACH))
    openness = _openness(cols.astype(float), rows.astype(float), prior.shape) * ~known
    mask = known.astype(np.float32)
    return {"prior": prior, "mask": mask, "misfit": np.zeros_like(mask), "openness": openness}
