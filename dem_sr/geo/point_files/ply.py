"""The vertices of a PLY cloud or mesh."""

from pathlib import Path

import numpy as np
from trimesh.exchange.ply import load_ply

from dem_sr.errors import DemError
from dem_sr.geo.point_files.options import PointOptions, refuse_too_many
from dem_sr.geo.points import Points, Reading


def read_ply(path: Path, options: PointOptions) -> Points:
    options.refuse_columns(path)
    try:
        with path.open("rb") as file:
            loaded = load_ply(file, fix_texture=False, skip_materials=True)
        vertices = np.asarray(loaded.get("vertices", np.empty((0, 3))), float)
        stated = loaded["metadata"]["_ply_raw"]["vertex"]["length"] if len(vertices) else 0
    except (ValueError, IndexError, KeyError, TypeError) as error:
        raise DemError(f"cannot read {path} as PLY; is it cut short? {error}") from error
    if len(vertices) < stated:
        raise DemError(f"{path} is cut short: {len(vertices):,} of {stated:,} vertices")
    refuse_too_many(str(path), len(vertices))
    doubts = ["took every vertex as ground, trees and buildings included"] * ("faces" not in loaded)
    reading = Reading(str(path), dict.fromkeys("xyz", "the vertices"), doubts, row_word="vertex")
    x, y, z = vertices.T
    return Points(x, y, z, reading=reading)
