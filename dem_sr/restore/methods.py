"""The registry of upscaling methods. It imports none of them, so that `--help` stays quick."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal, Protocol

from dem_sr.errors import DemError

if TYPE_CHECKING:
    import numpy as np

    from dem_sr.geo.dem import Surface
    from dem_sr.geo.raster_file import Location
    from dem_sr.geo.window import Window

Support = Literal["auto", "area", "point"]

METHODS = {
    "gisr-fast": "networks:from_weights",
    "kriging": "filters:Kriging",
    "bicubic": "filters:Bicubic",
}
"""Each method's maker, in this package. The first is the default."""


@dataclass(frozen=True)
class Settings:
    weights: Location = "gisr-fast"
    support: Support = "auto"
    device: str = "auto"


class Upscaler(Protocol):
    name: str
    scales: Sequence[int]
    """The factors that it makes directly, rising."""

    def bind(self, source: Surface, scale: int) -> Callable[[Window], np.ndarray]:
        """A thread-safe function from a window of `source` to the fine heights over it.

        A cell's height must not depend on the window. Under voids it may be anything.
        """


def make_upscaler(method: str, settings: Settings) -> Upscaler:
    if method not in METHODS:
        raise DemError(f"there is no method {method!r}. Choose from {', '.join(METHODS)}.")
    module, maker = METHODS[method].split(":")
    return getattr(import_module(f"{__package__}.{module}"), maker)(settings)
