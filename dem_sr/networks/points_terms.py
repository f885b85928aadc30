"""The arithmetic of gisr-points, for NumPy and torch alike.

Each 4 x 4 block of the kriged surface gives features in units of the ground's roughness there, so
the result cannot depend on the heights' unit or datum, and a plane stays a plane.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from dem_sr.interpolators.kriging.system import POINT, lattice
from dem_sr.networks import symmetry
from dem_sr.networks.symmetry import SIDES, TURNS

STRIDE = 4
_BLOCK, _STAMP = (lattice(np.arange(side) - (side - 1) / 2) for side in (STRIDE, 2 * STRIDE))
_FEATURES = symmetry.joined(*map(symmetry.of_places, (*[_BLOCK] * 5, SIDES, *[POINT] * 3)))
_BLURS, _STEM_GAIN, _HEAD_GAIN = 2, 2.0, 0.35


def shapes(width: int, depth: int) -> dict[str, tuple[int, ...]]:
    filters = width // TURNS
    return {
        "stem": (filters, _FEATURES.shape[1]),
        "stem_bias": (filters,),
        **symmetry.layer_shapes(width, depth),
        "head": (filters, len(_STAMP)),
    }


def reach(depth: int) -> int:
    """How many cells away an input bears on a height. From farther, it is lost in rounding."""
    return STRIDE * max(depth, 8)


class Terms:
    """The network, from its learned arrays. Features are (n, rows, cols, channels), by block.

    `constant` turns a NumPy array into a float32 one of `xp`'s kind.
    """

    def __init__(
        self, learned: Mapping[str, Any], xp: Any, constant: Callable[[np.ndarray], Any]
    ) -> None:
        self.xp, self.layers = xp, symmetry.layers(learned)
        self.stem = _STEM_GAIN * symmetry.spread(learned["stem"], _FEATURES).T
        self.stem_bias = symmetry.repeated(learned["stem_bias"])
        taper = _HEAD_GAIN * np.cos(np.pi * _STAMP / (2.5 * STRIDE)).prod(1) ** 2
        self.head = symmetry.spread(learned["head"], symmetry.of_places(_STAMP)) * constant(taper)
        plane = np.column_stack([np.ones(len(_BLOCK)), _BLOCK])
        self.off_plane = constant(np.eye(len(_BLOCK)) - plane @ np.linalg.pinv(plane))
        self.rises = constant(np.linalg.pinv(_BLOCK).T @ SIDES.T)
        self.mean = constant(np.full((len(_BLOCK), 1), 1 / len(_BLOCK)))

    def encode(self, kriged: Any, mask: Any, misfit: Any, openness: Any) -> tuple[Any, Any]:
        """The first features and the roughness, from (n, rows, cols) images."""
        xp = self.xp
        bend = _folded(self._bend(kriged, 1) + self._bend(kriged, 2))
        heights, mask = _folded(kriged), _folded(mask).clip(0.0, 1.5)
        heights = heights - heights[..., :1]
        own = xp.abs(bend) @ self.mean
        roughness = self.blurred(own) + 1e-12
        sides = heights @ self.rises
        slope = xp.sqrt(sides[..., :1] ** 2 + sides[..., 1:2] ** 2 + 1e-24)
        steepness = xp.log1p(slope / (roughness + 0.01 * slope))
        features = [
            bend * (0.6 / roughness),
            heights @ self.off_plane * (1.5 / roughness),
            2 * mask,
            3 * _folded(openness) - 1.5,
            (_folded(misfit) / roughness).clip(-8.0, 8.0),
            sides * (0.7 * steepness / slope),
            steepness - 1.5,
            xp.log(own / roughness + 0.1),
            xp.log(20 * self.blurred(mask @ self.mean) + 0.05),
        ]
        return xp.concat(features, axis=-1) @ self.stem + self.stem_bias, roughness

    def decode(self, hidden: Any, roughness: Any, openness: Any) -> Any:
        """What to add to the kriged heights. Each block stamps an area twice as wide as itself."""
        count, rows, cols, _ = hidden.shape
        stamps = (hidden @ self.head * roughness).reshape(count, rows, cols, 2, STRIDE, 2, STRIDE)
        shape = count, rows + 1, cols + 1, STRIDE, STRIDE
        total = self.xp.zeros(shape, dtype=stamps.dtype, device=stamps.device)
        for down, across in np.ndindex(2, 2):
            total[:, down : down + rows, across : across + cols] += stamps[..., down, :, across, :]
        image = total.swapaxes(2, 3).reshape(count, (rows + 1) * STRIDE, -1)
        return openness * image[:, STRIDE // 2 : -STRIDE // 2, STRIDE // 2 : -STRIDE // 2]

    def _edged(self, values: Any, axis: int) -> Any:
        first, last = (_along(values, axis, part) for part in (slice(1), slice(-1, None)))
        return self.xp.concat([first, values, last], axis=axis)

    def _bend(self, heights: Any, axis: int) -> Any:
        return self._edged(self.xp.diff(heights, n=2, axis=axis), axis)

    def blurred(self, values: Any) -> Any:
        for axis in (1, 2) * _BLURS:
            values = self._edged(values, axis)
            for _ in range(2):
                values = _along(values, axis, slice(1, None)) + _along(values, axis, slice(-1))
        return values / 16**_BLURS


def _along(values: Any, axis: int, part: slice) -> Any:
    return values[(*[slice(None)] * axis, part)]


def _folded(image: Any) -> Any:
    count, rows, cols = image.shape
    blocks = image.reshape(count, rows // STRIDE, STRIDE, cols // STRIDE, STRIDE).swapaxes(2, 3)
    return blocks.reshape(count, rows // STRIDE, cols // STRIDE, STRIDE**2)
