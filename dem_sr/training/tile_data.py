"""The DataModule of coarse and true tiles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from dem_sr.errors import DemError
from dem_sr.geo.collection import open_collection
from dem_sr.geo.dem import Surface
from dem_sr.geo.embedded import jacksboro
from dem_sr.interpolators.kriging.tiles import Kriging
from dem_sr.networks.fast_terms import SCALES
from dem_sr.sampling.pairs import pair
from dem_sr.sampling.regions import Region
from dem_sr.sampling.splits import split
from dem_sr.sampling.tiles import Coarsening, Recipe
from dem_sr.training.batches import BatchNumbers, FixedBatches, RandomBatches, Stacker


class TileDataModule(LightningDataModule):
    """Kriged tiles from real DEMs.

    Args:
        root: A file, folder or glob of true rasters. Without it, the embedded DEM.
        val_root: Separate ground for validation. Without it, part of `root` is held out.
        test_root: The same, for testing.
        coarse_root: Real coarse rasters of the same ground, used instead of coarsening.
        scale: The factor (2, 3, 4, 6 or 8), or a list from which each batch draws one.
        coarsening: How coarse heights come from the true ones.
        kriging: A bank of solved models, or PyKrige's own fits, which are cached.
        tile: A tile's side, in fine cells.
        coarse_tile: A further limit on a tile's side, in coarse cells.
        context: Give tiles their true surroundings, for networks that run on whole rasters.
        shrink: Also train on the rasters at half their resolution.
        batch_size: Tiles in a batch, in each process.
        epoch_tiles: Tiles in an epoch, over all processes.
        val_tiles: The most tiles used for validation.
        num_workers: Loading processes. With 0 the training process loads.
        cache_dir: Where PyKrige's tiles are kept.
        seed: Fixes the splits and every tile.
    """

    def __init__(
        self,
        root: str | None = None,
        val_root: str | None = None,
        test_root: str | None = None,
        coarse_root: str | None = None,
        scale: int | list[int] = 4,
        coarsening: Coarsening = "mix",
        kriging: Kriging = "bank",
        tile: int = 64,
        coarse_tile: int | None = None,
        context: bool = False,
        shrink: bool = False,
        batch_size: int = 16,
        epoch_tiles: int = 10_000,
        val_tiles: int = 512,
        num_workers: int = 0,
        cache_dir: str = "runs/kriging-cache",
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.scale_draws = scale if isinstance(scale, list) else [scale]
        self.scales = list(dict.fromkeys(self.scale_draws))
        if not self.scales or set(self.scales) - set(SCALES):
            raise DemError(f"--data.scale is one of {', '.join(map(str, SCALES))}, not {scale}")
        if coarse_root and (len(self.scales) > 1 or coarsening == "lattice"):
            raise DemError("--data.coarse_root needs one --data.scale, and no lattice coarsening")
        self.recipe = Recipe(tile, coarse_tile, coarsening, context)
        if self.recipe.cells(max(self.scales)) < 4 or min(batch_size, epoch_tiles, val_tiles) < 1:
            raise DemError("a tile needs 4 coarse cells a side, and a batch or an epoch one tile")
        self.first_epoch = 0
        self.root, self.coarse_root = root, coarse_root
        self.held_out = {"val": val_root, "test": test_root}
        self.stack = Stacker(self.recipe, kriging, Path(cache_dir))
        self.shrink, self.seed, self.num_workers = shrink, seed, num_workers
        self.batch_size, self.epoch_tiles, self.val_tiles = batch_size, epoch_tiles, val_tiles

    def state_dict(self) -> dict[str, int]:
        """A resumed run starts loading before Lightning tells the sampler its epoch."""
        return {"next_epoch": self.trainer.current_epoch + 1 if self.trainer else 0}

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self.first_epoch = state_dict["next_epoch"]

    @cached_property
    def splits(self) -> dict[str, list[Region]]:
        given = {name: self._regions(root) for name, root in self.held_out.items() if root}
        return split(self._regions(self.root), given, self._side, self.seed)

    @cached_property
    def train_set(self) -> RandomBatches:
        regions = self.splits["train"]
        batches = RandomBatches(
            regions, self.stack, self.scale_draws, self.batch_size, self.shrink, self.seed
        )
        for scale in self.scales:  # fail now if no tile can be found, not inside a worker
            batches.tile(scale, np.random.default_rng(0))
        return batches

    @cached_property
    def val_set(self) -> FixedBatches:
        return self._fixed("val", self.scales, self.val_tiles)

    @cached_property
    def test_set(self) -> FixedBatches:
        return self._fixed("test", self.scales)

    @cached_property
    def predict_set(self) -> FixedBatches:
        return self._fixed("test", self.scales[:1])

    def check(self, stage: str) -> None:
        """Read the data that `stage` needs, so that a fault shows before a run starts."""
        for name in {"fit": ["train", "val"], "validate": ["val"]}.get(stage, [stage]):
            getattr(self, f"{name}_set")

    def describe(self) -> str:
        """The training data, for the weights' facts. Folders are left out: they are private."""
        return ", ".join(sorted({Path(region.name).stem for region in self.splits["train"]})[:100])

    def train_dataloader(self) -> DataLoader:
        world = self.trainer.world_size if self.trainer else 1
        steps = max(self.epoch_tiles // (self.batch_size * world), 1)
        return self._loader(self.train_set, steps * world, fresh=True)

    def val_dataloader(self) -> DataLoader:
        return self._loader(self.val_set, len(self.val_set))

    def test_dataloader(self) -> DataLoader:
        return self._loader(self.test_set, len(self.test_set))

    def predict_dataloader(self) -> DataLoader:
        return self._loader(self.predict_set, len(self.predict_set))

    @property
    def _side(self) -> int:
        slack = self.scales[0] - 1 if self.coarse_root else 0  # tiles start on a coarse cell
        return max(map(self.recipe.span, self.scales)) + slack

    @cached_property
    def _coarse_rasters(self) -> Sequence[Surface]:
        return list(open_collection(self.coarse_root).values()) if self.coarse_root else ()

    def _regions(self, root: str | None) -> list[Region]:
        surfaces = {"jacksboro": jacksboro()} if root is None else open_collection(root)
        regions = [Region(name, dem, dem.grid.window) for name, dem in surfaces.items()]
        if self.coarse_root:
            regions = pair(regions, list(self._coarse_rasters), self.scales[0])
        side = max(map(self.recipe.span, self.scales))
        large = [region for region in regions if min(region.window.shape) >= side]
        if not large:
            raise DemError(
                f"every raster in {root or 'the embedded DEM'} is smaller than a tile of "
                f"{side} x {side} cells. Give larger rasters, or a smaller --data.tile."
            )
        return large

    def _fixed(self, name: str, scales: list[int], most: int | None = None) -> FixedBatches:
        return FixedBatches(name, self.splits[name], self.stack, scales, self.batch_size, most)

    def _loader(self, batches: Dataset, count: int, fresh: bool = False) -> DataLoader:
        rank, world = (
            (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
        )
        numbers = BatchNumbers(count, rank, world, fresh)
        numbers.set_epoch(self.first_epoch)
        return DataLoader(
            batches,
            batch_size=None,
            sampler=numbers,
            num_workers=self.num_workers,
            persistent_workers=fresh and self.num_workers > 0,
        )
