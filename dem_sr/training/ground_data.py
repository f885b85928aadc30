"""What the DataModules share: the rasters, their splits, and each process's batches."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from dem_sr.errors import DemError
from dem_sr.networks.layers import Network
from dem_sr.sampling.regions import Region, open_regions
from dem_sr.sampling.splits import split
from dem_sr.training.batches import (
    BatchNumbers,
    Cutter,
    FixedBatches,
    KeptBatches,
    RandomBatches,
    Stack,
)
from dem_sr.training.workers import worker_options


class GroundDataModule(LightningDataModule):
    """A subclass sets `recipe` and `stack`. `TileDataModule` describes the arguments."""

    task: ClassVar[str]
    baselines: ClassVar[dict[str, str]]
    """Each classical method's entry in a batch. The first decides which checkpoint is best."""
    recipe: Cutter
    stack: Stack

    def __init__(
        self,
        root: str | None,
        val_root: str | None,
        test_root: str | None,
        level_draws: list[int],
        shrink: bool,
        batch_size: int,
        epoch_tiles: int,
        val_tiles: int,
        test_tiles: int | None,
        num_workers: int,
        seed: int,
        block: int | None,
    ) -> None:
        super().__init__()
        if min(batch_size, epoch_tiles, val_tiles, 1 if test_tiles is None else test_tiles) < 1:
            raise DemError("a batch, an epoch, validation and testing each need a tile at least")
        self.root, self.held_out = root, {"val": val_root, "test": test_root}
        self.block = block
        self.level_draws, self.levels = level_draws, list(dict.fromkeys(level_draws))
        self.shrink, self.seed, self.num_workers = shrink, seed, num_workers
        self.batch_size, self.epoch_tiles = batch_size, epoch_tiles
        self.val_tiles, self.test_tiles = val_tiles, test_tiles
        self.first_epoch = self.batches_done = 0

    def check_suits(self, name: str, network: Network) -> None:
        """Refuse a network that cannot learn from these batches."""

    def prepared(self, regions: list[Region]) -> list[Region]:
        return regions

    def varied(self, batches: RandomBatches) -> Dataset:
        return batches

    @property
    def facts(self) -> dict[str, Any]:
        """The fields of the weights' `Facts` that are particular to this kind of data."""
        return {}

    @property
    def least_block(self) -> int:
        return max(map(self.recipe.span, self.levels))

    def state_dict(self) -> dict[str, int]:
        """Where training stands. A resumed run starts loading before Lightning says where."""
        if not self.trainer:
            return {"next_epoch": 0}
        loop: Any = self.trainer.fit_loop
        epochs, batches = loop.epoch_progress.total, loop.epoch_loop.batch_progress.current
        is_within_epoch = epochs.started > epochs.processed
        return {
            "next_epoch": epochs.processed,
            "batches_done": batches.processed if is_within_epoch else 0,
        }

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self.first_epoch = state_dict["next_epoch"]
        self.batches_done = state_dict.get("batches_done", 0)

    @cached_property
    def splits(self) -> dict[str, list[Region]]:
        given = {name: self._regions(root) for name, root in self.held_out.items() if root}
        return split(self._regions(self.root), given, self.block or self.least_block, self.seed)

    @cached_property
    def train_set(self) -> RandomBatches:
        making = self.recipe, self.stack, self.level_draws, self.batch_size
        batches = RandomBatches(self.splits["train"], *making, self.shrink, self.seed)
        for level in self.levels:  # fail now if no tile can be found, not inside a worker
            batches.tile(level, np.random.default_rng(0))
        return batches

    @cached_property
    def val_set(self) -> FixedBatches:
        return self._fixed("val", self.levels, self.val_tiles)

    @cached_property
    def test_set(self) -> FixedBatches:
        return self._fixed("test", self.levels, self.test_tiles)

    @cached_property
    def predict_set(self) -> FixedBatches:
        return self._fixed("test", self.levels[:1], None)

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
        return self._loader(self.varied(self.train_set), steps * world, fresh=True)

    def val_dataloader(self) -> DataLoader:
        return self._loader(KeptBatches(self.val_set), len(self.val_set))

    def test_dataloader(self) -> DataLoader:
        return self._loader(self.test_set, len(self.test_set))

    def predict_dataloader(self) -> DataLoader:
        return self._loader(self.predict_set, len(self.predict_set))

    def _regions(self, root: str | None) -> list[Region]:
        side = max(map(self.recipe.span, self.levels))
        if self.block and self.block < self.least_block:
            raise DemError(f"--data.block must hold a tile, so be at least {self.least_block}")
        return open_regions(root, self.block or side, self.prepared)

    def _fixed(self, name: str, levels: list[int], most: int | None) -> FixedBatches:
        making = self.recipe, self.stack, levels, self.batch_size
        return FixedBatches(name, self.splits[name], *making, most)

    def _loader(self, batches: Dataset, count: int, fresh: bool = False) -> DataLoader:
        rank, world = (
            (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
        )
        numbers = BatchNumbers(count, rank, world, fresh)
        if fresh:
            numbers.resume(self.first_epoch, self.batches_done)
        return DataLoader(
            batches,
            batch_size=None,
            sampler=numbers,
            persistent_workers=fresh and self.num_workers > 0,
            **worker_options(self.num_workers),
        )
