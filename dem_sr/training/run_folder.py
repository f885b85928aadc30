"""A run's folder, and the loggers and callbacks that write to it."""

import os
import uuid
from itertools import count
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger
from pytorch_lightning.plugins import TorchCheckpointIO
from pytorch_lightning.utilities import rank_zero_only

from dem_sr.geo.job import staged

LAST_CHECKPOINT = Path("checkpoints", "last.ckpt")
_JOB = "slurm-job"
_INHERITED = "DEM_SR_RUN_FOLDER"  # how the processes that Lightning starts find the first one's


def is_first_process() -> bool:
    """Until the run starts, Lightning takes the first process of every node for rank 0."""
    return not rank_zero_only.rank and os.environ.get("NODE_RANK", "0") == "0"  # type: ignore[attr-defined]


def new_folder(parent: Path) -> Path:
    """`parent/001`, or the next free number, so that no run overwrites another."""
    if not is_first_process():
        return Path(os.environ.get(_INHERITED, parent))
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = parent / f"{number:03d}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    os.environ[_INHERITED] = str(folder)
    return folder


def resumed_folder(checkpoint: str | os.PathLike[str] | None) -> Path | None:
    """The run to go on with. From any but its last checkpoint, later work would be lost."""
    path = Path(checkpoint or "")
    is_last = path.parts[-2:] == LAST_CHECKPOINT.parts
    return path.parent.parent if is_last else None


def claim_for_job(folder: Path, job: str) -> None:
    """Record which cluster job writes to this run, so that the job finds it when requeued."""
    if is_first_process():
        (folder / _JOB).write_text(job)


def checkpoint_of_job(parent: Path, job: str) -> Path | None:
    """The last checkpoint of the run under `parent` that this job has claimed, if it has one."""
    claims = (claim for claim in parent.glob(f"*/{_JOB}") if claim.read_text() == job)
    saved = [path for claim in claims if (path := claim.parent / LAST_CHECKPOINT).exists()]
    return max(saved, default=None)


def loggers(folder: Path) -> list[Logger]:
    """W&B, offline unless there is a key, and CSV. A resumed run keeps its W&B identity."""
    import wandb

    os.environ.setdefault("WANDB_SILENT", "true")
    identity = folder / "wandb-id"
    if is_first_process() and not identity.exists():
        identity.write_text(uuid.uuid4().hex[:12])
    is_off = os.environ.get("WANDB_MODE") in ("offline", "dryrun", "disabled")
    is_online = not is_off and wandb.login(prompt=False, verify=False)
    offline = {} if is_online or is_off else {"mode": "offline"}
    tracker = WandbLogger(
        name=f"{folder.parent.name}-{folder.name}",
        save_dir=folder.resolve(),
        id=identity.read_text() if identity.exists() else None,
        project=os.environ.get("WANDB_PROJECT", "dem_sr"),
        resume="allow" if is_online else None,
        **offline,  # type: ignore[arg-type]
    )
    del tracker._wandb_init["anonymous"]  # Lightning always passes it, and W&B warns of it
    return [tracker, CSVLogger(folder, name="csv")]


class StagedCheckpoints(TorchCheckpointIO):
    """Lightning writes in the system's temporary folder and, if that is another disk, then copies
    over the earlier checkpoint. A kill or a full disk would lose both."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with staged(Path(path)) as draft:
            super().save_checkpoint(checkpoint, draft, storage_options)


def checkpoints(folder: Path, score: str) -> list[Callback]:
    place = folder / "checkpoints"
    return [
        ModelCheckpoint(place, "best", score, enable_version_counter=False),
        ModelCheckpoint(place, "last", enable_version_counter=False, save_on_train_epoch_end=True),
    ]
