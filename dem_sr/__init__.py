"""Accurate DEMs from coarse rasters and survey points. Every command is also a function here."""

from importlib import import_module

__version__ = "0.1.0"

# Imported on first use, so that `--help` needs neither torch nor rasterio.
_HOMES = {
    "Dem": "geo.dem",
    "DemError": "errors",
    "Grid": "geo.grid",
    "Points": "geo.points",
    "export": "networks.export",
    "fill": "restore.fill",
    "fit": "training.commands",
    "grid": "restore.grid",
    "inspect": "assess.inspect",
    "predict": "training.commands",
    "read": "geo.raster_file",
    "read_points": "geo.point_files.read",
    "sample": "sampling.sample",
    "test": "training.commands",
    "upscale": "restore.upscale",
    "validate": "training.commands",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dem_sr.assess.inspect import inspect as inspect
    from dem_sr.errors import DemError as DemError
    from dem_sr.geo.dem import Dem as Dem
    from dem_sr.geo.grid import Grid as Grid
    from dem_sr.geo.point_files.read import read_points as read_points
    from dem_sr.geo.points import Points as Points
    from dem_sr.geo.raster_file import read as read
    from dem_sr.networks.export import export as export
    from dem_sr.restore.fill import fill as fill
    from dem_sr.restore.grid import grid as grid
    from dem_sr.restore.upscale import upscale as upscale
    from dem_sr.sampling.sample import sample as sample
    from dem_sr.training.commands import fit as fit
    from dem_sr.training.commands import predict as predict
    from dem_sr.training.commands import test as test
    from dem_sr.training.commands import validate as validate


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
