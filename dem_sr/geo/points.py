"""Heights at scattered places."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.grid import parse_crs, reproject


@dataclass(frozen=True)
class Reading:
    """What was decided in reading the points, to be told to the user."""

    source: str = "the points"
    taken: dict[str, str] = field(default_factory=dict)
    """For x, y and z: the column or field, and why."""
    doubts: list[str] = field(default_factory=list)
    is_crs_guessed: bool = False


class Points:
    """x (east), y (north) and z, as float64. Rows with a NaN or an infinity are dropped."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        crs: CRS | str | None = None,
        z_unit: str | None = None,
        reading: Reading | None = None,
    ) -> None:
        columns: list[np.ndarray] = [
            np.ma.filled(np.ma.asarray(a, float), np.nan).reshape(-1) for a in (x, y, z)
        ]
        if len(set(map(len, columns))) > 1:
            raise DemError("x, y and z must have the same length")
        self.crs, self.z_unit, self.reading = parse_crs(crs), z_unit, reading or Reading()
        usable = np.isfinite(columns[0]) & np.isfinite(columns[1]) & np.isfinite(columns[2])
        if dropped := len(usable) - np.count_nonzero(usable):
            columns = [column[usable] for column in columns]
            doubt = f"dropped {dropped:,} row(s) without a position or a height"
            self.reading = replace(self.reading, doubts=[*self.reading.doubts, doubt])
        self.x, self.y, self.z = columns

    def __len__(self) -> int:
        return len(self.z)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right, top."""
        return float(self.x.min()), float(self.y.min()), float(self.x.max()), float(self.y.max())

    @property
    def could_be_degrees(self) -> bool:
        left, bottom, right, top = self.bounds
        return max(-left, right) <= 360 and max(-bottom, top) <= 90

    def moved(self, x: np.ndarray, y: np.ndarray, crs: CRS | None) -> Points:
        return Points(x, y, self.z, crs, self.z_unit, self.reading)

    def to_crs(self, crs: CRS) -> Points:
        """Only positions change: heights keep their unit and datum."""
        if self.crs is None or self.crs == crs:
            return self.moved(self.x, self.y, crs)
        return self.moved(*reproject(self.crs, crs, self.x, self.y), crs)
