"""Accurate DEMs from coarse elevation rasters. Every command is also a function here."""

from importlib import import_module

__version__ = "0.1.0"

# Imported on first use, so that `--help` needs neither torch nor rasterio.
_HOMES = {
    "Dem": "geo.dem",
    "DemError": "errors",
    "Grid": "geo.grid",
    "export": "networks.export",
    "fit": "training.commands",
    "inspect": "assess.inspect",
    "predict": "training.commands",
    "read": "geo.raster_file",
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
    from dem_sr.geo.raster_file import read as read
    from dem_sr.networks.export import export as export
    from dem_sr.restore.upscale import upscale as upscale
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
