"""The CRS of an output that does not keep its input's."""

import numpy as np
from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.grid import Grid, parse_crs, reproject

MOST_FINER_IN_METRES = 200
"""A size that would be finer than the data by more than this is a mistaken size in degrees."""

_WIDEST_FOR_UTM = 18  # degrees of longitude; at the far side, lengths are then about 2% too great
_UTM_LATITUDES = -80, 84


def destination(asked: CRS | str, own: CRS | None) -> CRS:
    """Heights are not converted, so the input's vertical CRS is carried over."""
    import pyproj

    crs = parse_crs(asked)
    if crs is None or own is None:
        raise DemError("--dst-crs takes a CRS such as EPSG:32633, and an input that has one")
    new, old = (pyproj.CRS(each.to_wkt()) for each in (crs, own))
    if not old.is_compound:
        return crs
    parts = [new.sub_crs_list[0] if new.is_compound else new.to_2d(), old.sub_crs_list[1]]
    name = " + ".join(part.name for part in parts)
    return CRS.from_wkt(pyproj.crs.CompoundCRS(name, parts).to_wkt())


def utm_for_metres(res: float, ground: Grid) -> CRS:
    """The zone of ground in degrees, for which `res` makes sense only as metres."""
    assert ground.crs
    left, bottom, right, top = ground.bounds
    middle = np.array([(left + right) / 2]), np.array([(bottom + top) / 2])
    (longitude,), (latitude,) = reproject(ground.crs, CRS.from_epsg(4326), *middle)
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
