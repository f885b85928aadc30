import json
from pathlib import Path

import pytest
import yaml

import dem_sr
from dem_sr.studies.lab import Lab
from dem_sr.studies.plan import STUDIES, Budget, read_plan
from dem_sr.training import commands
from dem_sr.training.point_data import PointDataModule
from dem_sr.training.tile_data import TileDataModule

ONE_STEP = {
    "trainer.max_steps": 1,
    "trainer.logger": False,
    "data.val_tiles": 2,
    "data.batch_size": 2,
}


def shrunk(name, experiment, rows, **budget):
    """A packaged study with less to do."""
    plan = yaml.safe_load((STUDIES / f"{name}.yaml").read_text())
    kept = plan["experiments"][experiment]
    kept["rows"] = {row: kept["rows"][row] for row in rows}
    plan["quick"] |= budget
    flags = plan["quick"].setdefault("flags", {})
    flags["all"] = flags.get("all", {}) | ONE_STEP
    Path("study.yaml").write_text(
        yaml.safe_dump(plan | {"experiments": {experiment: kept}}, sort_keys=False)
    )
    return "study", "study.yaml", "--quick"


def tables(cli, words):
    report = Path(cli(*words).out.splitlines()[-1])
    assert "The paper: " in report.read_text()
    (found,) = json.loads(report.with_suffix(".json").read_text()).values()
    return found


@pytest.mark.parametrize("path", sorted(STUDIES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_packaged_study_names_real_configs(path):
    rows = [row for each in read_plan(path).experiments.values() for row in each.rows.values()]
    assert all(
        row.method or row.weights or (commands.CONFIGS / row.config).is_file() for row in rows
    )


def test_an_upscaling_study_trains_once(cli, monkeypatch):
    words = shrunk("gisr", "methods", ["bicubic", "kriging", "SRCNN"])
    first = tables(cli, words)
    bicubic, kriging, srcnn = first[0]
    assert bicubic["of bicubic"] == 1 > kriging["of bicubic"]
    assert srcnn["steps"] == 1
    monkeypatch.setattr(commands, "fit", None)
    assert tables(cli, words) == first


def test_a_study_of_tiles(cli):
    ((row,),) = tables(cli, shrunk("cedgan", "slope", ["cedgan.yaml"], tiles=4))
    assert row["kriging"] < row["IDW"] < row["CEDGAN"]


def test_trainers_are_compared_on_equal_layouts(cli):
    words = shrunk("mlp", "trainers", ["lm", "gd"], side=12, parameters={"mlp": {"epochs": 2}})
    _, (lm, gd), *_, (pair,) = tables(cli, words)
    assert set(gd) - set(lm) == {"80,80,80,80,80"}
    assert pair["difference"] < 0


def test_interpolators_with_sinks_and_profiles(cli):
    overall, *_, sinks, profiles = tables(
        cli, shrunk("interpolators", "methods", ["IDW", "kriging"], side=30)
    )
    assert [row["of the best"] > 1 for row in overall] == [True, False]
    assert (sinks[-1]["method"], len(profiles[0])) == ("truth", 4)


def test_no_network_trains_on_the_ground_that_is_scored():
    (scored,) = Lab(Path(), Budget(), None, None, None, None).test_regions
    for data in (
        TileDataModule(tile=32, block=128),
        TileDataModule(tile=112, block=128),
        PointDataModule(block=128),
    ):
        assert [region.window for region in data.splits["test"]] == [scored.window]


def test_a_fault_gets_one_line(refused):
    Path("bad.yaml").write_text("title: x\nexperiments: {a: {kind: other}}")
    assert "interpolators" in refused("study", "other")
    assert "not a study" in refused("study", "bad.yaml")
    assert "alpha-beta" in refused("study", "gisr", "--only", "gamma")
    assert "nowhere" in refused("study", "svr", "--data", "nowhere")
    with pytest.raises(dem_sr.DemError, match="--seconds"):
        dem_sr.study("gisr", seconds=0)
