"""`fit`, `validate`, `test` and `predict`: LightningCLI with this project's defaults."""

import hashlib
import logging
import os
import shlex
import warnings
from pathlib import Path
from typing import Any

import yaml
from jsonargparse import ArgumentError, Namespace
from pytorch_lightning import LightningDataModule, LightningModule, Trainer
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI
from pytorch_lightning.loggers import WandbLogger
from pytorch_lightning.utilities import rank_zero_only
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from dem_sr.errors import DemError, notes
from dem_sr.networks.weights import load_weights
from dem_sr.training import run_folder
from dem_sr.training.callbacks import (
    BestWeights,
    GainOverStart,
    Pictures,
    Predictions,
    SaveConfig,
    Throughput,
    ValidateAtLastStep,
)
from dem_sr.training.hardware import best_precision
from dem_sr.training.signals import ActOnSignals, NotedSignals, slurm_job

CONFIGS = Path(__file__).parents[1] / "configs"
type Word = str | os.PathLike[str] | float

_NOISE = (
    ".*does not have many workers.*",
    ".*is smaller than the logging interval.*",
    ".*exists and is not empty.*",
    ".*LeafSpec.*",
    ".*when logging on epoch level in distributed setting.*",  # torchmetrics has synced them
    ".*LightningCLI's args parameter.*",
    ".*was called before the ``update`` method.*",  # in a process that had only a spare batch
    ".*is not supported by the model summary.*",
    ".*your dataloader is not resumable.*",  # the DataModule resumes it
    ".*use of fork.* may lead to deadlocks.*",  # the workers touch none of W&B's threads' locks
)


class Run(LightningCLI):
    """One command, from parsing to its end. `folder` holds what it wrote."""

    folder: Path

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument(
            "--init",
            type=str | None,
            help="Start from these weights: a .ckpt or .safetensors file, or gisr-fast.",
        )

    def _parse_ckpt_path(self) -> None:
        """Lightning's would import whatever class the checkpoint names."""

    def instantiate_classes(self) -> None:
        """Lightning's own calls a method that jsonargparse 5 has renamed."""
        self.config_init = self.parser.instantiate(self.config)
        self.datamodule = self._get(self.config_init, "data")
        self.model = self._get(self.config_init, "model")
        self.trainer = self.instantiate_trainer()

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        stage = str(self.subcommand)
        config: Namespace = self.config_init[stage]
        parent = Path(config.trainer.default_root_dir or Path("runs", self.model.network_name))
        job = self._job() if stage == "fit" else None
        if job and int(os.environ.get("SLURM_RESTART_COUNT", 0)):
            given = run_folder.resumed_folder(config.ckpt_path)
            saved = None if given else run_folder.checkpoint_of_job(parent, job)
            config.ckpt_path = saved or config.ckpt_path
        checkpoint = config.ckpt_path
        self.datamodule.check(stage)
        if source := checkpoint or config.init:
            self.model.start_from(load_weights(source))
        elif stage != "fit":
            raise DemError(f"{stage} needs trained weights. Give --ckpt_path or --init.")
        if stage == "fit" and checkpoint and Path(checkpoint).suffix != ".ckpt":
            raise DemError(f"{checkpoint} holds no run to resume. To fine-tune it, give --init.")
        self.model.check(stage, self.datamodule)
        if stage != "fit":  # the weights are loaded, and nothing else in a checkpoint is needed
            config.ckpt_path = None

        resumed = run_folder.resumed_folder(checkpoint) if stage == "fit" else None
        self.folder = resumed or run_folder.new_folder(parent if stage == "fit" else parent / stage)
        if job:
            run_folder.claim_for_job(self.folder, job)
        callbacks = [Pictures(self.folder / "pictures"), Predictions(self.folder / "predictions")]
        callbacks.append(Throughput())
        score = f"val/ratio_to_{next(iter(self.datamodule.baselines))}"
        is_saved = stage == "fit" and config.trainer.enable_checkpointing is not False
        callbacks.append(
            ActOnSignals(self.folder / run_folder.LAST_CHECKPOINT if is_saved else None)
        )
        if is_saved:
            callbacks += [ValidateAtLastStep(), BestWeights(self.folder)]
            callbacks += run_folder.checkpoints(self.folder, score)
        self.trainer_defaults["callbacks"] = callbacks
        if config.trainer.logger in (None, True):
            kwargs["logger"] = stage != "predict" and run_folder.loggers(self.folder)
        precision = config.trainer.precision or best_precision(config.trainer.accelerator)
        if not config.trainer.plugins:
            kwargs["plugins"] = [run_folder.StagedCheckpoints()]
        if stage == "fit" and config.init and not checkpoint:
            kwargs["num_sanity_val_steps"] = -1  # all of validation, for `GainOverStart`
            callbacks.append(GainOverStart(score))
        trainer = super().instantiate_trainer(
            default_root_dir=self.folder, precision=precision, **kwargs
        )
        trainer._signal_connector = NotedSignals(trainer)
        return trainer

    def _job(self) -> str | None:
        """The SLURM job, with a digest of the settings, as one job may run several fits.

        The time limit is left out, because job scripts compute it from the time that remains.
        """
        if not (job := slurm_job()):
            return None
        settings = yaml.safe_load(self._parser("fit").dump(self.config["fit"]))
        settings["trainer"].pop("max_time", None)
        return f"{job} {hashlib.sha256(yaml.safe_dump(settings).encode()).hexdigest()}"

    def _prepare_subcommand_kwargs(self, subcommand: str) -> dict[str, Any]:
        kwargs = super()._prepare_subcommand_kwargs(subcommand) | {"weights_only": True}
        return kwargs | ({"return_predictions": False} if subcommand == "predict" else {})

    def _run_subcommand(self, subcommand: str) -> None:
        status = 1
        try:
            super()._run_subcommand(subcommand)
            status = 0
        except BaseException:
            last = self.folder / run_folder.LAST_CHECKPOINT
            if self.trainer.is_global_zero and last.exists():
                words = ["fit", "-c", str(self.folder / "config.yaml"), "--ckpt_path", str(last)]
                notes.warning("to resume: dem-sr %s", shlex.join(words))
            raise
        finally:
            for logger in self.trainer.loggers:
                if isinstance(logger, WandbLogger) and self.trainer.is_global_zero:
                    logger.experiment.finish(exit_code=status)


def _with_packaged_configs(words: list[str]) -> list[str]:
    split = [part for word in words for part in _split_config_flag(word)]
    for index, word in enumerate(split[1:], 1):
        if split[index - 1] in ("-c", "--config") and not os.path.exists(word):
            if not (CONFIGS / word).is_file():
                names = ", ".join(sorted(path.name for path in CONFIGS.glob("*.yaml")))
                raise DemError(f"there is no config {word}. The packaged ones are {names}.")
            split[index] = str(CONFIGS / word)
    return split


def _split_config_flag(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith(("--config=", "-c=")) else [word]


def _is_no_advert(record: logging.LogRecord) -> bool:
    return "Tip: For seamless cloud" not in str(record.msg)


def run(stage: str, words: list[str]) -> Path:
    """Run a training command as the command line gives it, and return its folder."""
    if not {"-c", "--config", "--model", "-h", "--help"} & {word.split("=")[0] for word in words}:
        raise DemError(f"{stage} needs a config. Try: dem-sr {stage} -c gisr.yaml")
    logging.getLogger("pytorch_lightning.utilities.rank_zero").addFilter(_is_no_advert)
    quiet = {"exit_on_error": False}
    with warnings.catch_warnings():
        for pattern in _NOISE:
            warnings.filterwarnings("ignore", pattern)
        try:
            return Run(
                LightningModule,
                LightningDataModule,
                SaveConfig,
                {"save_to_log_dir": False},
                seed_everything_default=0,
                parser_kwargs={"prog": "dem-sr", **quiet, stage: quiet},
                subclass_mode_model=True,
                subclass_mode_data=True,
                args=[stage, *_with_packaged_configs(words)],
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
            ).folder
        except (ArgumentError, MisconfigurationException) as error:
            raise DemError(str(error)) from error
        except ValueError as error:  # the parser wraps what a constructor raises
            if isinstance(error.__cause__, DemError):
                raise error.__cause__ from None
            raise


def run_and_print(stage: str, words: list[str]) -> None:
    rank_zero_only(print)(run(stage, words))


def fit(config: Word, *flags: Word) -> Path:
    """Train, as in `fit("gisr.yaml", "--data.root", "dems/")`. Returns the run's folder."""
    return run("fit", ["-c", *map(str, [config, *flags])])


def validate(config: Word, *flags: Word) -> Path:
    """Score `--ckpt_path` or `--init` on the validation tiles."""
    return run("validate", ["-c", *map(str, [config, *flags])])


def test(config: Word, *flags: Word) -> Path:
    """Score `--ckpt_path` or `--init` on the test tiles."""
    return run("test", ["-c", *map(str, [config, *flags])])


def predict(config: Word, *flags: Word) -> Path:
    """Restore the test tiles, into GeoTIFFs in the returned folder's `predictions`."""
    return run("predict", ["-c", *map(str, [config, *flags])])
