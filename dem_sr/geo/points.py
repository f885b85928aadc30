"""Heights at scattered places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.crs import note_unknown_shift, parse_crs, reproject


@dataclass(frozen=True)
class Reading:
    """What was decided in reading the points, to be told to the user."""

    source: str = "the points"
    taken: dict[str, str] = field(default_factory=dict)
    """For x, y and z: the column or field, and why."""
    doubts: list[str] = field(default_factory=list)
    is_crs_guessed: bool = False
    row_word: str = "row"
    """What the source's records are called."""
    parts: dict[int, str] = field(default_factory=dict)
    """For points from several files or layers: the rows that come before each, and its name."""

    def name_row(self, row: int) -> str:
        before = max((start for start in self.parts if start < row), default=0)
        return f"{self.row_word} {row - before}" + (
            f" of {self.parts[before]}" if self.parts else ""
        )


class Points:
    """x (east), y (north) and z, as float64. Rows with a NaN or an infinity are dropped.

    `rows` has each point's row in its source, counted from 1.
    """

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        crs: CRS | str | None = None,
        z_unit: str | None = None,
        reading: Reading | None = None,
        rows: np.ndarray | None = None,
    ) -> None:
        columns: list[np.ndarray] = [
            np.ma.filled(np.ma.asarray(a, float), np.nan).reshape(-1) for a in (x, y, z)
        ]
        if len(set(map(len, columns))) > 1:
            raise DemError("x, y and z must have the same length")
        self.crs, self.z_unit, self.reading = parse_crs(crs), z_unit, reading or Reading()
        usable = np.isfinite(columns[0]) & np.isfinite(columns[1]) & np.isfinite(columns[2])
        self.rows = (
            np.arange(1, len(usable) + 1, dtype=np.uint32)
            if rows is None
            else rows.astype(np.uint32, copy=False)
        )
        if dropped := len(usable) - np.count_nonzero(usable):
            columns, self.rows = [column[usable] for column in columns], self.rows[usable]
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
        return Points(x, y, self.z, crs, self.z_unit, self.reading, self.rows)

    def without(self, dropped: np.ndarray, doubt: str) -> Points:
        """The points but those where `dropped` is true. `doubt` says why, after their count."""
        if not dropped.any():
            return self
        doubts = [*self.reading.doubts, f"dropped {np.count_nonzero(dropped):,} {doubt}"]
        x, y, z, rows = (column[~dropped] for column in (self.x, self.y, self.z, self.rows))
        return Points(x, y, z, self.crs, self.z_unit, replace(self.reading, doubts=doubts), rows)

    def to_crs(self, crs: CRS) -> Points:
        """Only positions change: heights keep their unit and datum."""
        if self.crs is None or self.crs == crs:
            return self.moved(self.x, self.y, crs)
        note_unknown_shift(self.crs, crs, np.median(self.x[:999]), np.median(self.y[:999]))
        return self.moved(*reproject(self.crs, crs, self.x, self.y), crs)


def joined(source: str, parts: Mapping[str, Points], doubts: Sequence[str] = ()) -> Points:
    """The points of several named files or layers, in the CRS and the unit of the first."""
    first, said = next(iter(parts.values())), list(doubts)
    if len(parts) == 1:
        first.reading = replace(first.reading, source=source, doubts=said + first.reading.doubts)
        return first
    starts, rows, count = {}, [], 0
    for name, part in parts.items():
        said += [f"{name}: {doubt}" for doubt in part.reading.doubts]
        starts[count] = name
        rows.append(part.rows + count)
        count += int(part.rows.max(initial=0))
    reading = replace(first.reading, source=source, doubts=said, parts=starts)
    x, y, z = (np.concatenate([getattr(part, axis) for part in parts.values()]) for axis in "xyz")
    return Points(x, y, z, first.crs, first.z_unit, reading, np.concatenate(rows))
