"""The classical upscalers: one linear filter for the whole raster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators.bicubic import bicubic_filter
from dem_sr.interpolators.filters import apply_filter, radius_of
from dem_sr.interpolators.kriging.margin import read_extended
from dem_sr.interpolators.kriging.regular import choose_power_law, kriging_filter
from dem_sr.restore.methods import Settings

_KRIGING_RADIUS = 3
_STRIP_CELLS = 2**13  # so that a strip's neighbourhoods stay in the cache


def _filtered(weights: np.ndarray, source: Surface, window: Window) -> np.ndarray:
    radius = radius_of(weights)
    heights, _ = read_extended(source, window.grown(radius), radius)
    rows = max(_STRIP_CELLS // window.shape[1], 1)
    strips = (heights[top : top + rows + 2 * radius] for top in range(0, window.shape[0], rows))
    return np.concatenate([apply_filter(weights, strip) for strip in strips])


class _Filter(ABC):
    scales: Sequence[int] = range(2, 17)

    def __init__(self, settings: Settings) -> None:
        self.support = settings.support

    @abstractmethod
    def weights(self, source: Surface, scale: int) -> np.ndarray: ...

    def bind(self, source: Surface, scale: int) -> Callable[[Window], np.ndarray]:
        return partial(_filtered, self.weights(source, scale), source)


class Bicubic(_Filter):
    name = "bicubic"

    def weights(self, source: Surface, scale: int) -> np.ndarray:
        return bicubic_filter(scale)


class Kriging(_Filter):
    """With the power law that has the least leave-one-out error on this raster."""

    name = "kriging"

    def weights(self, source: Surface, scale: int) -> np.ndarray:
        patches = (source.read(window.grown(_KRIGING_RADIUS)) for window in source.sample)
        model = choose_power_law(patches, _KRIGING_RADIUS)
        averaged = scale if self.support == "area" else 1
        return kriging_filter(model, _KRIGING_RADIUS, scale, averaged=averaged)
