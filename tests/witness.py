"""A callback through which each training process says what it holds."""

import hashlib
import json
import os
import signal
import time
from pathlib import Path

from pytorch_lightning import Callback


def _digest(tensors):
    return hashlib.sha256(b"".join(t.detach().numpy().tobytes() for t in tensors)).hexdigest()


class Witness(Callback):
    def on_train_batch_start(self, trainer, *_):
        if os.environ.get("HANG_AT_STEP") == str(trainer.global_step):
            Path(f"hung{trainer.global_rank}").touch()
            time.sleep(300)

    def on_validation_batch_start(self, trainer, *_):
        if os.environ.get("TERMINATE_AT_STEP") == str(trainer.global_step) and trainer.global_rank:
            del os.environ["TERMINATE_AT_STEP"]
            os.killpg(0, signal.SIGTERM)  # as a cluster does: all ranks, and their workers

    def on_train_batch_end(self, trainer, module, _output, batch, _):
        row = {"step": trainer.global_step, "tiles": _digest([batch["truth"]])}
        row |= {n: _digest(getattr(module, n).parameters()) for n in ("network", "discriminator")}
        with open(f"rank{trainer.global_rank}.jsonl", "a") as file:
            print(json.dumps(row), file=file)
