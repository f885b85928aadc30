"""The registry of methods. It imports none of them, so that `--help` stays quick."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Protocol

from dem_sr.errors import DemError

if TYPE_CHECKING:
    import numpy as np

    from dem_sr.geo.dem import Surface
    from dem_sr.geo.raster_file import Location
    from dem_sr.geo.window import Window

type Support = Literal["auto", "area", "point"]

UPSCALERS = {
    "gisr-fast": "restore.networks:from_weights",
    "kriging": "restore.filters:Kriging",
    "bicubic": "restore.filters:Bicubic",
}
"""What makes each `Upscaler` from `Settings`. The first is the default."""

GRIDDERS = {
    "auto": "restore.learned.methods:Auto",
    "gisr-points": "restore.learned.methods:GisrPoints",
    "kriging": "interpolators.kriging.scattered:Kriging",
    "nearest": "interpolators.idw:Nearest",
    "idw": "interpolators.idw:Idw",
    "tin": "interpolators.delaunay:Tin",
    "natural": "interpolators.delaunay:NaturalNeighbour",
    "shepard": "interpolators.shepard:Shepard",
    "rbf": "interpolators.rbf:Rbf",
    "svr": "interpolators.svr:Svr",
    "mlp": "interpolators.mlp.method:Mlp",
    "cedgan": "restore.learned.generated:Cedgan",
}
"""Each `Method` of `grid` and `fill`. The first is the default."""


@dataclass(frozen=True)
class Settings:
    weights: Location = "gisr-fast"
    support: Support = "auto"
    device: str = "auto"


class Upscaler(Protocol):
    name: str

    @property
    def scales(self) -> Sequence[int]:
        """The factors that it makes directly, rising."""

    def bind(self, source: Surface, scale: int) -> Callable[[Window], np.ndarray]:
        """A thread-safe function from a window of `source` to the fine heights over it.

        A cell's height must not depend on the window. Under voids it may be anything.
        """


def find(registry: dict[str, str], method: str) -> Any:
    if method not in registry:
        raise DemError(f"there is no method {method!r}. Choose from {', '.join(registry)}.")
    module, name = registry[method].split(":")
    return getattr(import_module(f"dem_sr.{module}"), name)
