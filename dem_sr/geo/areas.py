"""An area that limits a job: polygons, or the non-zero cells of a raster."""

from pathlib import Path

import numpy as np
import shapely
import shapely.affinity
from rasterio.crs import CRS
from rasterio.features import geometry_mask

from dem_sr.errors import DemError, reading_flags
from dem_sr.geo.crs import reproject, turns_from
from dem_sr.geo.grid import Grid
from dem_sr.geo.point_files.kinds import reader_for
from dem_sr.geo.point_files.vector import layer_kinds, read_layer
from dem_sr.geo.raster_file import Location, RasterFile


class Polygons:
    """All polygons in a vector file, in the given CRS. Closed lines count as their insides.

    In degrees, each is put on the side of the date line that has the longitude `middle`.
    """

    def __init__(self, path: Location, crs: CRS | None, middle: float) -> None:
        found = []
        for layer in layer_kinds(Path(path)):
            features = read_layer(Path(path), layer)
            shapes, own = shapely.force_2d(features.shapes), features.crs
            kinds = shapely.get_dimensions(shapes)
            areas = shapes[kinds == 2] if 2 in kinds else [shapely.polygonize(shapes[kinds == 1])]
            found += list(_moved(shapely.get_parts(areas), own, crs))
        if not found:
            raise DemError(f"{path} holds no polygon or closed line")
        if crs and crs.is_geographic:
            turns = turns_from(middle, shapely.bounds(found)[:, ::2].mean(1))
            found = list(map(shapely.affinity.translate, found, -turns, strict=True))
        self.index = shapely.STRtree(found)
        self.bounds = tuple(shapely.total_bounds(found).tolist())

    def covers(self, grid: Grid) -> np.ndarray:
        """Which cells have their centre inside."""
        near = self.index.geometries[self.index.query(shapely.box(*grid.bounds))]
        if not len(near):
            return np.zeros(grid.shape, bool)
        return geometry_mask(near, grid.shape, grid.transform, invert=True)


def _moved(shapes: np.ndarray, source: CRS | None, target: CRS | None) -> np.ndarray:
    if not (source and target and len(shapes)) or source == target:
        return shapes
    bent = shapely.segmentize(shapes, np.maximum(shapely.length(shapes), 1e-9) / 200)
    return shapely.transform(bent, lambda xy: np.column_stack(reproject(source, target, *xy.T)))


class MaskRaster:
    def __init__(self, path: Location) -> None:
        with reading_flags({}):
            self.raster = RasterFile(path, nodata="none")

    def covers(self, grid: Grid) -> np.ndarray:
        own = self.raster.grid
        under = own.covering(grid) & own.window
        if not under.cells:
            return np.zeros(grid.shape, bool)
        marked = np.pad(np.nan_to_num(self.raster.read(under)) != 0, 1)
        rows, cols = np.indices(grid.shape) + 0.5
        cols, rows = np.nan_to_num(own.part(under).locate(grid, cols, rows), nan=-1) + 1
        return marked[
            rows.clip(0, len(marked) - 1).astype(int), cols.clip(0, marked.shape[1] - 1).astype(int)
        ]


def open_area(path: Location, grid: Grid) -> Polygons | MaskRaster:
    return (
        Polygons(path, grid.crs, grid.middle[0])
        if reader_for(path) == "vector"
        else MaskRaster(path)
    )
