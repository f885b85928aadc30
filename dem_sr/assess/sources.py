"""Inputs that may be a raster or points."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Surface
from dem_sr.geo.file_sets import is_set, suffix_of
from dem_sr.geo.inputs import TILE_SUFFIXES, Source, open_surface, tile_names
from dem_sr.geo.point_files.kinds import is_only_points
from dem_sr.geo.point_files.read import take_points
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import open_dataset

_FOR_RASTERS = {"bidx", "layer", "nodata", "z_unit"}

type Either = Source | Points


def given(reading: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in reading.items() if value is not None}


def is_raster(source: Either, reading: dict[str, Any]) -> bool:
    """The options that were given may settle it."""
    if not isinstance(source, str | os.PathLike):
        is_table = isinstance(source, np.ndarray) and source.shape[1:] == (3,)
        return not (is_table or isinstance(source, Points))
    if not set(reading) <= _FOR_RASTERS:
        if "bidx" in reading:
            raise DemError(
                f"--bidx is for rasters, and --{min(set(reading) - _FOR_RASTERS)} for points"
            )
        return False
    names = tile_names(source)
    if is_set(source) or names != [os.fspath(source)]:
        return any(suffix_of(name) in TILE_SUFFIXES - {".xyz"} for name in names)
    if "bidx" in reading or is_only_points(source):
        return "bidx" in reading
    is_gzipped = names[0].lower().endswith(".gz")
    try:
        with open_dataset(f"/vsigzip/{source}" if is_gzipped else source) as dataset:
            return dataset.driver != "XYZ"
    except DemError:
        return suffix_of(source) in (".tif", ".tiff", ".vrt", ".nc", ".img")


def open_either(source: Any, reading: dict[str, Any]) -> AbstractContextManager[Surface | Points]:
    if is_raster(source, reading := given(reading)):
        return open_surface(source, **reading)
    return nullcontext(take_points(source, reading))


def name_of(source: object, otherwise: str) -> str:
    """For a page that others will read, so without its folder."""
    return Path(source).name if isinstance(source, str | os.PathLike) else otherwise
