"""Real coarse rasters, paired with finer ones of the same ground."""

from dataclasses import replace

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Rescaled, Surface
from dem_sr.geo.units import metres_per
from dem_sr.geo.warp import Averaged
from dem_sr.sampling.regions import Region


def pair(regions: list[Region], coarse_rasters: list[Surface], scale: int) -> list[Region]:
    """One region for each overlap of a fine raster with a coarse one.

    The coarse cells stay as they are, but for the unit and the median vertical offset. The fine
    raster is averaged onto the coarse grid divided by `scale`.
    """
    paired = []
    for region in regions:
        fine = region.surface
        for whole in coarse_rasters:
            shared = whole.grid.covering(fine.grid) & whole.grid.window
            if not shared.cells:
                continue
            gain = metres_per(whole.assumed_unit) / metres_per(fine.assumed_unit)
            coarse = Rescaled(whole, shared, gain)
            means = Averaged(fine, coarse.grid)
            offsets = means.sampled_heights(means.sample) - coarse.sampled_heights(means.sample)
            if np.isfinite(offsets).any():
                truth = Averaged(fine, coarse.grid.finer(scale))
                levelled = Rescaled(whole, shared, gain, float(np.nanmedian(offsets)))
                window = truth.grid.window
                paired.append(replace(region, surface=truth, window=window, coarse=levelled))
    if not paired:
        raise DemError(f"no raster in --data.coarse_root covers the ground of {regions[0].name}")
    return paired
