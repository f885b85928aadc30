"""gisr-points, and `auto`'s choice between it and kriging."""

import re
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import torch
from ground import PLACE, UTM, centres, dem, plane, read, real, rmse, write, write_table
from scipy.ndimage import gaussian_filter

import dem_sr
from dem_sr.networks.registry import restore
from dem_sr.networks.weights import load_weights
from dem_sr.restore.learned import corrected
from dem_sr.restore.learned.corrector import Corrector
from dem_sr.sampling import layouts
from dem_sr.training.point_data import PointDataModule

TRUTH = real(240, 280)
GRID = dem(TRUTH).grid


def survey(share=0.05, truth=TRUTH):
    known = np.random.default_rng(0).random(truth.shape) < share
    return dem_sr.Points(*(a[known] for a in (*centres(dem(truth).grid), truth)), UTM), known


def gridded(points, method="gisr-points", **options):
    return dem_sr.grid(points, method=method, **(options or {"like": GRID})).heights


def test_numpy_gives_what_torch_trained():
    batch = PointDataModule(layout="mix", tile=64, batch_size=6).train_set[0]
    expected = (restore(load_weights("gisr-points")).on(batch) - batch["prior"]).detach()
    for index, tile in enumerate(expected[:, 0].numpy()):
        images = {
            name: batch[name][index, 0].numpy() for name in ("prior", "mask", "misfit", "openness")
        }
        near = torch.max_pool2d(batch["mask"][index], 17, 1, 8)[0].numpy() > 0
        np.testing.assert_allclose(Corrector("gisr-points")(images)[near], tile[near], atol=0.05)


@pytest.mark.parametrize("share", [0.015, 0.05, 0.3])
def test_it_beats_kriging_and_honours_the_points(share):
    points, known = survey(share)
    heights = gridded(points)
    np.testing.assert_allclose(heights[known], TRUTH[known], atol=0.01)
    assert rmse(heights - TRUTH) < rmse(gridded(points, "kriging") - TRUTH)


def test_points_off_the_centres_are_honoured_on_a_fine_grid():
    points, known = survey(0.05, TRUTH[:60, :60])
    fine = gridded(points, like=dem(TRUTH[:60, :60]).grid.finer(9))
    np.testing.assert_allclose(fine[4::9, 4::9][known], points.z, atol=0.01)
    usual = gridded(points, like=dem(TRUTH[:60, :60]).grid)
    assert rmse(fine[4::9, 4::9] - usual) < 0.35 * rmse(usual - TRUTH[:60, :60])
    assert np.abs(np.diff(fine, 2)).max() < 0.2 * np.abs(np.diff(usual, 2)).max()


@pytest.mark.parametrize("finer", [1, 3, 0.2])
def test_blocks_leave_no_seam(monkeypatch, finer):
    like = GRID.part(GRID.window.grown(20)).finer(finer)
    whole = gridded(survey()[0], like=like)
    monkeypatch.setattr(corrected, "_BLOCK", int(200 * finer))
    np.testing.assert_allclose(gridded(survey()[0], like=like), whole, atol=0.002)


def test_units_and_datum_do_not_matter_and_a_plane_stays_one():
    points, _ = survey()
    feet = dem_sr.Points(points.x, points.y, (points.z + 8000) / 0.3048, UTM)
    np.testing.assert_allclose(gridded(feet) * 0.3048 - 8000, gridded(points), atol=0.01)
    flat = plane(TRUTH.shape)
    np.testing.assert_allclose(gridded(survey(truth=flat)[0]), flat, atol=0.01)


def test_auto_takes_the_network_on_terrain_and_stays_calibrated(cli):
    points, known = survey()
    write_table("in.csv", points.x, points.y, points.z), write("like.tif", TRUTH)
    notes = cli("grid", "in.csv", "out.tif", "--like", "like.tif", "--uncertainty", "error.tif").err
    errors = (read("out.tif") - TRUTH)[~known]
    assert float(re.search(r"gisr-points .* expected RMSE ([\d.]+)", notes)[1]) == pytest.approx(
        rmse(errors), 0.25
    )
    assert 0.85 < np.mean(np.abs(errors) < 1.645 * read("error.tif")[~known]) < 0.95
    with rasterio.open("out.tif") as raster:
        assert raster.tags()["DEM_SR_METHOD"].startswith("gisr-points")


@pytest.mark.parametrize("width", [0, 3, 8])
def test_auto_does_no_harm_where_there_is_no_terrain(width):
    field = gaussian_filter(np.random.default_rng(1).normal(size=TRUTH.shape), width)
    points, _ = survey(truth=field)
    assert rmse(gridded(points, "auto") - field) <= 1.005 * rmse(gridded(points, "kriging") - field)


def test_a_small_survey_loads_no_network():
    points, _ = survey(0.005)
    write_table("in.csv", points.x, points.y, points.z)
    script = "import sys, dem_sr; dem_sr.grid('in.csv'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"safetensors", "torch", "dem_sr.networks"} & set(loaded.stdout.split())


def test_cells_far_wider_than_the_spacing_are_kriged():
    options = {"res": 3000}
    np.testing.assert_equal(*(gridded(survey()[0], m, **options) for m in ("auto", "kriging")))


def test_parameters_without_a_method_are_krigings(cli):
    points, _ = survey()
    write_table("in.csv", points.x, points.y, points.z)
    assert (
        "kriging: spherical" in cli("grid", "in.csv", "out.tif", "--set", "variogram=spherical").err
    )


def test_fill_takes_the_network_and_keeps_valid_cells(cli):
    voids = layouts.voids(240, np.random.default_rng(0), widths=(4, 4))
    voids, truth = np.pad(voids[5:-5, 5:-5], 5), TRUTH[:, :240]
    write("in.tif", np.where(voids, np.nan, truth), PLACE)
    assert "gisr-points" in cli("fill", "in.tif", "out.tif").err.split(":")[1]
    np.testing.assert_array_equal(read("out.tif")[~voids], truth[~voids])
    assert rmse(read("out.tif") - truth) < rmse(
        dem_sr.fill("in.tif", method="kriging").heights - truth
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--method cedgan", "--weights"),
        ("--method tin --weights gisr-points", "no --weights"),
        ("--method cedgan --weights gisr-points", "--method gisr-points"),
        ("--weights gisr-fast", "upscale"),
        ("--method auto --set nugget=1", "no parameter"),
    ],
)
def test_a_fault_gets_one_line(refused, words, cause):
    points, _ = survey(0.002)
    write_table("in.csv", points.x, points.y, points.z)
    assert cause in refused("grid", "in.csv", "out.tif", *words.split())
