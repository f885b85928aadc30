"""Many files named by one folder or glob."""

import glob
import os
from collections.abc import Collection
from pathlib import Path

_SIDECARS = {".aux", ".hdr", ".msk", ".ovr", ".prj", ".rrd", ".stx", ".tfw", ".xml"}
_SIDECARS |= {".cpg", ".dbf", ".lax", ".qix", ".shx"}
_FOLDER_FORMATS = (".gdb", ".zarr")


def is_set(source: object) -> bool:
    """Some formats are folders, and some of GDAL's names look like globs."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    if path.is_dir():
        return path.suffix.lower() not in _FOLDER_FORMATS and not (path / "hdr.adf").exists()
    is_for_gdal = str(source).startswith("/vsi") or ":" in str(source)[2:]
    return glob.has_magic(str(source)) and not (path.exists() or is_for_gdal)


def members(root: str | os.PathLike[str], suffixes: Collection[str] | None = None) -> list[str]:
    """Folders are searched to any depth, for `suffixes` if given, but not where they are hidden."""
    root, files = os.fspath(root), set()
    for match in map(Path, [root] if os.path.isdir(root) else glob.glob(root, recursive=True)):
        if not match.is_dir():
            files.add(match)
            continue
        for path in map(Path, glob.glob(f"{glob.escape(str(match))}/**", recursive=True)):
            if suffixes is None or path.suffix.lower() in suffixes:
                files.add(path)
    return sorted(str(f) for f in files if f.is_file() and f.suffix.lower() not in _SIDECARS)


def would_join(path: Path, root: str | os.PathLike[str]) -> bool:
    """Whether a file written at `path` would be among the members of `root`."""
    target, pattern = Path(os.path.abspath(path)), os.path.abspath(root)
    if os.path.isdir(root):
        return Path(root).resolve() in path.resolve().parents
    return any(place.full_match(pattern) for place in (target, *target.parents))
