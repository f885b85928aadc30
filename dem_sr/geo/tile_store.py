"""An output kept as tiles, so that many machines can write it and a rerun can go on with it."""

import hashlib
import json
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from dem_sr import __version__
from dem_sr.errors import DemError
from dem_sr.geo.dem import Dem
from dem_sr.geo.grid import Grid
from dem_sr.geo.job import PARTIAL, Job, staged
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import open_dataset
from dem_sr.geo.streaming import Blocks
from dem_sr.geo.window import Window

_SETTINGS = "settings.json"
_CONTENTS = ("heights", "grid", "x", "y", "z", "crs", "z_unit")
_CHANGE_NO_HEIGHT = ("overwrite", "progress", "scheduler", "device", "block", "driver", "tile")


def _settings(job: Job) -> dict[str, object]:
    """Everything that would differ if one of the job's inputs or options were changed."""
    settings = {n: _identity(v) for n, v in job.options.items() if n not in _CHANGE_NO_HEIGHT}
    for name, files in job.files_read.items():
        if files:
            settings[name] = sorted((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files)
        elif job.overwrite:  # a URL gives no sign of a change, so it is read afresh
            settings[name] = f"{settings[name]} at {time.time_ns()}"
    return {name: value for name, value in settings.items() if value != repr(None)}


def _identity(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(name): _identity(part) for name, part in value.items()}
    if isinstance(value, Dem | Points):
        return _identity({name: part for name, part in vars(value).items() if name in _CONTENTS})
    if hasattr(value, "__array__"):
        return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
    return repr(value)


@dataclass(frozen=True)
class TileStore:
    """Tiles lie in OUT.tiles, in a folder named by their settings, so that an earlier output stays
    whole until this one is."""

    folder: Path
    grid: Grid
    side: int

    @classmethod
    def open(cls, out: Path, grid: Grid, side: int, job: Job, tags: Mapping[str, str]) -> TileStore:
        settings = {"version": __version__, "grid": repr(grid), "tile": side, **_settings(job)}
        text = json.dumps(settings | dict(tags), indent=1)
        digest = hashlib.sha256(text.encode()).hexdigest()[:12]
        store = cls(out.absolute().with_name(f"{out.name}.tiles") / digest, grid, side)
        root = store.folder.parent.resolve()
        if any(
            f.resolve().is_relative_to(root) for files in job.files_read.values() for f in files
        ):
            raise DemError(f"an input lies in {root}, among the tiles of {out}. Write elsewhere.")
        if (others := store._others()) and not job.overwrite:
            ours, theirs = json.loads(text), json.loads((others[0] / _SETTINGS).read_bytes())
            changed = ", ".join(
                name for name in ours | theirs if ours.get(name) != theirs.get(name)
            )
            raise DemError(
                f"{store.folder.parent} holds tiles made with other settings ({changed}). "
                "Give --overwrite to start again."
            )
        store.folder.mkdir(parents=True, exist_ok=True)
        with staged(store.folder / _SETTINGS) as draft:
            draft.write_text(text, "utf-8")
        return store

    @property
    def windows(self) -> list[Window]:
        return list(self.grid.window.blocks(self.side, self.side))

    def path(self, window: Window) -> Path:
        return self.folder / f"{window.top // self.side:04d}-{window.left // self.side:04d}.tif"

    def blocks(self) -> Blocks:
        for window in self.windows:
            with open_dataset(self.path(window)) as tile:
                yield window, tile.read(1)

    def vrt(self, z_unit: str | None, tags: Mapping[str, str], folder: Path) -> bytes:
        """The text of a VRT that joins the tiles, to be kept in `folder`."""
        with open_dataset(self.path(self.windows[0])) as tile:
            kind = tile.dtypes[0].title()
        root = Element(
            "VRTDataset", rasterXSize=str(self.grid.shape[1]), rasterYSize=str(self.grid.shape[0])
        )
        if self.grid.crs:
            SubElement(root, "SRS").text = self.grid.crs.to_wkt()
        SubElement(root, "GeoTransform").text = ", ".join(map(str, self.grid.transform.to_gdal()))
        metadata = SubElement(root, "Metadata")
        for name, text in {"DEM_SR_VERSION": __version__, **tags}.items():
            SubElement(metadata, "MDI", key=name).text = text
        band = SubElement(root, "VRTRasterBand", dataType=kind, band="1")
        SubElement(band, "NoDataValue").text = "nan"
        if z_unit:
            SubElement(band, "UnitType").text = z_unit
        for window in self.windows:
            source = SubElement(band, "SimpleSource")
            size = {"ySize": str(window.shape[0]), "xSize": str(window.shape[1])}
            name = self.path(window).relative_to(folder).as_posix()
            SubElement(source, "SourceFilename", relativeToVRT="1").text = name
            SubElement(source, "SourceBand").text = "1"
            SubElement(source, "SrcRect", size, xOff="0", yOff="0")
            SubElement(source, "DstRect", size, xOff=str(window.left), yOff=str(window.top))
        return tostring(root, "utf-8")

    def tidy(self, keep_tiles: bool) -> None:
        """Once the output is whole, remove earlier tiles and what killed workers left."""
        ours = self.folder.glob(f"{PARTIAL}*") if keep_tiles else [self.folder]
        for folder in [*self._others(), *ours]:
            shutil.rmtree(folder)
        if not any(self.folder.parent.iterdir()):
            self.folder.parent.rmdir()

    def _others(self) -> list[Path]:
        found = self.folder.parent.glob(f"{'[0-9a-f]' * 12}/{_SETTINGS}")
        return [path.parent for path in found if path.parent != self.folder]
