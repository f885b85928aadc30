import json

import numpy as np
import pytest
from ground import PLACE, UTM, centres, dem, means, plane, real, rmse, write, write_table
from pyproj import Transformer
from rasterio import Affine
from scipy.ndimage import gaussian_filter, shift, sobel

import dem_sr
from dem_sr.assess import agreement

TRUTH = real(200, 240)


def noisy(spread=2.0):
    return TRUTH + np.random.default_rng(0).normal(0, spread, TRUTH.shape).astype("float32")


def test_figures_equal_those_of_the_whole_arrays_in_any_blocks(cli, monkeypatch):
    words = (
        "evaluate",
        write("dem.tif", noisy()),
        "--truth",
        write("truth.tif", TRUTH),
        "--border",
        8,
    )
    facts, error = json.loads(cli(*words, "--json").out), (noisy() - TRUTH).astype(float)
    inner = np.s_[8:-8, 8:-8]
    assert facts["rmse"] == pytest.approx(rmse(error[inner]))
    assert facts["gradient_rmse"] == pytest.approx(
        rmse(np.hypot(sobel(error, 0), sobel(error, 1))[inner]) / 240, 1e-4
    )
    assert facts["accuracy_95"] == pytest.approx(facts["p95"], 0.02)
    assert sum(row["count"] for row in facts["by_slope"]) == facts["count"] == error[inner].size
    assert abs(facts["morans_i"]) < 0.02
    assert 0.5 < facts["drainage"] < 1
    assert "lies" not in facts["verdict"]
    assert facts["verdict"] == cli(*words).out.splitlines()[-1]
    monkeypatch.setattr(agreement, "_BLOCK", 37)
    again = json.loads(cli(*words, "--json").out)
    for name in ("rmse", "nmad", "morans_i", "ssim", "slope_rmse", "slope_pearson"):
        assert again[name] == pytest.approx(facts[name])


def test_a_dem_agrees_with_itself_and_its_json_has_no_nan(cli):
    printed = cli("evaluate", write("a.tif", TRUTH), "--truth", "a.tif", "--json").out
    facts = json.loads(printed)
    assert [facts[name] for name in ("rmse", "drainage", "morans_i")] == [0, 1, None]
    assert facts["ssim"] == pytest.approx(1)


@pytest.mark.parametrize("as_points", [False, True])
@pytest.mark.parametrize(("east", "north", "up"), [(0, 0, 3), (18, -9, 0), (-75, 50, -40)])
def test_an_offset_is_reported(east, north, up, as_points):
    smooth = gaussian_filter(TRUTH, 1)
    moved = shift(smooth, (-north / 30, east / 30), mode="nearest") + up + (noisy(0.5) - TRUTH)
    truth = dem(smooth)
    if as_points:
        truth = dem_sr.Points(*(a[5:-5:9, 5:-5:9] for a in (*centres(truth.grid), smooth)), UTM)
    facts = dem_sr.evaluate(dem(moved), truth)
    offset = facts["offset"]
    assert [offset["east"], offset["north"], offset["up"]] == pytest.approx(
        [east, north, up], abs=0.7
    )
    assert (offset["is_horizontal"], offset["is_vertical"]) == (bool(east), bool(up))
    assert ("above" in facts["verdict"], "west" in facts["verdict"]) == (up > 0, east < 0)


def test_a_raised_plane_is_not_called_shifted():
    offset = dem_sr.evaluate(dem(plane((60, 60)) + 2), dem(plane((60, 60))))["offset"]
    assert (offset["is_horizontal"], offset["up"]) == (False, pytest.approx(2, abs=1e-3))


def test_the_finer_raster_is_averaged_and_feet_are_converted():
    coarse = dem(means(TRUTH, 4), PLACE @ Affine.scale(4))
    assert dem_sr.evaluate(coarse, write("ft.tif", TRUTH / 0.3048), z_unit="ft")["rmse"] < 1e-3
    assert dem_sr.evaluate(dem(TRUTH), coarse)["rmse"] < 1e-3


def test_truth_in_another_crs(cli):
    to_degrees = Transformer.from_crs(UTM, 4326, always_xy=True)
    write("dem.tif", plane((60, 60)) + 0.5)
    lon, lat = to_degrees.transform(500_000, 5_000_000)
    place = Affine(4e-4, 0, lon, 0, -2.7e-4, lat)
    lons, lats = centres(dem_sr.Grid((50, 50), place))
    x, y = to_degrees.transform(lons, lats, direction="INVERSE")
    heights = 800 + 0.11 * (x - 5e5) + 0.07 * (y - 5e6)
    write("truth.tif", heights, place, "EPSG:4326")
    write_table("truth.csv", lats.ravel(), lons.ravel(), heights.ravel(), header="lat,lon,z")
    for truth in ("truth.tif", "truth.csv"):
        facts = json.loads(
            cli("evaluate", "dem.tif", "--truth", truth, "--border", 2, "--json").out
        )
        assert (facts["bias"], facts["rmse"]) == pytest.approx((0.5, 0.5), abs=0.01)


def test_voids_are_counted_and_not_scored():
    holed = noisy()
    holed[50:60, 70:90] = np.nan
    facts = dem_sr.evaluate(dem(holed), dem(TRUTH))
    assert (facts["missing"], facts["count"]) == (200, TRUTH.size - 200)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--truth far.tif", "no height where"),
        ("--truth far.csv", "no height where"),
        ("--truth dem.tif --border 500", "--border"),
        ("--truth none.csv", "none.csv"),
        ("--truth dem.tif --report page.tif", ".html"),
        ("--truth dem.tif --report dem.tif --overwrite", "is an input"),
    ],
)
def test_a_fault_gets_one_line(refused, words, cause):
    write("dem.tif", TRUTH), write("far.tif", TRUTH, Affine.translation(1e5, 0) @ PLACE)
    write_table("far.csv", [4e5, 4e5, 4.1e5], [5e6, 5.1e6, 5e6], [1, 2, 3])
    assert cause in refused("evaluate", "dem.tif", *words.split())
