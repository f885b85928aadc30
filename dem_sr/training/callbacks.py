"""What a run leaves on disk besides metrics and checkpoints."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.cli import SaveConfigCallback
from pytorch_lightning.loggers import WandbLogger
from torch import Tensor

from dem_sr.geo.raster_writer import write_raster
from dem_sr.geo.window import Window
from dem_sr.report.hillshades import Panel, draw_hillshades
from dem_sr.training.batches import Batch, FixedBatches

_PICTURED_TILES = 4


class SaveConfig(SaveConfigCallback):
    """The resolved config, in the run's folder and in W&B."""

    def save_config(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        text = self.parser.dump(self.config, skip_none=False)
        (Path(trainer.default_root_dir) / self.config_filename).write_text(text, "utf-8")
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                logger.experiment.config.update(yaml.safe_load(text), allow_val_change=True)


class Pictures(Callback):
    """Hillshades of the same few tiles after each validation and test."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.rows = folder, list[Panel]()

    def _collect(self, output: Tensor, batch: Batch, index: int, batches: float) -> None:
        if index % max(batches // _PICTURED_TILES, 1) == 0 and len(self.rows) < _PICTURED_TILES:
            tiles = {"input": batch["coarse"], "kriging": batch["kriged"], "output": output}
            tiles["truth"] = batch["truth"]
            surfaces = {name: tile[0, 0].float().cpu().numpy() for name, tile in tiles.items()}
            self.rows.append((surfaces, tuple(batch["cell"][0].tolist())))

    def _draw(self, trainer: Trainer, stage: str) -> None:
        rows, self.rows = self.rows, []
        if not rows or trainer.sanity_checking or not trainer.is_global_zero:
            return
        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{stage}-{trainer.global_step:07d}.png"
        draw_hillshades(path, rows)
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                logger.log_image(f"{stage}/hillshades", [str(path)], step=trainer.global_step)

    def on_validation_batch_end(self, trainer: Trainer, *step: Any, **_: Any) -> None:
        self._collect(step[1], step[2], step[3], np.sum(trainer.num_val_batches))

    def on_test_batch_end(self, trainer: Trainer, *step: Any, **_: Any) -> None:
        self._collect(step[1], step[2], step[3], np.sum(trainer.num_test_batches))

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._draw(trainer, "val")

    def on_test_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._draw(trainer, "test")


class Predictions(Callback):
    """One GeoTIFF for each test region, made of its restored tiles."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.tiles = folder, list[tuple[int, Window, np.ndarray]]()

    def on_predict_batch_end(self, trainer: Trainer, *step: Any, **_: Any) -> None:
        _module, output, batch = step[:3]
        batches: FixedBatches = trainer.datamodule.predict_set  # type: ignore[attr-defined]
        restored = output.where(batch["truth"].isfinite(), np.nan)[:, 0].cpu().numpy()
        places = batches.batches[batch["number"]][1]
        self.tiles += [(*place, tile) for place, tile in zip(places, restored, strict=True)]
        self._write(trainer, before=places[-1][0])

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(trainer, before=np.inf)

    def _write(self, trainer: Trainer, before: float) -> None:
        """Regions come in order, so those before the current one are complete."""
        regions = trainer.datamodule.predict_set.regions  # type: ignore[attr-defined]
        complete = [tile for tile in self.tiles if tile[0] < before]
        self.tiles = self.tiles[len(complete) :]
        self.folder.mkdir(exist_ok=True)
        for index, tiles in groupby(complete, key=lambda tile: tile[0]):
            region = regions[index]
            top, left = region.window[:2]
            blocks = (
                (Window.square(place.top - top, place.left - left, len(heights)), heights)
                for _, place, heights in tiles
            )
            part = f"-part{trainer.global_rank}" if trainer.world_size > 1 else ""
            path = self.folder / f"{index:03d}-{Path(region.name).stem}{part}.tif"
            write_raster(path, region.grid, blocks, region.surface.z_unit)


class ValidateAtLastStep(Callback):
    """Lightning skips validation, and so the best checkpoint, when `max_steps` ends mid-epoch."""

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        trainer.should_stop |= 0 <= trainer.max_steps <= trainer.global_step
