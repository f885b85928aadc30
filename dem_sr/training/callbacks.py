"""What a run records besides losses, scores and checkpoints."""

import time
from dataclasses import asdict
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import wandb
import yaml
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.cli import SaveConfigCallback
from pytorch_lightning.loggers import WandbLogger
from torch import Tensor

from dem_sr.errors import notes
from dem_sr.geo.raster_writer import write_raster
from dem_sr.geo.window import Window
from dem_sr.networks.export import export
from dem_sr.networks.weights import load_weights
from dem_sr.report.hillshades import Panel, draw_hillshades
from dem_sr.training.batches import Batch, FixedBatches

_PICTURED_TILES = 4


class SaveConfig(SaveConfigCallback):
    """The resolved config, in the run's folder and in W&B."""

    def save_config(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        text = self.parser.dump(self.config, skip_unset=False)
        (Path(trainer.default_root_dir) / self.config_filename).write_text(text, "utf-8")
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                logger.experiment.config.update(yaml.safe_load(text), allow_val_change=True)


def _as_given(batch: Batch) -> Tensor:
    if "coarse" in batch:
        return batch["coarse"]
    return batch["kriged"].where(batch["mask"] > 0.25, np.nan)


class Pictures(Callback):
    """Hillshades of the same few tiles after each validation and test."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.rows = folder, list[Panel]()

    def _collect(self, output: Tensor, batch: Batch, index: int, batches: float) -> None:
        if index % max(batches // _PICTURED_TILES, 1) == 0 and len(self.rows) < _PICTURED_TILES:
            tiles = {
                "input": _as_given(batch),
                "kriging": batch["kriged"],
                "output": output,
                "truth": batch["truth"],
            }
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
        tiles = []
        if not batch["is_spare"]:
            restored = output.where(batch["truth"].isfinite(), np.nan)[:, 0].cpu().numpy()
            places = batches.batches[batch["number"]][1]
            tiles = [(*place, tile) for place, tile in zip(places, restored, strict=True)]
        by_rank = [tiles] * trainer.world_size
        if trainer.world_size > 1:
            torch.distributed.all_gather_object(by_rank, tiles)
        if trainer.is_global_zero:
            self.tiles += chain(*by_rank)
            self._write(trainer, before=self.tiles[-1][0])

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero:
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
            path = self.folder / f"{index:03d}-{Path(region.name).stem}.tif"
            write_raster(path, region.grid, blocks, region.surface.z_unit)


class Throughput(Callback):
    """Tiles and cells trained on each second, by all processes, loading included."""

    def __init__(self) -> None:
        self.since, self.tiles, self.cells = time.perf_counter(), 0, 0

    def on_train_epoch_start(self, *_: Any) -> None:
        self.since, self.tiles, self.cells = time.perf_counter(), 0, 0

    def on_train_batch_end(self, trainer: Trainer, *step: Any, **_: Any) -> None:
        module, _output, batch = step[:3]
        self.tiles += trainer.world_size * len(batch["truth"])
        self.cells += trainer.world_size * batch["truth"].numel()
        spent = time.perf_counter() - self.since
        module.log("train/tiles_per_second", self.tiles / spent)
        module.log("train/cells_per_second", self.cells / spent)


class BestWeights(Callback):
    """The best checkpoint's network as `best.safetensors`, and as a W&B artifact."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        best = self.folder / "checkpoints" / "best.ckpt"
        best = best if best.exists() else best.with_stem("last")  # it ended before any validation
        if not (trainer.is_global_zero and best.exists()):
            return
        path = export(best, self.folder / "best.safetensors", overwrite=True)
        facts = load_weights(path).facts
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                artifact = wandb.Artifact(facts.network, "model", metadata=asdict(facts))
                artifact.add_file(str(path))
                logger.experiment.log_artifact(artifact)


class GainOverStart(Callback):
    """Says whether fine-tuning helped, on ground that it did not train on."""

    def __init__(self, score: str) -> None:
        self.name, self.figures = score.removeprefix("val/"), list[float]()

    def on_validation_end(self, trainer: Trainer, pl_module: Any) -> None:
        self.figures.append(pl_module.val_scores[self.name])

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero and len(self.figures) > 1:
            start, best = self.figures[0], min(self.figures[1:])
            notes.warning(
                "on the validation ground, RMSE went from %.3f to %.3f of %s's%s",
                *(start, best, self.name.removeprefix("ratio_to_")),
                "" if best < start else ", so the starting weights are the better",
            )


class ValidateAtLastStep(Callback):
    """Lightning skips validation, and so the best checkpoint, when `max_steps` ends mid-epoch."""

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        trainer.should_stop |= 0 <= trainer.max_steps <= trainer.global_step
