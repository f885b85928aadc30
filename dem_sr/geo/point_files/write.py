"""Writing points."""

from pathlib import Path

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.job import staged
from dem_sr.geo.points import Points
from dem_sr.geo.vector_writer import SUFFIXES, write_shapes

_SEPARATORS = {".csv": ",", ".txt": " ", ".xyz": " ", ".tsv": "\t"}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (*_SEPARATORS, *SUFFIXES):
        raise DemError(
            f"cannot write points to {path.name}. Use {', '.join([*_SEPARATORS, *SUFFIXES])}."
        )


def write_points(path: Path, points: Points) -> None:
    """Text has no place for a CRS, but degrees are at least named as such."""
    table = np.column_stack([points.x, points.y, points.z])
    if separator := _SEPARATORS.get(path.suffix.lower()):
        names = ["lon", "lat", "z"] if points.crs and points.crs.is_geographic else "xyz"
        digits = ["%.14g", "%.14g", "%.9g"]
        with staged(path) as draft:
            np.savetxt(draft, table, digits, separator, header=separator.join(names), comments="")
        return
    import shapely

    write_shapes(path, shapely.points(table), "Point Z", {"z": points.z}, points.crs)
