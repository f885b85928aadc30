"""A study's ground, and the runs that it has finished."""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr import __version__
from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem, Rescaled, Surface
from dem_sr.geo.job import staged
from dem_sr.sampling.regions import Region, open_regions
from dem_sr.sampling.splits import split
from dem_sr.studies.plan import Budget, Entrant

_BLOCK = 128  # every network's splits are cut alike, so that none trains where another is scored
type Result = dict[str, np.ndarray]


@dataclass
class Lab:
    folder: Path
    budget: Budget
    data: str | None
    val_data: str | None
    test_data: str | None
    other_data: str | None

    @cached_property
    def test_regions(self) -> list[Region]:
        roots = {"val": self.val_data, "test": self.test_data}
        given = {name: open_regions(root, _BLOCK) for name, root in roots.items() if root}
        return split(open_regions(self.data, _BLOCK), given, _BLOCK, 0)["test"]

    def regions(self, is_transfer: bool) -> list[Region]:
        return open_regions(self.other_data, 32) if is_transfer else self.test_regions

    @property
    def has_other_ground(self) -> bool:
        return self.other_data != self.data

    def places(self, regions: list[Region], most: int | None = None) -> dict[str, Dem]:
        """A square of each of some regions, spread through the list."""
        count, places = min(most or self.budget.places, len(regions)), {}
        for index in np.linspace(0, len(regions) - 1, count).round().astype(int):
            region = regions[index]
            ground: Surface = Rescaled(region.surface, region.window)
            name, square = Path(region.name).stem, ground.busiest(self.budget.side)
            places[f"{name} {index}" if name in places else name] = ground.part(square)
        return places

    def kept(self, key: object, work: Callable[[], Result]) -> Result:
        """The result of `work`, which is done once for each key and release."""
        path = self.folder / "results" / f"{_digest([__version__, key])}.npz"
        if not path.exists():
            result = work()
            path.parent.mkdir(parents=True, exist_ok=True)
            with staged(path) as draft:
                np.savez_compressed(draft, allow_pickle=False, **result)
        with np.load(path) as saved:
            return dict(saved)

    def flags(self, entrant: Entrant) -> dict[str, Any]:
        roots = {
            "data.root": self.data,
            "data.val_root": self.val_data,
            "data.test_root": self.test_data,
        }
        flags: dict[str, Any] = {name: root for name, root in roots.items() if root}
        by_config = self.budget.flags
        flags |= by_config.get("all", {}) | by_config.get(str(entrant.config), {})
        for name, value in entrant.flags.items():
            flags[name] = flags.get(name, {}) | value if isinstance(value, dict) else value
        if self.budget.seconds:
            minutes, seconds = divmod(round(self.budget.seconds), 60)
            clock = f"{minutes // 1440:02}:{minutes // 60 % 24:02}:{minutes % 60:02}:{seconds:02}"
            flags |= {"trainer.max_time": clock, "trainer.max_epochs": -1}
        return flags

    def run_folder(self, entrant: Entrant) -> Path:
        key = entrant.config, self.flags(entrant), fingerprint(self.test_regions)
        return self.folder / "runs" / f"{Path(str(entrant.config)).stem}-{_digest(key)}"

    def weights(self, entrant: Entrant) -> Path | None:
        """A config is trained once. A run that was cut short goes on from its last epoch."""
        if not entrant.config:
            return Path(entrant.weights) if entrant.weights else None
        folder = self.run_folder(entrant)
        if not any(folder.glob("*/best.safetensors")):
            from dem_sr.training.commands import fit

            notes.info("training %s %s", entrant.config, json.dumps(entrant.flags or "").strip('"'))
            for library in ("pytorch_lightning", "lightning_fabric"):
                logging.getLogger(library).setLevel(logging.WARNING)
            flags = self.flags(entrant) | {
                "data.block": _BLOCK,
                "trainer.default_root_dir": str(folder),
                "trainer.enable_progress_bar": False,
                "trainer.enable_model_summary": False,
            }
            if lasts := sorted(folder.glob("*/checkpoints/last.ckpt")):
                flags["ckpt_path"] = str(lasts[-1])
            fit(
                entrant.config,
                *(f"--{n}={v if isinstance(v, str) else json.dumps(v)}" for n, v in flags.items()),
            )
        if not (trained := sorted(folder.glob("*/best.safetensors"))):
            raise DemError(f"training {entrant.config} left no weights in {folder}")
        return trained[-1]


def fingerprint(ground: list[Region] | list[Dem]) -> str:
    """So that a result is not kept for other data under the same name."""
    parts = [
        each if isinstance(each, Dem) else Rescaled(each.surface, each.window) for each in ground
    ]
    return _digest(
        [(part.grid.bounds, float(np.nansum(part.read(part.busiest(256))))) for part in parts]
    )


def _digest(key: object) -> str:
    return hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode()).hexdigest()[:12]
