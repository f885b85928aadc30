"""Coordinate reference systems: their horizontal and vertical parts, and moving between them."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError

from dem_sr.errors import DemError, notes
from dem_sr.geo.units import METRES, height_unit

if TYPE_CHECKING:
    import pyproj

WGS84 = CRS.from_epsg(4326)

_EPSG_ENDINGS = {"m": "", "ft": " (ft)", "us-ft": " (ftUS)"}


def parse_crs(crs: CRS | str | int | None) -> CRS | None:
    if not (crs is None or isinstance(crs, CRS)):
        text = f"EPSG:{crs}" if str(crs).isdigit() else crs
        try:
            crs = None if str(crs).lower() == "none" else CRS.from_user_input(text)
        except (CRSError, ValueError) as error:
            raise DemError(f"{crs} is not a CRS. Give one such as EPSG:32633, or none.") from error
    parsed: CRS | None = crs
    # A GeoPackage says that it has no CRS by naming an undefined one.
    return (
        parsed if parsed and not re.match(r'\w+\["Undefined \w* ?SRS"', parsed.to_wkt()) else None
    )


@lru_cache(64)
def _parsed(wkt: str) -> pyproj.CRS:
    import pyproj  # it adds a tenth to a small job's time, so only those that need it load it

    return pyproj.CRS(wkt)


def in_proj(crs: CRS) -> pyproj.CRS:
    """The same CRS as pyproj has it."""
    return _parsed(crs.to_wkt(version="WKT2_2019"))


def _has_heights(crs: CRS) -> bool:
    return bool(re.search(r"VERTCRS\[|CS\[\w+,3\]", crs.to_wkt(version="WKT2_2019")))


def horizontal(crs: CRS) -> CRS:
    """The CRS without its vertical part."""
    return CRS.from_wkt(in_proj(crs).to_2d().to_wkt()) if _has_heights(crs) else crs


def vertical_datum(crs: CRS | None) -> str | None:
    """The name of what heights are measured from, if the CRS says."""
    if not (crs and _has_heights(crs)):
        return None
    if not (full := in_proj(crs)).is_compound:
        return "the ellipsoid"
    vertical = full.sub_crs_list[1]
    datum = (vertical.source_crs if vertical.is_bound else vertical).datum  # type: ignore[union-attr]
    return None if not datum or datum.name.lower() == "unknown" else datum.name


def _compound(flat: pyproj.CRS, vertical: pyproj.CRS) -> CRS:
    from pyproj.crs import CompoundCRS

    return CRS.from_wkt(CompoundCRS(f"{flat.name} + {vertical.name}", [flat, vertical]).to_wkt())


def with_heights_of(own: CRS | None, place: CRS) -> CRS:
    """The horizontal part of `place` with the vertical part of `own`, if that has one.

    Heights are never converted, so they keep their own datum wherever they are put.
    """
    if own == place:
        return place
    theirs, ours = vertical_datum(place), vertical_datum(own)
    if theirs and ours and theirs != ours:
        notes.warning("the heights stay above %s; they were not converted to %s", ours, theirs)
    if not (own and _has_heights(own)):
        return horizontal(place)
    flat = in_proj(place).to_2d()
    if in_proj(own).is_compound:
        return _compound(flat, in_proj(own).sub_crs_list[1])
    return CRS.from_wkt(flat.to_3d().to_wkt())


def with_height_unit(crs: CRS | None, z_unit: str | None) -> CRS | None:
    """The CRS with its vertical part, if it has one, in the unit that the heights really have."""
    stated = height_unit(None, crs)
    if not (crs and stated and z_unit in METRES) or stated == z_unit:
        return crs
    if not in_proj(crs).is_compound:
        return horizontal(crs)
    import pyproj

    flat, vertical = in_proj(crs).sub_crs_list
    plain = vertical.source_crs if vertical.is_bound and vertical.source_crs else vertical
    name = re.sub(r" [(].*[)]$", "", plain.name) + _EPSG_ENDINGS.get(z_unit, " (?)")
    for known in pyproj.database.query_crs_info("EPSG", pyproj.enums.PJType.VERTICAL_CRS):
        if known.name == name:
            return _compound(flat, pyproj.CRS.from_epsg(known.code))
    # A GeoTIFF would store a vertical CRS without a code as if it were in metres.
    notes.warning("%s has no code for heights in %s, so outputs do not name it", plain.name, z_unit)
    return horizontal(crs)


def reproject(
    source: CRS, target: CRS, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in the target CRS; NaN for those outside its domain."""
    moved = _transformer(source.to_wkt(), target.to_wkt()).transform(x, y)
    is_lost = ~(np.isfinite(moved[0]) & np.isfinite(moved[1]))
    return np.where(is_lost, np.nan, moved[0]), np.where(is_lost, np.nan, moved[1])


@lru_cache(64)
def _transformer(source: str, target: str) -> pyproj.Transformer:
    import pyproj

    first, second = _parsed(source).to_2d(), _parsed(target).to_2d()
    try:
        return pyproj.Transformer.from_crs(first, second, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise DemError(f"there is no way from the CRS {first.name} to {second.name}") from error


def turns_from(middle: float, longitudes: np.ndarray | float) -> np.ndarray:
    """The multiples of 360 by which longitudes lie off the half of the globe around `middle`."""
    return 360 * np.round((longitudes - middle) / 360)


def note_unknown_shift(source: CRS | None, target: CRS | None, x: float, y: float) -> None:
    """Say so if PROJ moves this place between two datums as if they were the same."""
    if not (source and target) or source == target:
        return
    from pyproj.exceptions import ProjError

    transformer = _transformer(source.to_wkt(), target.to_wkt())
    transformer.transform(x, y)
    try:
        steps = transformer.get_last_used_operation().description
    except ProjError:  # it had only one way to choose from
        steps = transformer.description
    if "ballpark" in steps.lower():
        notes.warning(
            "no datum shift is known between the two CRSs here, so positions may be off by as "
            "much as a few hundred metres"
        )


def is_in_utm_zone(crs: CRS, eastings: np.ndarray) -> bool:
    """Whether these lie in or beside a UTM zone. That is the usual case, and needs no pyproj."""
    terms = crs.to_dict()
    is_utm = terms.get("proj") == "utm" and terms.get("units") == "m"
    return is_utm and bool(np.abs(eastings - 500_000).max() < 600_000)


def fits_only_swapped(crs: CRS, x: float, y: float) -> bool:
    """Whether a place lies far outside the CRS's area of use, and (y, x) lies inside it."""
    if crs.is_geographic:
        return abs(x) <= 90 < abs(y) <= 360
    if not crs.is_projected or is_in_utm_zone(crs, np.array(x)):
        return False
    import pyproj

    flat = in_proj(crs).to_2d()
    code = None if flat.area_of_use else flat.to_epsg()
    if not (area := (pyproj.CRS(code) if code else flat).area_of_use):
        return False
    box = pyproj.Transformer.from_crs(flat.geodetic_crs, flat, always_xy=True).transform_bounds(
        *area.bounds
    )
    low, high = np.array(box[:2]), np.array(box[2:])

    def widths_outside(*place: float) -> float:
        return float((np.maximum(low - place, place - high) / (high - low)).max())

    return widths_outside(x, y) > 1 and widths_outside(y, x) < 0.1
