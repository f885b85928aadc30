"""Many rasters named by one file, folder or glob."""

import os

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Surface
from dem_sr.geo.file_sets import is_set, members
from dem_sr.geo.mosaic import without_companions
from dem_sr.geo.raster_file import RasterFile

CELLS_KEPT_IN_MEMORY = 2**27
"""Past this many cells, a collection's rasters stay on disk and are read by the window."""


def open_collection(root: str) -> dict[str, Surface]:
    """The rasters with heights in them, by real path. Folders are searched to any depth."""
    root = os.path.expanduser(root)
    is_single = not is_set(root)
    surfaces: dict[str, Surface] = {}
    refusals, room = [], CELLS_KEPT_IN_MEMORY
    for path in [root] if is_single else without_companions(members(root)):
        try:
            raster = RasterFile(path).for_use()
        except DemError as error:
            if is_single:
                raise
            refusals.append(error)
            continue
        room -= raster.grid.window.cells
        surfaces[os.path.realpath(path)] = raster.load() if room >= 0 else raster
    if not surfaces:
        raise DemError(f"no raster with heights in {root}. Give a file, a folder or a glob.")
    if refusals:
        notes.warning("skipped %d file(s) in %s, such as: %s", len(refusals), root, refusals[0])
    return surfaces
