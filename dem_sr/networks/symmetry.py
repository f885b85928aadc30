"""Weights shared between the four quarter turns (Cohen and Welling 2016).

Ground has no favoured direction, so each learned filter is used in every orientation. A layer's
inputs are relabelled by each turn; a (TURNS, inputs) table of those labels describes it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dem_sr.interpolators.kriging.regular import window_cells

TURNS = 4
SIDES = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])


def of_places(places: np.ndarray) -> np.ndarray:
    """The table for values that sit at (n, 2) offsets from a cell's centre."""
    points = places @ (1, 1j)
    turned = 1j ** np.arange(TURNS)[:, None] * points
    return np.abs(turned[:, :, None] - points).argmin(-1)


def of_channels(filters: int) -> np.ndarray:
    """The table for the outputs of `spread`."""
    turns = np.arange(TURNS)
    return both((turns[:, None] + turns) % TURNS, np.arange(filters)[None])


def both(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The table for inputs with two axes, flattened."""
    return (outer[:, :, None] * inner.shape[1] + inner[:, None]).reshape(TURNS, -1)


def joined(*tables: np.ndarray) -> np.ndarray:
    """The table for inputs laid one after another."""
    starts = np.cumsum([0, *(table.shape[1] for table in tables)])
    return np.hstack([table + start for table, start in zip(tables, starts, strict=False)])


def spread(weight: Any, table: np.ndarray) -> Any:
    """(filters, inputs) to (TURNS * filters, inputs): every filter in every orientation."""
    return weight[:, np.argsort(table)].swapaxes(0, 1).reshape(-1, table.shape[1])


def repeated(bias: Any) -> Any:
    """The bias that goes with `spread`."""
    return bias[np.tile(np.arange(len(bias)), TURNS)]


def layer_shapes(width: int, depth: int) -> dict[str, tuple[int, ...]]:
    """The learned arrays of `depth` 3 x 3 convolutions."""
    weights = {f"layer{index}": (width // TURNS, width * 9) for index in range(depth)}
    return {**weights, "layer_bias": (depth, width // TURNS)}


def layers(learned: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """Those convolutions' weights and biases, in every orientation."""
    channels = of_channels(learned["layer_bias"].shape[1])
    taps, width = both(channels, of_places(window_cells(1))), channels.shape[1]
    return [
        (spread(learned[f"layer{index}"], taps).reshape(width, width, 3, 3), repeated(bias))
        for index, bias in enumerate(learned["layer_bias"])
    ]
