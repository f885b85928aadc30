from collections.abc import Sequence
from dataclasses import dataclass

from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.raster_file import Nodata

MOST_POINTS = 500_000_000
"""They are held in memory, at about 100 bytes each."""


@dataclass(frozen=True)
class PointOptions:
    """Answers to whatever a file leaves open.

    Args:
        x, y, z: A column or field, by name or by number from 1.
        crs: The points' CRS, in place of the file's; "none" for local coordinates.
        layer: The sheet or layer. Several vector layers are separated by commas.
        classes: The lidar classes to use, or "all". By default 2, the ground.
        decimal: "." or ",", where numbers such as 1,234 leave it open.
        nodata: A height that marks a missing one, or "none" to take all as they are.
        z_unit: The unit of the heights, if the file does not say or is wrong.
    """

    x: str | int | None = None
    y: str | int | None = None
    z: str | int | None = None
    crs: CRS | str | None = None
    layer: str | None = None
    classes: str | Sequence[int] | None = None
    decimal: str | None = None
    nodata: Nodata = None
    z_unit: str | None = None


class NoPointsError(DemError):
    """A sound file with nothing to use, such as a lidar tile of water."""


def refuse_too_many(name: str, count: int) -> None:
    if count > MOST_POINTS:
        raise DemError(f"{name} has over {MOST_POINTS:,} points. Thin it, or cut it into tiles.")
