"""The training commands, through the command line."""

import json
import pickle
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from ground import dem, read, real, rmse, scatter, write, write_table
from rasterio import Affine
from rasterio import open as open_raster
from runs import NARROW, SMALL, TINY, logged, wandb_history, wandb_records
from safetensors.torch import save_file
from torchvision.models.vgg import cfgs, make_layers

import dem_sr
from dem_sr.geo.embedded import jacksboro
from dem_sr.networks.registry import restore
from dem_sr.networks.weights import load_weights
from dem_sr.training import dashboard
from dem_sr.training.commands import CONFIGS
from dem_sr.training.demo import demo
from dem_sr.training.gisr_module import GisrModule
from dem_sr.training.point_data import PointDataModule
from dem_sr.training.run_folder import StagedCheckpoints
from dem_sr.training.tile_data import TileDataModule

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


def tensors(folder):
    return load_weights(folder / "checkpoints" / "last.ckpt").tensors


def assert_is_the_networks_own_output(weights):
    """On one tile, the command must give what torch gives for the DataModule's batch."""
    loaded = load_weights(weights)
    if loaded.facts.layout:
        batch = PointDataModule(val_tiles=1).val_set[0]
        rows, cols = np.nonzero(batch["mask"][0, 0].numpy())
        points = dem_sr.Points(cols, -rows, batch["samples"][0, 0, rows, cols].numpy())
        like = dem(np.zeros((32, 32)), Affine(1, 0, -0.5, 0, -1, 0.5), None)
        heights = dem_sr.grid(points, like=like, weights=weights).heights
        # `grid` blends overlapping tiles of its own cells, so it only comes near this one tile.
        own = restore(loaded).on(batch)[0, 0].detach().numpy()
        assert rmse(heights - own) < 0.25 * rmse(batch["kriged"][0, 0].numpy() - own)
    else:
        batch = TileDataModule(tile=32, coarsening="mean", val_tiles=1).val_set[0]
        heights = dem_sr.upscale(dem(batch["coarse"][0, 0].numpy()), weights=weights).heights
        np.testing.assert_allclose(heights, restore(loaded).on(batch)[0, 0].detach(), atol=0.01)


def narrowed(config):
    """Flags that keep a config's own network arguments, but make it small."""
    model = yaml.safe_load((CONFIGS / config).read_text())["model"]["init_args"]
    sizes = {k: v for k, v in SMALL[model["network"]].items() if k in ("width", "depth", "blocks")}
    arguments = json.dumps(model.get("network_args", {}) | sizes)
    return [f"--model.network_args={arguments}", "--model.discriminator_width=8"]


@pytest.mark.parametrize("config", sorted(path.name for path in CONFIGS.glob("*.yaml")))
def test_every_config_trains_and_its_weights_restore(train, cli, refused, vgg, config):
    flags = ["--model.vgg_weights", vgg] * (config in ("gisr.yaml", "gisr-paper.yaml"))
    steps = ["--trainer.max_steps=1", "--trainer.check_val_every_n_epoch=1"]
    folder = train("fit", "-c", config, *TINY, *steps, *flags, *narrowed(config))
    assert np.isfinite(logged(folder, "val/rmse")).tolist() == [True]
    for term in ("height", "feature", "adversarial", "discriminator") if flags else ():
        assert np.isfinite(logged(folder, f"train/{term}_loss")).tolist() == [True]

    weights, (points, grid) = folder / "best.safetensors", scatter()
    write("in.tif", real(12, 14)), write_table("in.csv", points.x, points.y, points.z)
    jobs = [
        ["upscale", "in.tif"],
        ["grid", "--like", write("like.tif", real(*grid.shape)), "in.csv"],
    ]
    facts = load_weights(weights).facts
    job, other = jobs[::-1] if facts.layout else jobs
    cli(*job, "out.tif", "--weights", weights, *["--method", facts.network] * bool(facts.layout))
    if config in ("cedgan.yaml", "cedgan-paper.yaml", "srcnn.yaml", "srresnet.yaml", "tfasr.yaml"):
        assert_is_the_networks_own_output(weights)  # untrained, these are far from any ground
    else:
        cli(*job, "kriged.tif", "--method", "kriging")
        assert 0 < rmse(read("out.tif") - read("kriged.tif")) < 0.3 * real(*grid.shape).std()
    assert job[0] in refused(*other, "wrong.tif", "--weights", weights)


def test_an_offline_run_holds_what_the_dashboard_shows(train, vgg):
    flags = ["--trainer.max_epochs=2", "--model.slope_weight=1", "--model.vgg_weights", vgg]
    folder = train("fit", "-c", "gisr.yaml", *TINY, *NARROW, *flags)
    history, records = wandb_history(folder), list(wandb_records(folder))
    assert list(map(float, history["val/rmse"])) == pytest.approx(logged(folder, "val/rmse"))
    assert min(map(float, history["train/tiles_per_second"])) > 0
    assert len(list(folder.glob("wandb/offline*/files/media/images/val/*.png"))) == 2
    settings = "".join(str(record.config) + str(record.run.config) for record in records)
    assert "adversarial_weight" in settings
    (artifact,) = (record.artifact for record in records if record.artifact.type == "model")
    assert [entry.path for entry in artifact.manifest.contents] == ["best.safetensors"]

    assert [record.exit.exit_code for record in records if record.HasField("exit")] == [0]

    flags = [*TINY, *narrowed("cedgan.yaml"), "--trainer.max_steps=1"]
    points = wandb_history(train("fit", "-c", "cedgan.yaml", *flags))
    space = dashboard.workspace("someone", "dem_sr")
    panels = [panel for section in space.sections for panel in section.panels]
    series = {
        getattr(key, "name", key) for p in panels for key in getattr(p, "y", None) or p.media_keys
    }
    assert len(series) > 20
    assert series <= {*history, *points}
    assert "val/ratio_to_idw" in space._to_model().model_dump_json()


def test_a_run_that_ends_before_validation_still_gives_weights(train):
    flags = ["--trainer.max_steps=1", "--trainer.logger=false"]
    folder = train("fit", "-c", "cedgan-paper.yaml", *TINY, *flags, *narrowed("cedgan-paper.yaml"))
    assert load_weights(folder / "best.safetensors").facts.scores == {}


def test_the_dashboard_needs_the_service():
    with pytest.raises(dem_sr.DemError, match="wandb login"):
        dashboard.save_dashboard()


def test_cedgan_learns_and_validates_beside_the_methods_of_grid(train):
    flags = ["--data.batch_size=8", "--data.epoch_tiles=800", "--trainer.max_epochs=1"]
    flags += ["--model.network_args={width: 16, scaling: tile, mask: true}", "--model.lr=0.01"]
    flags += ["--model.discriminator_width=8"]
    folder = train("fit", "-c", "cedgan.yaml", *TINY, *flags, "--data.val_tiles=1")
    heights = logged(folder, "train/height_loss")
    assert np.mean(heights[-10:]) < np.mean(heights[:10]) - 0.5

    batch = PointDataModule(val_tiles=1).val_set[0]
    truth, mask = batch["truth"][0, 0].numpy(), batch["mask"][0, 0].numpy() > 0
    assert np.flatnonzero(mask[0]).tolist() == [0, 3, 7, 10, 14, 17, 21, 24, 28, 31]
    rows, cols = np.nonzero(mask)
    like = dem(truth, Affine(1, 0, -0.5, 0, -1, 0.5), None)
    for method in ("idw", "kriging"):
        gridded = dem_sr.grid(dem_sr.Points(cols, -rows, truth[mask]), like=like, method=method)
        assert logged(folder, f"val/{method}_rmse") == pytest.approx(
            [rmse(gridded.heights - truth)], 0.01
        )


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


@pytest.mark.parametrize("config", ["gisr.yaml", "cedgan.yaml", "gisr-points.yaml"])
def test_workers_change_no_weight(train, config):
    words = ["fit", "-c", config, *TINY, *narrowed(config), "--trainer.logger=false"]
    words += ["--trainer.max_epochs=2", *HEIGHTS_ONLY * (config == "gisr.yaml")]
    np.testing.assert_equal(tensors(train(*words, "--data.num_workers=2")), tensors(train(*words)))


@pytest.mark.parametrize(
    "kind", [TileDataModule, PointDataModule, partial(PointDataModule, layout="mix")]
)
def test_batches_can_be_sent_to_workers_that_are_not_forked(kind):
    data = kind(batch_size=2, val_tiles=2)
    batches = data.train_dataloader().dataset, data.val_dataloader().dataset
    data.trainer = lambda: "as a Trainer does, this cannot be pickled"
    for sent, kept in zip(pickle.loads(pickle.dumps(batches)), batches, strict=True):
        assert torch.equal(sent[0]["truth"].nan_to_num(), kept[0]["truth"].nan_to_num())


def test_init_starts_from_the_shipped_weights(train):
    flags = [*TINY, "--trainer.max_steps=1", "--trainer.logger=false", "--model.lr=1e-5"]
    tuned = tensors(train("fit", "-c", "gisr-fast.yaml", "--init", "gisr-fast", *flags))
    change = np.abs(tuned["layer0"] - load_weights("gisr-fast").tensors["layer0"]).max()
    assert 0 < change < 1e-4


def test_fine_tuning_says_when_it_did_harm(cli):
    flags = [*TINY, "--trainer.max_steps=2", "--trainer.logger=false", "--model.lr=1"]
    printed = cli("fit", "-c", "gisr-fast.yaml", "--init", "gisr-fast", *flags)
    start, best = map(float, re.search(r"from ([\d.]+) to ([\d.]+)", printed.err).groups())
    assert start < min(best, 1)
    assert "starting weights are the better" in printed.err


def test_a_checkpoint_cut_short_leaves_the_earlier_one(monkeypatch):
    def full_disk(source, target):
        Path(target).write_bytes(b"half")
        raise OSError("No space left on device")

    StagedCheckpoints().save_checkpoint({"epoch": 1}, "run/last.ckpt")
    monkeypatch.setattr(shutil, "move", full_disk)
    with pytest.raises(OSError, match="space"):
        StagedCheckpoints().save_checkpoint({"epoch": 2}, "run/last.ckpt")
    assert torch.load("run/last.ckpt") == {"epoch": 1}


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
        ("--model.network srresnet --data.scale 2", "{scale: 2}"),
        ("--model.network cedgan --model.network_args {}", "cedgan"),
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
