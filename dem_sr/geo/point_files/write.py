"""Writing points."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.points import Points
from dem_sr.geo.staging import staged

_SEPARATORS = {".csv": ",", ".txt": " ", ".xyz": " ", ".tsv": "\t"}
_VECTORS = (".gpkg", ".geojson", ".shp", ".fgb")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (*_SEPARATORS, *_VECTORS):
        raise DemError(
            f"cannot write points to {path.name}. Use {', '.join([*_SEPARATORS, *_VECTORS])}."
        )


def write_points(path: Path, points: Points) -> None:
    """Text has no place for a CRS, but degrees are at least named as such."""
    table = np.column_stack([points.x, points.y, points.z])
    with staged(path) as draft:
        if separator := _SEPARATORS.get(path.suffix.lower()):
            names = ["lon", "lat", "z"] if points.crs and points.crs.is_geographic else "xyz"
            digits = ["%.14g", "%.14g", "%.9g"]
            np.savetxt(draft, table, digits, separator, header=separator.join(names), comments="")
            return
        import pyogrio
        import shapely

        shapes, crs = shapely.to_wkb(shapely.points(table)), points.crs and points.crs.to_wkt()
        with warnings.catch_warnings(action="ignore"):  # that there is no CRS
            pyogrio.raw.write(draft, shapes, [points.z], ["z"], geometry_type="Point Z", crs=crs)
