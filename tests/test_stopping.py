"""Runs that are signalled, requeued or crash."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from runs import NARROW, TINY, wandb_records

import dem_sr
from dem_sr.networks.weights import load_weights
from dem_sr.training.gisr_module import GisrModule

FLAGS = [*TINY, *NARROW, "--model.feature_weight=0", "--data.epoch_tiles=6"]
FLAGS += ["--trainer.max_epochs=3", "--trainer.enable_progress_bar=false"]
UNLOGGED = [*FLAGS, "--trainer.logger=false"]
RUN = Path("runs/gisr/001")


def last(folder):
    return load_weights(folder / "checkpoints" / "last.ckpt")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    root = tmp_path_factory.mktemp("unbroken")
    return last(dem_sr.fit("gisr.yaml", *UNLOGGED, "--trainer.default_root_dir", root))


@pytest.fixture
def signal_at(monkeypatch):
    """Sends a signal once, from within a step of the module, at a step of the run."""

    def arrange(number, hook, step):
        usual, pending = getattr(GisrModule, hook), [number]

        def signalling(module, *batch):
            if module.global_step == step and pending:
                signal.raise_signal(pending.pop())
            return usual(module, *batch)

        monkeypatch.setattr(GisrModule, hook, signalling)

    return arrange


@pytest.mark.parametrize(
    ("hook", "step", "saved"),
    [
        ("training_step", 0, 1),
        ("training_step", 4, 5),
        ("training_step", 5, 6),
        ("validation_step", 3, 3),
    ],
)
def test_sigterm_saves_every_step_and_fails(unbroken, signal_at, hook, step, saved):
    signal_at(signal.SIGTERM, hook, step)
    with pytest.raises(SystemExit, match="143"):
        dem_sr.fit("gisr.yaml", *UNLOGGED)
    assert last(RUN).facts.steps == saved
    dem_sr.fit(RUN / "config.yaml", "--ckpt_path", RUN / "checkpoints" / "last.ckpt")
    np.testing.assert_equal(last(RUN).tensors, unbroken.tensors)


def test_a_requeued_job_goes_on_with_its_own_run(unbroken, signal_at, monkeypatch):
    Path("scontrol").write_text(
        f"#!{sys.executable}\nimport sys\nopen('asked', 'w').write(str(sys.argv[1:]))"
    )
    Path("scontrol").chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd(), prepend=os.pathsep)
    job = {"PROCID": 0, "LOCALID": 0, "NODEID": 0, "NTASKS": 1, "JOB_ID": 7, "JOB_NAME": "fit"}
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    signal_at(signal.SIGUSR1, "training_step", 1), signal_at(signal.SIGTERM, "training_step", 3)
    with pytest.raises(SystemExit, match="143"):
        dem_sr.fit("gisr.yaml", *UNLOGGED)
    assert Path("asked").read_text() == "['requeue', '7']"

    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert dem_sr.fit("gisr.yaml", *UNLOGGED, "--model.lr=0.1", "--trainer.max_steps=1") != RUN
    assert dem_sr.fit("gisr.yaml", *UNLOGGED) == RUN
    np.testing.assert_equal(last(RUN).tensors, unbroken.tensors)


def test_a_crash_shows_as_failed_in_wandb(monkeypatch):
    monkeypatch.setattr(GisrModule, "training_step", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        dem_sr.fit("gisr.yaml", *FLAGS)
    assert [r.exit.exit_code for r in wandb_records(RUN) if r.HasField("exit")] == [1]
