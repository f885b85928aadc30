"""Accurate DEMs from coarse rasters and survey points. Every command is also a function here."""

from dem_sr.lazy import finder

__version__ = "0.4.0"

_HOMES = {
    "Dem": "geo.dem",
    "DemError": "errors",
    "Grid": "geo.grid",
    "Points": "geo.points",
    "compare": "assess.compare",
    "evaluate": "assess.evaluate",
    "export": "networks.export",
    "fill": "restore.fill",
    "fit": "training.commands",
    "grid": "restore.grid",
    "inspect": "assess.inspect",
    "predict": "training.commands",
    "read": "geo.inputs",
    "read_points": "geo.point_files.read",
    "sample": "sampling.sample",
    "study": "studies.study",
    "terrain": "",
    "test": "training.commands",
    "upscale": "restore.upscale",
    "validate": "training.commands",
}
__all__ = list(_HOMES)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dem_sr import terrain as terrain
    from dem_sr.assess.compare import compare as compare
    from dem_sr.assess.evaluate import evaluate as evaluate
    from dem_sr.assess.inspect import inspect as inspect
    from dem_sr.errors import DemError as DemError
    from dem_sr.geo.dem import Dem as Dem
    from dem_sr.geo.grid import Grid as Grid
    from dem_sr.geo.inputs import read as read
    from dem_sr.geo.point_files.read import read_points as read_points
    from dem_sr.geo.points import Points as Points
    from dem_sr.networks.export import export as export
    from dem_sr.restore.fill import fill as fill
    from dem_sr.restore.grid import grid as grid
    from dem_sr.restore.upscale import upscale as upscale
    from dem_sr.sampling.sample import sample as sample
    from dem_sr.studies.study import study as study
    from dem_sr.training.commands import fit as fit
    from dem_sr.training.commands import predict as predict
    from dem_sr.training.commands import test as test
    from dem_sr.training.commands import validate as validate
else:
    __getattr__ = finder(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted(_HOMES)
