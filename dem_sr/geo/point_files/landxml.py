"""The points of LandXML surfaces, as Civil 3D, Trimble and other CAD programs write them."""

from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.crs import parse_crs
from dem_sr.geo.point_files.options import PointOptions
from dem_sr.geo.points import Points, Reading

_UNITS = {"meter": "m", "foot": "ft", "feet": "ft", "ussurveyfoot": "us-ft", "millimeter": "mm"}
_OVERLAP = 0.25  # of the smaller surface; neighbours' hulls overlap by less


def read_landxml(path: Path, options: PointOptions) -> Points:
    """All surfaces, unless they cover the same ground. Without any, the COGO points."""
    options.refuse_columns(path)
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise DemError(f"cannot read {path} as XML; is it cut short? {error}") from error
    if not root.tag.endswith("LandXML"):
        raise DemError(f"{path} is XML but not LandXML. If it is GML, end its name in .gml.")
    surfaces = {
        surface.get("name") or str(number): nodes
        for number, surface in enumerate(root.iterfind(".//{*}Surface"), 1)
        if len(nodes := _places(path, surface, "Pnts/{*}P", "PntList3D"))
    } or {"CgPoints": _places(path, root, "CgPoint")}
    names = options.layers_among(surfaces)
    if names is None or (not options.layer and _any_overlap(list(surfaces.values()))):
        raise DemError(f"{path} has the surfaces: {', '.join(surfaces)}. Name one with --layer.")
    north, east, z = np.concatenate([surfaces[name] for name in names or surfaces]).T
    units = root.find("{*}Units/*")
    unit = "" if units is None else units.get("elevationUnit") or units.get("linearUnit", "")
    taken = dict.fromkeys("xyz", f"the points of {', '.join(names or surfaces)}")
    reading = Reading(str(path), taken, row_word="point")
    return Points(east, north, z, _crs(root), _UNITS.get(unit.lower()), reading)


def _places(path: Path, parent: ElementTree.Element, *tags: str) -> np.ndarray:
    """Rows of north, east and height, from the first of these tags that has any."""
    for tag in tags:
        texts = ((node.text or "").split() for node in parent.iterfind(f".//{{*}}{tag}"))
        if words := [word for text in texts if len(text) % 3 == 0 for word in text]:
            try:
                return np.array(words, float).reshape(-1, 3)
            except ValueError as error:
                raise DemError(f"{path} is damaged: {error}") from error
    return np.empty((0, 3))


def _any_overlap(surfaces: list[np.ndarray]) -> bool:
    """An existing surface and a design cover the same ground, and are not one surface."""
    if len(surfaces) < 2:
        return False
    hulls = [shapely.multipoints(nodes[:, :2]).convex_hull for nodes in surfaces]
    return any((a & b).area > _OVERLAP * min(a.area, b.area) for a, b in combinations(hulls, 2))


def _crs(root: ElementTree.Element) -> CRS | None:
    system = root.find("{*}CoordinateSystem")
    for name in ("epsgCode", "ogcWktCode") if system is not None else ():
        try:
            if crs := parse_crs(system.get(name) or None):  # type: ignore[union-attr]
                return crs
        except DemError:
            continue  # CAD programs also write their own codes here
    return None
