"""Points, contour lines, break lines and outlines, from anything that OGR opens."""

import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from dem_sr.errors import DemError
from dem_sr.geo.crs import parse_crs
from dem_sr.geo.damage import check_whole_vector
from dem_sr.geo.point_files.options import NoPointsError, PointOptions
from dem_sr.geo.point_files.shapes import Features
from dem_sr.geo.points import Points, joined

_GPX_LAYERS = ["track_points", "route_points", "waypoints"]
_ANNOTATION = ("Text", "Attribute", "Dimension", "Leader", "Hatch", "Wipeout", "Trace", "Raster")
_PLAIN_KINDS = {15: 6, 16: 6, 17: 3}  # WKB's polyhedra, TINs and triangles, as polygons


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # that measures (M) are dropped
            yield
    except (DataSourceError, DataLayerError) as error:
        doubt = "; is it damaged or cut short?" if os.path.exists(path) else ":"
        raise DemError(f"cannot read {path} as a vector file{doubt} {error}") from error


def layer_kinds(path: Path) -> dict[str, str]:
    check_whole_vector(path)
    with _reading(path):
        return {name: kind for name, kind in pyogrio.list_layers(path) if kind}


def read_layer(path: Path, layer: str, **open_options: Any) -> Features:
    with _reading(path):
        meta, _, blobs, values = pyogrio.raw.read(path, layer=layer, **open_options)
        shapes = shapely.from_wkb(blobs, on_invalid="ignore")
    for index in np.flatnonzero(shapely.is_missing(shapes)):
        if blobs[index]:
            shapes[index] = shapely.from_wkb(_as_polygons(blobs[index]), on_invalid="ignore")
    fields = dict(zip(meta["fields"], values, strict=True))
    return Features(shapes, fields, parse_crs(meta["crs"]), np.arange(1, len(shapes) + 1))


def _as_polygons(blob: bytes) -> bytes:
    """GEOS knows no TIN, whose bytes differ from a multipolygon's only in their type codes."""
    data = bytearray(blob)

    def relabel(at: int) -> int:
        order = "<" if data[at] else ">"
        code, count = struct.unpack_from(f"{order}II", data, at + 1)
        flavour, kind = divmod(code & 0xFFFF, 1000)
        struct.pack_into(f"{order}I", data, at + 1, code - kind + _PLAIN_KINDS.get(kind, kind))
        axes, at = 2 + (flavour + 1) // 2 + (code >> 30).bit_count(), at + 9
        for _ in range(count if kind in (3, 7, *_PLAIN_KINDS) else 0):
            if kind in (3, 17):
                at += 4 + 8 * axes * struct.unpack_from(f"{order}I", data, at)[0]
            else:
                at = relabel(at)
        return at

    try:
        relabel(0)
    except struct.error, IndexError:
        return blob
    return bytes(data)


def read_vector(path: Path, options: PointOptions) -> Points:
    options.refuse_columns(path, but_z=True)
    if path.suffix.lower() == ".dxf":
        return _read_drawing(path, options)
    kinds, doubts = layer_kinds(path), []
    names, is_gpx = options.layers_among(kinds), path.suffix.lower() == ".gpx"
    if names == [] and is_gpx:
        names = _GPX_LAYERS
    elif names == []:
        names = [name for name, kind in kinds.items() if "Point" in kind] or list(kinds)
        if len(names) == 1 and (others := [name for name in kinds if name not in names]):
            both = ",".join(names + others[:1])
            doubts.append(f"left out the layer(s) {', '.join(others)}; to add one: --layer {both}")
    if not names or (len(names) > 1 and not (options.layer or is_gpx)):
        raise DemError(f"{path} has the layers: {', '.join(kinds)}. Name some with --layer.")
    layers = {name: read_layer(path, name) for name in names}
    if is_gpx and not options.z:
        layers = {
            n: each for n, each in layers.items() if np.isfinite(each.fields.get("ele", [])).any()
        }
        if not layers:
            raise NoPointsError(f"{path} has no point with an elevation")
    parts = {
        name: layer.points(str(path), f"the geometry of layer {name}", options)
        for name, layer in layers.items()
    }
    crs = next(iter(parts.values())).crs
    return joined(str(path), {n: p.to_crs(crs) if crs else p for n, p in parts.items()}, doubts)


def _read_drawing(path: Path, options: PointOptions) -> Points:
    """A DXF is one layer to OGR, which has each item's CAD layer in a field."""
    items = read_layer(path, "entities", INLINE_BLOCKS="NO")
    if "BlockName" in items.fields and any(items.fields["BlockName"]):
        # A flat block is a symbol, and marks one point. One with relief holds ground.
        blocks = read_layer(path, "blocks", INLINE_BLOCKS="NO")
        if (
            len(
                np.unique(
                    np.nan_to_num(shapely.get_coordinates(blocks.shapes, include_z=True)[:, 2])
                )
            )
            > 2
        ):
            items = read_layer(path, "entities", MERGE_BLOCK_GEOMETRIES="NO")
    kinds = [str(kind) for kind in items.fields["SubClasses"]]
    is_label = np.array([any(word in kind for word in _ANNOTATION) for kind in kinds], bool)
    items = items.where(~is_label & ~items.fields["Text"].astype(bool))
    layers = items.fields["Layer"].astype(str)
    names = options.layers_among([*np.unique(layers).tolist(), "entities"])
    if names is None:
        raise DemError(
            f"{path} has the layers: {', '.join(np.unique(layers))}. Name some with --layer."
        )
    if names and "entities" not in names:
        items, layers = items.where(is_asked := np.isin(layers, names)), layers[is_asked]
    z = shapely.get_coordinates(items.shapes, include_z=True)[:, 2]
    if not (options.z or np.nan_to_num(z).any()):
        raise NoPointsError(f"{path} is drawn flat: none of its points or lines has a height")
    return items.points(str(path), "the drawing's points and lines", options, "item", layers)
