import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from ground import dem, means, read, real, rmse, scatter, write, write_table
from rasterio import Affine
from scipy.ndimage import map_coordinates

import dem_sr
from dem_sr.networks.weights import Weights, load_weights
from dem_sr.restore.methods import GRIDDERS


def errors_of(facts):
    return {row["method"]: row["rmse"] for row in facts["methods"]}


def test_a_raster_is_ranked_and_the_command_runs(cli):
    write("my dem.tif", real())
    facts = json.loads(cli("compare", "my dem.tif", "--json").out)
    assert list(errors_of(facts)) == ["gisr-fast", "kriging", "bicubic"]
    cubic = dem_sr.upscale(dem(means(real(), 4), Affine.scale(120, -120)), method="bicubic")
    assert errors_of(facts)["bicubic"] == pytest.approx(rmse(cubic.heights - real()), 1e-4)
    *_, how, _, verdict, command = cli("compare", "my dem.tif").out.splitlines()
    assert "one step coarser" in how
    assert "a real difference" in verdict
    assert read(cli(*shlex.split(command)[1:]).out.strip()).shape == (384, 480)


def test_it_says_when_the_users_network_loses():
    weights = load_weights("gisr-fast")
    spoilt = Weights(weights.facts, weights.tensors | {"head": -3 * weights.tensors["head"]})
    Path("mine.safetensors").write_bytes(spoilt.to_bytes())
    facts = dem_sr.compare(dem(real()), methods=["kriging"], weights="mine.safetensors")
    assert "the network gisr-fast (mine.safetensors) loses" in facts["verdict"]
    assert facts["command"].endswith("--method kriging")


def test_points_are_ranked_by_every_method(cli):
    points, _ = scatter(6000, 200)
    write_table("in.csv", points.x, points.y, points.z, header="x,y,level")
    facts = json.loads(cli("compare", "in.csv", "--z", "level", "--json").out)
    errors = errors_of(facts)
    assert set(errors) == set(GRIDDERS) - {"auto", "cedgan"}
    assert errors["kriging"] < errors["tin"] < errors["nearest"]
    assert len(facts["significance"]["pairs"]) == len(errors) * (len(errors) - 1) / 2
    assert facts["command"].endswith("--z level")


def test_neighbours_on_a_track_do_not_flatter_the_score():
    rows, cols = (a.ravel() for a in np.mgrid[5:200:10, 0:200:0.25])
    truth = real(200, 200).astype(float)
    points = dem_sr.Points(
        30 * cols + 15, -30 * rows - 15, map_coordinates(truth, [rows, cols], mode="nearest")
    )
    like = dem(truth, Affine.scale(30, -30), None)
    true_error = rmse(dem_sr.grid(points, like=like, method="kriging").heights - truth)
    expected = errors_of(dem_sr.compare(points, methods=["kriging"]))["kriging"]
    assert 0.9 < expected / true_error < 2


def test_filling_is_compared_too():
    errors = errors_of(dem_sr.compare(dem(real()), job="fill", methods=["nearest", "kriging"]))
    assert list(errors) == ["kriging", "nearest"]


def test_dead_flat_ground_has_no_winner():
    facts = dem_sr.compare(dem(np.full((48, 48), 7.0)), report="flat.html")
    assert "may be chance" in facts["verdict"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in.tif --methods tin", "gisr-fast"),
        ("in.tif --job grid", "--job"),
        ("in.tif --scale 40", "cells a side"),
        ("in.tif --weights gisr-points", "grid"),
        ("few.csv", "30 points"),
    ],
)
def test_a_fault_gets_one_line(refused, words, cause):
    points, _ = scatter(12)
    write("in.tif", real()), write_table("few.csv", points.x, points.y, points.z)
    assert cause in refused("compare", *words.split())
