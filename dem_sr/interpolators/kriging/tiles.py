"""The ways to krige a tile, by name. Training and `upscale` both come here."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from dem_sr.interpolators.filters import Phase
from dem_sr.interpolators.kriging.pykrige_fits import PyKrigeFits
from dem_sr.interpolators.kriging.regular import KrigingBank

type TileKriging = Literal["bank", "pykrige"]


@cache
def tile_kriging(
    name: TileKriging, cells: int, scale: int, phase: Phase, folder: Path | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    if name == "pykrige":
        return PyKrigeFits(cells, scale, phase, folder)
    return KrigingBank(cells, scale, phase)
