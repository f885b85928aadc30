"""Many files named by one folder, glob or zip archive."""

import glob
import os
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from dem_sr.errors import DemError

_SIDECARS = {".aux", ".hdr", ".msk", ".ovr", ".prj", ".rrd", ".stx", ".tfw", ".xml"}
_SIDECARS |= {".cpg", ".dbf", ".lax", ".qix", ".shx"}
_FOLDER_FORMATS = (".gdb", ".zarr")
_COMPRESSIONS = (".gz", ".xz", ".bz2", ".zst")
IN_ZIP = "/vsizip/"
"""How GDAL's name for a member of a zip archive begins."""


def suffix_of(name: str | os.PathLike[str]) -> str:
    """The suffix that tells the format, in lower case: ".csv" for "points.CSV.gz"."""
    path = Path(os.fspath(name).lower())
    return Path(path.stem).suffix or path.suffix if path.suffix in _COMPRESSIONS else path.suffix


def is_set(source: object) -> bool:
    """Some formats are folders, and some of GDAL's names look like globs."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    if os.path.isdir(path):
        return path.suffix.lower() not in _FOLDER_FORMATS and not (path / "hdr.adf").exists()
    is_for_gdal = str(source).startswith("/vsi") or ":" in str(source)[2:]
    return glob.has_magic(str(source)) and not (os.path.exists(path) or is_for_gdal)


def members(root: str | os.PathLike[str], suffixes: Collection[str] | None = None) -> list[str]:
    """Folders are searched to any depth, for `suffixes` if given, but not where they are hidden."""
    root, files = os.fspath(root), set()
    for match in map(Path, [root] if os.path.exists(root) else glob.glob(root, recursive=True)):
        if not match.is_dir():
            files.add(match)
            continue
        for path in map(Path, glob.glob(f"{glob.escape(str(match))}/**", recursive=True)):
            if suffixes is None or suffix_of(path) in suffixes:
                files.add(path)
    return sorted(str(f) for f in files if f.is_file() and f.suffix.lower() not in _SIDECARS)


def in_archive(path: str, suffixes: Collection[str]) -> list[str]:
    """GDAL's names for the members of a zip archive that have these suffixes."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted(archive.namelist())
    except zipfile.BadZipFile as error:
        raise DemError(f"cannot open the archive {path}; is it cut short?") from error
    shown = (name for name in names if not Path(name).name.startswith("."))
    return [f"{IN_ZIP}{path}/{name}" for name in shown if suffix_of(name) in suffixes]


def on_disk(name: str) -> Path | None:
    """The local file in one of GDAL's names, such as NETCDF:"a.nc":z or /vsizip/a.zip/b.asc."""
    if name and os.path.exists(name):
        return Path(name)
    if found := re.match(r"(?:/vsi(?:zip|gzip|tar)/)+\{?([^}]*)|(?:zip|tar|file)://([^!]*)", name):
        inner = Path(found[1] or found[2] or "")
        return next(filter(os.path.isfile, [inner, *inner.parents]), None)
    found = re.match(r'(?:\w{3,}:)+"([^"]+)"|\w{3,}:([^:]+):', name)
    return Path(part) if found and os.path.exists(part := found[1] or found[2]) else None


def anchored(name: str) -> str:
    """The same name with its local file made absolute, for a process in another folder."""
    if (path := on_disk(name)) is None or path.is_absolute():
        return name
    before = re.match(r'(?:/vsi\w+/)+\{?|\w{3,}:(?://|(?:\w+:)*")?|', name)
    start = before.end() if before and not os.path.exists(name) else 0
    return f"{name[:start]}{os.path.join(os.getcwd(), name[start:])}"


def would_join(path: Path, root: str | os.PathLike[str]) -> bool:
    """Whether a file written at `path` would be among the members of `root`."""
    target, pattern = Path(os.path.abspath(path)), os.path.abspath(root)
    if os.path.isdir(root):
        return Path(root).resolve() in path.resolve().parents
    return any(place.full_match(pattern) for place in (target, *target.parents))
