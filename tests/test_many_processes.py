"""Training in two real processes, which talk over loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from ground import read
from runs import NARROW, TINY, logged

import dem_sr
from dem_sr.networks.weights import load_weights

WATCHED = [*TINY, "--trainer.callbacks+=witness.Witness", "--trainer.enable_progress_bar=false"]
WARNING = re.compile(r".*(?:warn|leak|deprecat|\.py:\d).*", re.IGNORECASE)
GISR = ["-c", "gisr.yaml", *NARROW, "--model.feature_weight=0"]


def start(*words, program=("-m", "dem_sr"), stderr=None, **settings):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | settings
    environment.pop("WANDB_SERVICE", None)  # this process's, which would outlive a killed run
    command = [sys.executable, *program, *map(str, words)]
    return subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        start_new_session=True,
    )


def finish(process, status=0):
    try:
        printed = process.communicate(timeout=240)[0]
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert process.returncode == status
    return printed


def assert_in_step(steps):
    first, second = (
        [json.loads(line) for line in Path(f"rank{rank}.jsonl").read_text().splitlines()]
        for rank in (0, 1)
    )
    assert [row["step"] for row in first] == [row["step"] for row in second] == steps
    for part in ("network", "discriminator"):
        assert [row[part] for row in first] == [row[part] for row in second]
        assert len({row[part] for row in first}) == len(steps)
    assert len({row["tiles"] for row in first + second}) == 2 * len(steps)


def test_gisr_is_killed_terminated_resumed_and_scored_as_by_one_process():
    words = ["fit", *GISR, *WATCHED, "--trainer.devices=2", "--trainer.max_epochs=4"]
    process, run = start(*words, HANG_AT_STEP="2"), Path("runs/gisr/001")
    while not (Path("hung0").exists() and Path("hung1").exists()):
        assert process.poll() is None
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    resume = ["fit", "-c", run / "config.yaml", "--ckpt_path", run / "checkpoints/last.ckpt"]
    finish(start(*resume, "--data.num_workers=1", TERMINATE_AT_STEP="3"), status=143)
    assert load_weights(resume[-1]).facts.steps == 3
    printed = finish(start(*resume))
    assert printed.splitlines().count(str(run)) == 1
    assert_in_step([1, 2, 3, 4])
    assert list(Path("runs/gisr").iterdir()) == [run]
    assert len(list(run.glob("wandb/offline-run-*"))) == len(list(run.glob("csv/*"))) == 3

    # Three batches for two processes: one of them gets a spare.
    words = [*GISR, *TINY, "--init", run / "best.safetensors", "--data.test_tiles=5"]
    both = [*map(str, words[1:]), "--trainer.devices=2", "--trainer.default_root_dir=two"]
    Path("both.py").write_text(f"import dem_sr\ndem_sr.test(*{both})\ndem_sr.predict(*{both})")
    finish(start(program=["both.py"]))
    alone = dem_sr.test(*words[1:])
    for figure in ("test/rmse", "test/ssim", "test/ratio_to_kriging"):
        assert logged(Path("two/test/001"), figure) == pytest.approx(logged(alone, figure), 1e-5)
    (shared,), (whole,) = Path("two").rglob("*.tif"), dem_sr.predict(*words[1:]).rglob("*.tif")
    np.testing.assert_allclose(read(shared), read(whole), atol=1e-3)


def test_cedgan_on_two_nodes():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        cluster = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    words = ["fit", "-c", "cedgan.yaml", *WATCHED, "--trainer.max_steps=3", "--data.val_tiles=1"]
    words += ["--trainer.num_nodes=2", "--model.network_args={width: 8}", "--data.epoch_tiles=12"]
    with open("stderr.txt", "a") as stderr:
        nodes = [start(*words, stderr=stderr, NODE_RANK=str(rank), **cluster) for rank in (0, 1)]
        first, second = map(finish, nodes)
    assert not WARNING.findall(Path("stderr.txt").read_text())
    assert "runs" in first
    assert "runs" not in second
    assert_in_step([1, 2, 3])
    (run,) = Path("runs/cedgan").iterdir()
    assert load_weights(run / "best.safetensors").facts.steps == 3


def test_a_script_without_a_main_guard_trains_once_and_prints_no_warning():
    flags = [*TINY, "--trainer.max_epochs=2", "--data.num_workers=1"]
    Path("script.py").write_text(f"import dem_sr\ndem_sr.fit('demo.yaml', *{flags})")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert [path.parent.name for path in Path().rglob("best.safetensors")] == ["001"]
    assert not WARNING.findall(done.stderr + done.stdout)
