"""Shapes with fields, as points with heights."""

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.crs import CRS

from dem_sr.geo.point_files import numbers
from dem_sr.geo.point_files.columns import Columns, unit_in
from dem_sr.geo.point_files.options import PointOptions, refuse_too_many
from dem_sr.geo.points import Points, Reading


@dataclass
class Features:
    """Shapely geometries, of which any may be None, with their fields and their numbers."""

    shapes: np.ndarray
    fields: dict[str, np.ndarray]
    crs: CRS | None
    rows: np.ndarray

    def where(self, is_kept: np.ndarray) -> Features:
        fields = {name: values[is_kept] for name, values in self.fields.items()}
        return Features(self.shapes[is_kept], fields, self.crs, self.rows[is_kept])

    def points(
        self,
        source: str,
        origin: str,
        options: PointOptions,
        row_word: str = "feature",
        groups: np.ndarray | None = None,
    ) -> Points:
        """The vertices, with more along lines. Heights come from the geometry, or else a field.

        Args:
            origin: Where the geometry is, in words.
            groups: Each feature's CAD layer.
        """
        vertices, owners = shapely.get_coordinates(self.shapes, include_z=True, return_index=True)
        taken, doubts, unit, shapes = dict.fromkeys("xyz", origin), [], None, self.shapes
        heights = None
        if len(vertices) and (options.z or not np.nan_to_num(vertices[:, 2]).any()):
            values = [_as_numbers(column, options.decimal) for column in self.fields.values()]
            numeric = [i for i, column in enumerate(values) if np.isfinite(column).any()]
            columns = Columns(source, list(self.fields), numeric, len(values))
            column, why = columns.choose({"z": options.z})["z"]
            label = list(self.fields)[column]
            heights, taken["z"], unit = values[column], f"{label} ({why})", unit_in(label)
            if "only" in why:
                doubts.append(f"took the field {label} as height")
        elif options.nodata != "none":
            is_flat = _drawn_flat(vertices[:, 2], None if groups is None else groups[owners])
            if is_flat.any():
                vertices[is_flat, 2] = np.nan
                shapes = shapely.set_coordinates(shapely.force_3d(shapes), vertices)
                doubts.append(
                    f"left out what is drawn at height 0 in {len(np.unique(owners[is_flat])):,} "
                    "item(s), as it is not ground; --nodata none keeps it"
                )
        vertices, owners = _vertices(source, shapes)
        x, y, z = vertices.T
        z = z if heights is None else heights[owners]
        kept = np.isfinite(z) if doubts and heights is None else slice(None)
        if lost := np.count_nonzero(shapely.is_missing(shapes)):
            doubts.append(f"dropped {lost:,} {row_word}(s) without a geometry")
        reading = Reading(source, taken, doubts, row_word=row_word)
        return Points(x[kept], y[kept], z[kept], self.crs, unit, reading, self.rows[owners][kept])


def _drawn_flat(z: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Which vertices are at 0 only because they were drawn in two dimensions.

    A real height of 0, such as a shore's, continues the heights of its own CAD layer.
    """
    is_flat = z == 0
    for group in np.unique(groups[is_flat]) if groups is not None else [None] * bool(is_flat.any()):
        own = np.ones(len(z), bool) if groups is None else groups == group
        if len(levels := np.unique(z[own & (z != 0) & np.isfinite(z)])):
            step = max(np.median(np.diff(levels)), np.ptp(levels) / 10) if len(levels) > 1 else 0
            is_flat[own] &= max(levels[0], -levels[-1]) > 1.5 * step
    return is_flat


def _vertices(source: str, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of x, y and z, and the shape that each is from. A mesh gives each corner once."""
    if shapely.get_dimensions(shapes).max(initial=0) < 1:
        return shapely.get_coordinates(shapes, include_z=True, return_index=True)
    parts, owners = shapely.get_parts(shapes, return_index=True)
    while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owners = owners[inner]
    kinds = shapely.get_dimensions(parts)
    is_face = (kinds == 2) & (shapely.get_num_coordinates(parts) == 4) & shapely.has_z(parts)
    if (is_line := (kinds > 0) & ~is_face).any():
        step = _line_step(parts[is_line])
        refuse_too_many(source, int(shapely.length(parts[is_line]).sum() / step))
        parts[is_line] = shapely.segmentize(parts[is_line], step)
    vertices, part = shapely.get_coordinates(parts, include_z=True, return_index=True)
    is_kept, corners = ~is_face[part], np.flatnonzero(is_face[part])
    is_kept[corners[np.unique(vertices[corners], axis=0, return_index=True)[1]]] = True
    return vertices[is_kept], owners[part[is_kept]]


def _line_step(lines: np.ndarray) -> float:
    """A third of the usual distance between lines: closer points would add nothing."""
    left, bottom, right, top = shapely.total_bounds(lines)
    side, length = max(right - left, top - bottom), shapely.length(lines).sum()
    return float(min(side**2 / length / 3, side / 100)) if length else 1.0


def _as_numbers(column: np.ndarray, decimal: str | None) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return column.astype(float)
    if column.dtype.kind != "O" or not any(numbers.marks(str(text)) for text in column[:200]):
        return np.full(len(column), np.nan)
    mark = "," if numbers.evident_marks(map(str, column[:200])) == {","} else "."
    return np.array([numbers.parse(str(text), decimal or mark) for text in column])
