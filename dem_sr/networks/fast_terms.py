"""The arithmetic of gisr-fast, for NumPy and torch alike: torch trains it, and NumPy starts sooner.

Each coarse cell's 5 x 5 window gives a kriging prior, a roughness, and features in units of that
roughness. So the result cannot depend on the heights' unit or datum, and a plane stays a plane.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from dem_sr.interpolators.filters import (
    fine_positions,
    inner,
    interleave,
    mix,
    neighbourhoods,
    shifted,
)
from dem_sr.interpolators.kriging import system
from dem_sr.interpolators.kriging.regular import USUAL_MODEL, kriging_filter, window_cells
from dem_sr.networks import symmetry
from dem_sr.networks.symmetry import SIDES

SCALES = (2, 3, 4, 6, 8)
RADIUS = 2
EARLY_LAYERS = 3
"""After this many layers, the features' mean over the raster is mixed in. It tells what kind of
raster this is, such as cell means or point samples, which no small window can."""

_WINDOW, _NEAR = window_cells(RADIUS), window_cells(1)
_FEATURES = symmetry.joined(*map(symmetry.of_places, (_WINDOW, SIDES, _NEAR, *[system.POINT] * 2)))
_CONTEXT_FILTERS, _RESIDUAL_GAIN = 16, 0.1


def shapes(width: int, depth: int) -> dict[str, tuple[int, ...]]:
    """The learned arrays. Heads hold the fine cells of all scales, one scale after another."""
    filters, fine_cells = width // symmetry.TURNS, sum(scale**2 for scale in SCALES)
    return {
        "stem": (filters, _FEATURES.shape[1]),
        "stem_bias": (len(SCALES), filters),
        **symmetry.layer_shapes(width, depth),
        "context_in": (_CONTEXT_FILTERS, width),
        "context_bias": (len(SCALES), _CONTEXT_FILTERS),
        "context_out": (filters, _CONTEXT_FILTERS * symmetry.TURNS),
        "head": (filters, fine_cells),
        "linear_head": (len(_WINDOW), fine_cells),
    }


@cache
def _fixed_filters() -> tuple[np.ndarray, np.ndarray]:
    """Filters for the window's whitened departure from a plane and for its rise towards each side,
    and the weights that sum the departure into a roughness."""
    count = len(_WINDOW)
    precision = -np.linalg.inv(system.matrix(USUAL_MODEL, _WINDOW))[:count, :count]
    values, vectors = np.linalg.eigh(precision)
    whitening = vectors * np.sqrt(np.where(values > 1e-6, values, 0)) @ vectors.T
    rises = (np.abs(_WINDOW).max(1, keepdims=True) <= 1) * (_WINDOW @ SIDES.T) / 6
    taper = np.exp(-(_WINDOW**2).sum(1, keepdims=True) / 4.5)
    return np.hstack([whitening, rises]), taper / taper.sum()


@dataclass(frozen=True)
class Encoded:
    """Arrays of (n, channels, rows, cols), but for `features`, whose channels come last."""

    heights: Any
    rises: Any
    roughness: Any
    features: Any
    telling: Any
    """1 for measured cells that are not dead flat."""


class Terms:
    """The network at one scale, from its learned arrays.

    `constant` turns a NumPy array into a float32 one of `xp`'s kind.
    """

    def __init__(
        self, learned: Mapping[str, Any], scale: int, xp: Any, constant: Callable[[np.ndarray], Any]
    ) -> None:
        self.xp, which = xp, SCALES.index(scale)
        self.filters, self.taper = map(constant, _fixed_filters())
        spread, repeated = symmetry.spread, symmetry.repeated
        channels = symmetry.of_channels(len(learned["stem"]))
        self.stem = spread(learned["stem"], _FEATURES).T, repeated(learned["stem_bias"][which])
        self.layers = symmetry.layers(learned)
        self.context_in = spread(learned["context_in"], channels).T
        self.context_bias = repeated(learned["context_bias"][which])
        self.context_out = spread(learned["context_out"], symmetry.of_channels(_CONTEXT_FILTERS)).T

        first = sum(smaller**2 for smaller in SCALES[:which])
        own = slice(first, first + scale**2)
        fine_cells = symmetry.of_places(system.lattice(fine_positions(1, scale)))
        self.head = _RESIDUAL_GAIN * spread(learned["head"][:, own], fine_cells)
        turned = zip(symmetry.of_places(_WINDOW), fine_cells, strict=True)
        linear = sum(learned["linear_head"][:, own][rows][:, cols] for rows, cols in turned)
        self.prior = constant(kriging_filter(USUAL_MODEL, RADIUS, scale)) + (
            self.filters[:, : len(_WINDOW)] @ linear * (_RESIDUAL_GAIN / symmetry.TURNS)
        )

    def encode(self, surround: Any, valid: Any, step: Any) -> Encoded:
        """From (n, rows, cols) heights and validity with a margin of RADIUS, and (n,) steps."""
        xp, rises = self.xp, neighbourhoods(surround, RADIUS, self.xp)
        filtered, known = mix(self.filters, rises), inner(valid, RADIUS)[:, None]
        departure, sides = filtered[:, : len(_WINDOW)], filtered[:, len(_WINDOW) :]
        roughness = xp.sqrt(mix(self.taper, departure * departure) + 1e-24)
        slope = xp.sqrt(sides[:, :1] ** 2 + sides[:, 1:2] ** 2 + 1e-24)
        steepness = xp.log1p(slope / (roughness + 0.01 * slope))
        step = step[:, None, None, None]
        features = [
            departure / roughness,
            sides * (0.7 * steepness / slope),
            1 - shifted(inner(valid, RADIUS - 1), 1, xp),
            steepness - 1,
            3 * step / (step + roughness),
        ]
        return Encoded(
            inner(surround, RADIUS)[:, None],
            rises,
            roughness,
            xp.moveaxis(xp.concat(features, axis=1) * known, 1, -1),
            known * (roughness > 1e-11),
        )

    def embed(self, encoded: Encoded) -> Any:
        return encoded.features @ self.stem[0] + self.stem[1]

    def pool(self, hidden: Any, telling: Any) -> tuple[Any, Any]:
        """The sums, for each of n rasters, that `context` needs the ratio of."""
        weight = telling[:, 0, :, :, None]
        return (hidden.clip(0) * weight).sum((1, 2)), weight.sum((1, 2))

    def context(self, total: Any, weight: Any) -> Any:
        """What is added to each of n rasters' features after the early layers."""
        mean = total / weight.clip(1)
        return (mean @ self.context_in + self.context_bias).clip(0) @ self.context_out

    def decode(self, hidden: Any, encoded: Encoded) -> Any:
        """Fine heights, from (n, rows, cols, width) features."""
        residual = mix(self.head, self.xp.moveaxis(hidden, -1, 1)) * encoded.roughness
        return interleave(encoded.heights + (mix(self.prior, encoded.rises) + residual), self.xp)
