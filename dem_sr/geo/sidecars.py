"""Which files on disk make up a dataset."""

import glob
import os
import re
from pathlib import Path
from xml.etree import ElementTree

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import is_set, members, on_disk

_RAW = ".hdr .prj .stx .clr"
_BY_STEM = {
    ".asc": ".prj",
    ".img": ".rrd .ige .rde .aux .hdr",
    ".mif": ".mid",
    ".sdat": ".sgrd .mgrd .prj",
    ".shp": ".shx .dbf .prj .cpg .qix .qpj .sbn .sbx",
    ".tab": ".dat .map .id",
    ".tif": ".tfw .wld",
    ".tiff": ".tfw .wld",
    **dict.fromkeys((".bil", ".bip", ".bsq", ".bin", ".flt", ".raw"), _RAW),
    **dict.fromkeys((".dat", ".dem", ""), ".hdr"),
}
"""The sidecars that replace a format's suffix. Two datasets of one stem would share them."""

_BY_NAME = (".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal")


def _namesakes(path: Path) -> list[Path]:
    """The files beside `path` that have its stem. GDAL ignores the case of a suffix."""
    found = [*path.parent.glob(f"{glob.escape(path.stem)}.*"), path.with_suffix("")]
    return [other for other in found if other.stem == path.stem and other.is_file()]


def _reads(dataset: Path, sidecar: Path) -> bool:
    return sidecar.suffix.lower() in _BY_STEM.get(dataset.suffix.lower(), "").split()


def sidecars_of(path: Path) -> list[Path]:
    """The existing files that a dataset at `path` would be read with."""
    by_name = (path.with_name(path.name + ending) for ending in _BY_NAME)
    by_stem = _namesakes(path) if path.suffix.lower() in _BY_STEM else []
    return [*filter(Path.is_file, by_name), *(other for other in by_stem if _reads(path, other))]


def other_owners(sidecar: Path, own: Path) -> list[Path]:
    """The existing datasets, besides `own`, that would be read with a file at `sidecar`."""
    if sidecar == own or sidecar.stem != own.stem:
        return []
    return [path for path in _namesakes(sidecar) if path != own and _reads(path, sidecar)]


def files_of(source: str | os.PathLike[str]) -> set[Path]:
    """Every local file that reading `source` opens: tiles, sidecars, and members at any depth."""
    waiting = members(source) if is_set(source) else [os.fspath(source)]
    seen, files = set[str](), set[Path]()
    while waiting:
        if (name := waiting.pop()) in seen or (path := on_disk(name)) is None:
            continue
        seen.add(name)
        if path.is_dir():  # a format that is a folder
            files.update(filter(Path.is_file, path.rglob("*")))
            continue
        files.update([path, *sidecars_of(path)])
        waiting += _listed_in(name, path)
    return files


def _listed_in(name: str, path: Path) -> list[str]:
    """What GDAL lists for a raster, or the sources of an OGR VRT, which pyogrio does not list."""
    from dem_sr.geo.point_files.kinds import is_only_points
    from dem_sr.geo.raster_file import open_dataset

    if is_only_points(path):
        return []
    try:
        with open_dataset(name) as dataset:
            return [os.path.normpath(f) if os.path.exists(f) else f for f in dataset.files]
    except DemError:
        if path.suffix.lower() != ".vrt":
            return []
    try:
        sources = ElementTree.parse(path).iter("SrcDataSource")
    except ElementTree.ParseError:
        return []
    names = [re.sub("^CSV:", "", source.text or "") for source in sources]
    return [*names, *(os.path.normpath(path.parent / name) for name in names)]


def stated_beside(path: str) -> tuple[str | None, str | None]:
    """The CRS and the unit in the .aux.xml that GDAL keeps beside a raster."""
    try:
        root = ElementTree.parse(Path(f"{path}.aux.xml"))
    except OSError, ElementTree.ParseError:
        return None, None
    return root.findtext("SRS"), root.findtext("PAMRasterBand/UnitType")
