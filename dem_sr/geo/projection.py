"""The CRS of an output that does not keep its input's."""

import numpy as np
from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.crs import WGS84, parse_crs, reproject, vertical_datum, with_heights_of
from dem_sr.geo.grid import Grid

MOST_FINER_IN_METRES = 200
"""A size that would be finer than the data by more than this is a mistaken size in degrees."""

_WIDEST_FOR_UTM = 18  # degrees of longitude; at the far side, lengths are then about 2% too great
_UTM_LATITUDES = -80, 84


def destination(asked: CRS | str, own: CRS | None) -> CRS:
    """Heights are not converted, so the input's vertical CRS is carried over."""
    crs = parse_crs(asked)
    if crs is None or own is None:
        raise DemError("--dst-crs takes a CRS such as EPSG:32633, and an input that has one")
    return with_heights_of(own, crs) if vertical_datum(own) else crs


def polar_crs(latitude: float) -> CRS:
    """The Universal Polar Stereographic CRS of the nearer pole."""
    return CRS.from_epsg(5041 if latitude > 0 else 5042)


def utm_for_metres(res: float, ground: Grid) -> CRS:
    """The UTM zone, or polar CRS, of ground in degrees, whose `res` can only be metres."""
    assert ground.crs
    left, bottom, right, top = ground.bounds
    middle = np.array([(left + right) / 2]), np.array([(bottom + top) / 2])
    (longitude,), (latitude,) = reproject(ground.crs, WGS84, *middle)
    if top <= _UTM_LATITUDES[0] + 1 or bottom >= _UTM_LATITUDES[1] - 1:
        crs = polar_crs(latitude)
        notes.warning("took --res %g as metres, in %s; --dst-crs picks another CRS", res, crs)
        return crs
    if right - left > _WIDEST_FOR_UTM or not _UTM_LATITUDES[0] <= latitude <= _UTM_LATITUDES[1]:
        raise DemError(
            f"--res {res:g} is too large for degrees, and no UTM zone suits this ground. "
            "For metres, name a projected CRS with --dst-crs."
        )
    zone = int((longitude + 180) % 360 // 6) + 1
    code = (32600 if latitude >= 0 else 32700) + zone
    notes.warning(
        "took --res %g as metres, in UTM zone %d (EPSG:%d); --dst-crs picks another CRS",
        *(res, zone, code),
    )
    return CRS.from_epsg(code)
