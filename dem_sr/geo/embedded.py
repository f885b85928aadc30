"""A real DEM that is always at hand: the Jacksboro fault, Tennessee (USGS), from matplotlib."""

from typing import Any

from rasterio import Affine
from rasterio.crs import CRS

from dem_sr.geo.dem import Dem
from dem_sr.geo.grid import Grid


def jacksboro() -> Dem:
    from matplotlib.cbook import get_sample_data

    sample: Any = get_sample_data("jacksboro_fault_dem.npz")
    north = max(float(sample["ymin"]), float(sample["ymax"]))  # the file has the two swapped
    place = Affine(float(sample["dx"]), 0, float(sample["xmin"]), 0, -float(sample["dy"]), north)
    heights = sample["elevation"]
    return Dem(heights, Grid(heights.shape, place, CRS.from_epsg(4326)), "m")
