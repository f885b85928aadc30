"""The training commands, through the command line."""

import csv
from pathlib import Path

import numpy as np
import pytest
import torch
from ground import read, real, rmse, write
from rasterio import open as open_raster
from safetensors.torch import save_file
from torchvision.models.vgg import cfgs, make_layers

import dem_sr
from dem_sr.geo.embedded import jacksboro
from dem_sr.networks.weights import load_weights
from dem_sr.training.commands import CONFIGS
from dem_sr.training.demo import demo
from dem_sr.training.gisr_module import GisrModule

TINY = ["--data.tile=32", "--data.batch_size=2", "--data.epoch_tiles=4", "--data.val_tiles=5"]
TINY += ["--trainer.log_every_n_steps=1", "--trainer.accelerator=cpu"]
NARROW = ['--model.network_args={"width": 8, "blocks": 1}']
HEIGHTS_ONLY = ["--model.feature_weight=0", "--model.adversarial_weight=0"]
SMALL_GISR = ["-c", "gisr.yaml", *TINY, *NARROW, *HEIGHTS_ONLY]


@pytest.fixture(scope="module")
def vgg(tmp_path_factory):
    path = tmp_path_factory.mktemp("vgg") / "vgg.safetensors"
    save_file({f"features.{k}": v for k, v in make_layers(cfgs["D"]).state_dict().items()}, path)
    return path


@pytest.fixture
def train(cli):
    return lambda *words: Path(cli(*words).out.splitlines()[-1])


def logged(folder, name):
    tables = sorted(folder.glob("csv/*/metrics.csv"))
    rows = (row for table in tables for row in csv.DictReader(table.read_text().splitlines()))
    return [float(row[name]) for row in rows if row.get(name)]


def tensors(folder):
    return load_weights(folder / "checkpoints" / "last.ckpt").tensors


@pytest.mark.parametrize("config", sorted(path.name for path in CONFIGS.glob("*.yaml")))
def test_every_config_trains_and_its_weights_upscale(train, cli, vgg, config):
    folder = train("fit", "-c", config, *TINY, "--trainer.max_steps=1", "--model.vgg_weights", vgg)
    assert np.isfinite(logged(folder, "val/rmse")).tolist() == [True]
    if config in ("gisr.yaml", "gisr-paper.yaml"):
        for term in ("height", "feature", "adversarial", "discriminator"):
            assert np.isfinite(logged(folder, f"train/{term}_loss")).tolist() == [True]
    assert list(folder.glob("pictures/val-*.png"))
    (record,) = folder.glob("wandb/offline-run-*/*.wandb")
    assert b"val/kriging_rmse" in record.read_bytes()

    weights = folder / "checkpoints" / "best.ckpt"
    cli("upscale", write("in.tif", real(12, 14)), "out.tif", "--weights", weights)
    cli("upscale", "in.tif", "kriged.tif", "--method", "kriging")
    assert rmse(read("out.tif") - read("kriged.tif")) < 0.3 * real(12, 14).std()


def test_an_interrupted_run_resumes_to_the_same_weights(train, monkeypatch, capsys):
    words = ["fit", *SMALL_GISR, "--trainer.max_epochs=3", "--trainer.logger=false"]
    unbroken, step = train(*words), GisrModule.training_step

    def interrupt(module, *batch):
        if module.global_step == 3:
            raise KeyboardInterrupt
        return step(module, *batch)

    with monkeypatch.context() as patch:
        patch.setattr(GisrModule, "training_step", interrupt)
        with pytest.raises(SystemExit):
            train(*words)
    resumed = train(*capsys.readouterr().err.split("to resume: dem-sr ")[1].split())
    assert resumed.name == "002"
    np.testing.assert_equal(tensors(resumed), tensors(unbroken))


def test_init_starts_from_the_shipped_weights(train):
    flags = [*TINY, "--trainer.max_steps=1", "--trainer.logger=false", "--model.lr=1e-5"]
    tuned = tensors(train("fit", "-c", "gisr-fast.yaml", "--init", "gisr-fast", *flags))
    change = np.abs(tuned["layer0"] - load_weights("gisr-fast").tensors["layer0"]).max()
    assert 0 < change < 1e-4


def test_validate_test_and_predict(train):
    run = train("fit", *SMALL_GISR, "--trainer.max_steps=2")
    words = ["-c", run / "config.yaml", "--ckpt_path", run / "checkpoints" / "best.ckpt"]
    assert logged(train("validate", *words), "val/rmse") == pytest.approx(logged(run, "val/rmse"))
    (error,) = logged(train("test", *words), "test/rmse")
    (path,) = (dem_sr.predict(*words[1:]) / "predictions").iterdir()
    whole = jacksboro()
    with open_raster(path) as raster:
        assert raster.crs == whole.grid.crs
    truth = whole.read(whole.grid.covering(dem_sr.read(path).grid))
    assert rmse(read(path) - truth) == pytest.approx(error, rel=1e-4)


def test_the_demo_beats_both_baselines(capsys):
    folder = demo("--trainer.max_steps=60", "--trainer.max_time=null", "--trainer.logger=false")
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[-4:-1]]
    errors = {row[0]: float(row[2]) for row in rows}
    assert errors["network"] < min(errors["kriging"], errors["bicubic"])
    assert np.isfinite(read(folder / "restored.tif")).all()
    assert (folder / "hillshade.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--data.root nowhere", "nowhere"),
        ("--data.root empty", "no raster"),
        ("--data.root small.tif", "smaller than a tile"),
        ("--data.root flat.tif", "flat"),
        ("--data.scale 5", "--data.scale"),
        ("--data.colour red", "colour"),
        ("--data.context true", "--data.context false"),
        ("--model.network unet", "gisr-fast"),
        ("--model.feature_weight 1 --model.vgg_weights none.pth", "--model.feature_weight 0"),
        ("--init gisr-fast", "-c gisr-fast.yaml"),
        ("--ckpt_path missing.ckpt", "missing.ckpt"),
        ("-c other.yaml", "gisr-paper.yaml"),
    ],
)
def test_a_fault_gets_one_line_before_training(refused, words, cause):
    Path("empty").mkdir()
    write("small.tif", real(20, 200)), write("flat.tif", np.full((200, 200), 5))
    assert cause in refused("fit", *SMALL_GISR, *words.split())


def test_testing_needs_weights(refused):
    assert "--ckpt_path" in refused("test", *SMALL_GISR)


def test_a_weight_of_zero_builds_nothing():
    module = GisrModule(feature_weight=0, adversarial_weight=0)
    assert (module.discriminator, module.feature_loss) == (None, None)
    assert isinstance(module.configure_optimizers(), torch.optim.AdamW)
