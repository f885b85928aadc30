"""Upscaling as a linear filter: each coarse cell's fine cells are sums over its neighbours.

The functions take NumPy arrays and torch tensors alike, with any leading axes.
"""

import math
from typing import Any, Literal

import numpy as np

type Phase = Literal["centre", "lattice"]
"""Where a coarse height sits: mid-cell, or, as in the papers, on the cell's first fine cell."""


def fine_positions(cells: int, scale: int, phase: Phase = "centre") -> np.ndarray:
    """The centres of the fine cells along one axis, with coarse height i at position i."""
    return (np.arange(cells * scale) - (0 if phase == "lattice" else (scale - 1) / 2)) / scale


def neighbourhoods(heights: Any, radius: int, xp: Any = np) -> Any:
    """(..., window cells, rows, cols): the rise from each cell to each of its neighbours.

    `heights` has a margin of `radius`. Working on rises keeps the datum out of the rounding.
    """
    return shifted(heights, radius, xp) - inner(heights, radius)[..., None, :, :]


def shifted(values: Any, radius: int, xp: Any = np) -> Any:
    rows, cols = values.shape[-2] - 2 * radius, values.shape[-1] - 2 * radius
    steps = range(2 * radius + 1)
    return xp.stack([values[..., i : i + rows, j : j + cols] for i in steps for j in steps], -3)


def inner(values: Any, margin: int) -> Any:
    return values[..., margin : values.shape[-2] - margin, margin : values.shape[-1] - margin]


def mix(weights: Any, layers: Any) -> Any:
    """(inputs, outputs) weights applied to (..., inputs, rows, cols)."""
    *batch, count, rows, cols = layers.shape
    return (weights.T @ layers.reshape(*batch, count, rows * cols)).reshape(*batch, -1, rows, cols)


def interleave(layers: Any, xp: Any = np) -> Any:
    """(..., scale * scale, rows, cols) to (..., rows * scale, cols * scale)."""
    *batch, count, rows, cols = layers.shape
    scale = math.isqrt(count)
    if xp is not np:
        return xp.pixel_shuffle(layers, scale)[..., 0, :, :]
    fine = np.empty((*batch, rows * scale, cols * scale), layers.dtype)
    for index in range(count):  # twice as fast as a transposed copy, whose inner loop is short
        fine[..., index // scale :: scale, index % scale :: scale] = layers[..., index, :, :]
    return fine


def radius_of(weights: np.ndarray) -> int:
    return math.isqrt(len(weights)) // 2


def apply_filter(weights: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Fine heights, from (window cells, fine cells) weights whose columns sum to one."""
    radius = radius_of(weights)
    layers = mix(weights.astype(heights.dtype), neighbourhoods(heights, radius))
    layers += inner(heights, radius)[..., None, :, :]
    return interleave(layers)
