"""What a user may say about a file of points."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.stored import Nodata

MOST_POINTS = 500_000_000
"""They are held in memory, at about 100 bytes each."""


@dataclass(frozen=True)
class PointOptions:
    """Answers to whatever a file leaves open.

    Args:
        x, y, z: A column or field, by name or by number from 1.
        columns: All three by their order, such as "PNEZD": point, north, east, z, description.
        crs: The points' CRS, in place of the file's; "none" for local coordinates.
        layer: The sheet, layer, CAD layer or LandXML surface. Several are separated by commas.
        classes: The lidar classes to use, or "all". By default the ground: 2, 8 and 40.
        decimal: "." or ",", where numbers such as 1,234 leave it open.
        nodata: A height that marks a missing one, or "none" to take all as they are.
        z_unit: The unit of the heights, if the file does not say or is wrong.
    """

    x: str | int | None = None
    y: str | int | None = None
    z: str | int | None = None
    columns: str | None = None
    crs: CRS | str | None = None
    layer: str | None = None
    classes: str | Sequence[int] | None = None
    decimal: str | None = None
    nodata: Nodata = None
    z_unit: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise DemError("--decimal is . or ,")
        if self.columns is None:
            return
        order = re.sub(r"[ ,]", "", self.columns.upper()).translate(str.maketrans("ENH", "XYZ"))
        if sorted(re.sub("[PDC_]", "", order)) != list("XYZ") or self.x or self.y or self.z:
            raise DemError(
                "--columns is letters such as PNEZD: N, E and Z once each, and P, D or _ for any "
                "other column. It takes no --x, --y or --z."
            )
        for axis in "xyz":
            object.__setattr__(self, axis, order.index(axis.upper()) + 1)

    def refuse_columns(self, path: object, but_z: bool = False) -> None:
        """For a file whose positions are not in columns."""
        if self.x or self.y or (self.z and not but_z):
            flags = "--x, --y or --columns" if but_z else "--x, --y, --z or --columns"
            raise DemError(f"{path} has positions in its geometry, so it takes no {flags}")

    def layers_among(self, names: Collection[str]) -> list[str] | None:
        """The layers that were asked for, in any case of letters, or None if one is not there."""
        if not self.layer or self.layer in names:
            return [self.layer] if self.layer else []
        known = {name.casefold(): name for name in names}
        found = [known.get(asked.strip().casefold(), "") for asked in self.layer.split(",")]
        return found if all(found) else None


class NoPointsError(DemError):
    """A sound file with nothing to use, such as a lidar tile of water."""


def refuse_too_many(name: str, count: int) -> None:
    if count > MOST_POINTS:
        raise DemError(f"{name} has over {MOST_POINTS:,} points. Thin it, or cut it into tiles.")
