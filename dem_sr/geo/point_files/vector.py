"""Points, contour lines, break lines and outlines, from anything that OGR opens."""

import warnings
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.grid import parse_crs
from dem_sr.geo.point_files import numbers
from dem_sr.geo.point_files.columns import Columns, unit_in
from dem_sr.geo.point_files.options import PointOptions, refuse_too_many
from dem_sr.geo.points import Points, Reading


def layer_kinds(path: Path) -> dict[str, str]:
    try:
        return {name: kind for name, kind in pyogrio.list_layers(path) if kind}
    except DataSourceError as error:
        raise DemError(f"cannot open {path} as a vector file: {error}") from error


def read_layer(path: Path, layer: str) -> tuple[np.ndarray, dict[str, np.ndarray], CRS | None]:
    """The geometries, the fields by name, and the CRS."""
    try:
        with warnings.catch_warnings(action="ignore"):  # that measures (M) are dropped
            meta, _, shapes, values = pyogrio.raw.read(path, layer=layer)
    except (DataSourceError, DataLayerError) as error:
        raise DemError(f"cannot read {path}: {error}") from error
    fields = dict(zip(meta["fields"], values, strict=True))
    return shapely.from_wkb(shapes, on_invalid="ignore"), fields, parse_crs(meta["crs"])


def read_vector(path: Path, options: PointOptions) -> Points:
    if options.x or options.y:
        raise DemError(f"{path} has positions in its geometry, so it takes --z but no --x or --y")
    kinds, doubts = layer_kinds(path), []
    names = [options.layer] if options.layer in kinds else (options.layer or "").split(",")
    if not options.layer:
        names = [name for name, kind in kinds.items() if "Point" in kind] or list(kinds)
        if len(names) == 1 and (others := [name for name in kinds if name not in names]):
            both = ",".join(names + others[:1])
            doubts.append(f"left out the layer(s) {', '.join(others)}; to add one: --layer {both}")
    if not set(names) <= set(kinds) or (len(names) != 1 and not options.layer):
        raise DemError(f"{path} has the layers: {', '.join(kinds)}. Name some with --layer.")
    layers = [_layer_points(path, name, options) for name in names]
    first = layers[0]
    layers = [layer.to_crs(first.crs) if first.crs else layer for layer in layers]
    doubts += [doubt for layer in layers for doubt in layer.reading.doubts]
    x, y, z = (np.concatenate([getattr(layer, axis) for layer in layers]) for axis in "xyz")
    return Points(x, y, z, first.crs, first.z_unit, Reading(str(path), first.reading.taken, doubts))


def _layer_points(path: Path, name: str, options: PointOptions) -> Points:
    shapes, fields, crs = read_layer(path, name)
    is_line = shapely.get_dimensions(shapes) > 0
    if is_line.any():
        step = _line_step(shapes[is_line])
        refuse_too_many(str(path), int(shapely.length(shapes[is_line]).sum() / step))
        shapes[is_line] = shapely.segmentize(shapes[is_line], step)
    coordinates, owners = shapely.get_coordinates(shapes, include_z=True, return_index=True)
    x, y, z = coordinates.T
    taken, doubts, unit = dict.fromkeys("xyz", f"the geometry of layer {name}"), [], None
    if len(z) and (options.z or not np.nan_to_num(z).any()):
        values = [_as_numbers(column) for column in fields.values()]
        numeric = [i for i, column in enumerate(values) if np.isfinite(column).any()]
        columns = Columns(str(path), list(fields), numeric, len(values))
        column, why = columns.choose({"z": options.z})["z"]
        label = list(fields)[column]
        z, taken["z"], unit = values[column][owners], f"{label} ({why})", unit_in(label)
        if "only" in why:
            doubts.append(f"took the field {label} as height")
    return Points(x, y, z, crs, unit, Reading(str(path), taken, doubts))


def _line_step(lines: np.ndarray) -> float:
    """A third of the usual distance between lines: closer points would add nothing."""
    left, bottom, right, top = shapely.total_bounds(lines)
    side, length = max(right - left, top - bottom), shapely.length(lines).sum()
    return float(min(side**2 / length / 3, side / 100)) if length else 1.0


def _as_numbers(column: np.ndarray) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return column.astype(float)
    if column.dtype.kind != "O" or not any(numbers.marks(str(text)) for text in column[:200]):
        return np.full(len(column), np.nan)
    mark = "," if numbers.evident_marks(map(str, column[:200])) == {","} else "."
    return np.array([numbers.parse(str(text), mark) for text in column])
