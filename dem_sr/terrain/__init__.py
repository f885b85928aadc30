"""What is measured on a surface. Each subcommand of `dem-sr terrain` is a function here."""

from dem_sr.lazy import finder

_HOMES = {
    "accumulation": "hydrology",
    "classify": "classes",
    "contours": "lines",
    "drainage": "hydrology",
    "hillshade": "relief",
    "profile": "lines",
    "sinks": "hydrology",
    "slope": "relief",
}
__all__ = list(_HOMES)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dem_sr.terrain.classes import classify as classify
    from dem_sr.terrain.hydrology import accumulation as accumulation
    from dem_sr.terrain.hydrology import drainage as drainage
    from dem_sr.terrain.hydrology import sinks as sinks
    from dem_sr.terrain.lines import contours as contours
    from dem_sr.terrain.lines import profile as profile
    from dem_sr.terrain.relief import hillshade as hillshade
    from dem_sr.terrain.relief import slope as slope
else:
    __getattr__ = finder(__name__, _HOMES)
