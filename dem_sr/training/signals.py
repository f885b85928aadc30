"""Stopping on SIGTERM, and requeueing on SLURM's warning, with a checkpoint saved first."""

import os
import signal
import subprocess
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.trainer.connectors.signal_connector import _SignalConnector

from dem_sr.errors import notes


class NotedSignals(_SignalConnector):
    """Signal handlers that only set a flag, which `ActOnSignals` reads between batches.

    Lightning's own handlers save and broadcast at once. A signal can arrive in the middle of a
    step or of another collective operation, so they can save half a step, or hang.
    """

    must_stop = must_requeue = False

    def _sigterm_notifier_fn(self, *_: Any, **__: Any) -> None:
        self.must_stop = True

    def _sigterm_handler_fn(self, *_: Any, **__: Any) -> None:
        """Lightning's would say that the signal is ignored."""

    def _slurm_sigusr_handler_fn(self, *_: Any, **__: Any) -> None:
        self.must_requeue = True


class ActOnSignals(Callback):
    """Makes all processes save and stop at the same batch, whichever of them was signalled.

    Args:
        checkpoint: Where to save the run, or None if there is nothing to save.
    """

    def __init__(self, checkpoint: Path | None) -> None:
        self.checkpoint = checkpoint

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        # Lightning cannot resume exactly from an epoch's last batch, so a later hook saves that.
        if not trainer.is_last_batch:
            self._act(trainer)

    def _act(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        noted = trainer._signal_connector
        assert isinstance(noted, NotedSignals)

        def in_any_process(flag: bool) -> bool:
            return trainer.strategy.reduce_boolean_decision(flag, all=False)

        if not in_any_process(noted.must_stop or noted.must_requeue):
            return
        if self.checkpoint and not trainer.sanity_checking:
            trainer.save_checkpoint(self.checkpoint, weights_only=False)
        if in_any_process(noted.must_requeue) and trainer.is_global_zero:
            _requeue()
        noted.must_requeue = False
        if in_any_process(noted.must_stop):
            # Lightning kills a node's first process as soon as one that it started has failed.
            raise SystemExit(0 if trainer.local_rank else 128 + signal.SIGTERM)

    on_train_epoch_end = on_validation_batch_end = _act
    on_test_batch_end = on_predict_batch_end = _act


def slurm_job() -> str | None:
    """The name that `scontrol` knows this job by. It stays the same when the job is requeued."""
    if array := os.environ.get("SLURM_ARRAY_JOB_ID"):
        return f"{array}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    return os.environ.get("SLURM_JOB_ID")


def _requeue() -> None:
    """Training goes on meanwhile. SLURM ends it with SIGTERM, which saves it once more."""
    try:
        subprocess.run(["scontrol", "requeue", str(slurm_job())], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        notes.warning("saved a checkpoint, but could not requeue the job: %s", error)
