"""Finding out, before the work starts, whether a raster format can hold the result."""

import logging
import math
import re
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.grid import Grid
from dem_sr.geo.inputs import read_grid
from dem_sr.geo.job import running_job
from dem_sr.geo.raster_writer import driver_for, write_draft
from dem_sr.geo.window import Window


def check_format(
    path: Path, grid: Grid, driver: str | None, options: Mapping[str, str] | None
) -> None:
    """Refuse an output of the running job that would not read back as it was written.

    A few cells are written on trial, so that GDAL itself shows what the format keeps, which
    creation options it has, and which sidecars it makes.
    """
    driver, job = driver_for(path, grid, driver), running_job()
    if driver == "SAGA" and not math.isclose(*grid.res):
        raise DemError("SAGA's format holds only square cells. Write a .tif.")
    if driver in ("GS7BG", "netCDF", "XYZ") and min(grid.shape) < 2:
        raise DemError(f"{driver} cannot hold the cell size of one row or column. Write a .tif.")
    corner = grid.part(Window(0, 0, 2, 3))
    cells = [(corner.window, np.array([[1, 2, 3], [4, np.nan, 6]], np.float32))]
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, path.name)
        if driver != "GTiff" or options:
            with _gdal_complaints() as complaints:
                write_draft(trial, path, corner, cells, None, {}, driver, options)
            names = [name.upper() for name in options or ()]
            if wrong := [text for text in complaints if any(n in text.upper() for n in names)]:
                raise DemError(f"cannot write {path} with that --co: {wrong[0]}")
        if driver not in ("GTiff", "COG") and not _lies_at(read_grid(trial), corner):
            raise DemError(f"{driver} cannot hold this CRS or these cells. Write a .tif.")
        if path in job.outputs:
            job.moves(path, trial)


def _lies_at(stored: Grid, wanted: Grid) -> bool:
    if stored.shape != wanted.shape or (wanted.crs and not stored.crs):
        return False
    corners = np.array([[0.0, 3, 0], [0, 0, 2]])
    try:
        return np.allclose(stored.locate(wanted, *corners), corners, rtol=0, atol=0.01)
    except DemError:
        return False


@contextmanager
def _gdal_complaints() -> Iterator[list[str]]:
    """GDAL's warnings in this thread, which rasterio only logs."""
    found: list[str] = []
    thread = threading.get_ident()

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.WARNING:
            found.append(re.sub(r"^CPLE_\w+(?: in |:)", "", record.getMessage()))
        return False

    listener = logging.StreamHandler()
    listener.addFilter(keep)
    logging.getLogger("rasterio").addHandler(listener)
    try:
        yield found
    finally:
        logging.getLogger("rasterio").removeHandler(listener)
