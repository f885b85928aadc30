"""The kriging that gisr-points corrects: one variogram, of which only the nugget is fitted."""

from dem_sr.geo.grid import Cell
from dem_sr.interpolators.interface import Filler
from dem_sr.interpolators.kriging import local
from dem_sr.interpolators.kriging.local import Model
from dem_sr.interpolators.kriging.scattered import (
    LEAST_NUGGET,
    NUGGETS,
    VOID_NEIGHBOURS,
    VOID_SPACING,
    Kriging,
)
from dem_sr.interpolators.kriging.selection import Trial
from dem_sr.interpolators.rims import RimFiller

# The network learns the ground's grain itself, and does better from a plain, quick surface.
_MODEL = Model(
    1.0, local.POWER, 2.5, 0.0, LEAST_NUGGET, is_guarded=True, is_hasty=True, per_sector=2
)


def prior_model(spacing: float, trial: Trial | None) -> Model:
    """For points this far apart. Without a trial they are taken as exact."""
    model, nuggets = _MODEL._replace(spacing=spacing), [{"nugget": n} for n in NUGGETS]
    return trial.climb(model, nuggets) if trial else model


def prior_filler(cell: Cell) -> Filler:
    model = Model(VOID_SPACING * min(cell), local.POWER, 2.5, 0, LEAST_NUGGET, 0.38, is_hasty=True)
    return RimFiller(Kriging(neighbours=VOID_NEIGHBOURS, chosen=model).fit, cell)
