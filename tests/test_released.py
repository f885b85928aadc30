"""What users stored with a released version still opens, and means the same."""

from pathlib import Path

import numpy as np
import pytest
import torch
from ground import dem, rough

import dem_sr
from dem_sr.networks.registry import restore
from dem_sr.networks.weights import load_weights

CONFIGS = sorted(Path(__file__).with_name("released").glob("*/*.yaml"))


@pytest.mark.parametrize("suffix", [".ckpt", ".safetensors"])
@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_stored_weights_give_the_same_heights(config, suffix):
    if config.with_suffix(".npz").exists():  # a network of points, with its inputs
        stored = {name: torch.tensor(a) for name, a in np.load(config.with_suffix(".npz")).items()}
        heights = restore(load_weights(config.with_suffix(suffix))).on(stored).detach()
        expected = stored["heights"]
    else:
        heights = dem_sr.upscale(dem(rough(10, 12)), weights=config.with_suffix(suffix)).heights
        expected = np.load(config.with_suffix(".npy"))
    np.testing.assert_allclose(heights, expected, atol=0.02)


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_a_stored_run_resumes(config):
    folder = dem_sr.fit(
        config,
        "--ckpt_path",
        config.with_suffix(".ckpt"),
        "--trainer.max_epochs=2",
        "--trainer.default_root_dir=again",
    )
    assert load_weights(folder / "checkpoints" / "last.ckpt").facts.steps == 8
