"""`grid` with no options, on the kinds of survey that trip other tools."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from ground import PLACE, UTM, centres, plane, read, real, rmse, scatter, write, write_table
from rasterio import Affine
from rasterio.crs import CRS
from scipy.interpolate import RBFInterpolator

import dem_sr
from dem_sr import Grid, Points, grid

RNG = np.random.default_rng


def table(points, path="points.csv"):
    return write_table(path, points.x, points.y, points.z)


def with_extra(points, x, y, z):
    return Points(
        np.append(points.x, x), np.append(points.y, y), np.append(points.z, z), points.crs
    )


def sampled(known, noise=0.0):
    truth, like = real(*known.shape), Grid(known.shape, PLACE, UTM)
    x, y = centres(like)
    z = truth[known] + noise * RNG(1).standard_normal(known.sum())
    return Points(x[known], y[known], z, UTM), like, truth


@pytest.mark.parametrize("layout", ["random", "tracks", "noisy"])
def test_kriging_beats_a_thin_plate_spline(layout):
    rows, cols = np.indices((120, 120))
    known = (
        (rows + cols // 9) % 7 + cols % 2 == 0
        if layout == "tracks"
        else RNG(0).random(rows.shape) < 0.08
    )
    points, like, truth = sampled(known, noise=25 * (layout == "noisy"))
    spline = RBFInterpolator(np.argwhere(known), points.z)(np.argwhere(rows >= 0))
    ours, theirs = (
        heights - truth
        for heights in (
            grid(points, like=like, method="kriging").heights,
            spline.reshape(truth.shape),
        )
    )
    assert rmse(ours[8:-8, 8:-8]) < 0.99 * rmse(theirs[8:-8, 8:-8])


def test_the_surface_has_no_steps():
    points, like = scatter(400)
    fine = grid(points, like=like.finer(12).part(dem_sr.geo.window.Window(100, 100, 340, 340)))
    bends = np.abs(np.diff(fine.heights, 2))
    assert bends.max() < 0.25 * np.abs(np.diff(fine.heights)).max()


def test_repeats_are_merged_and_counted(cli):
    points, _ = scatter(45)
    points = with_extra(points, points.x[:5], points.y[:5], points.z[:5] + 10)
    assert "merged 5 " in cli("grid", table(points), "out.tif", "--bounds", *points.bounds).err
    assert np.isfinite(read("out.tif")).all()


@pytest.mark.parametrize(("apart", "rise"), [(1e-6, 0), (1e-6, 0.01), (0.05, 3)])
def test_points_almost_together_raise_no_spike(apart, rise):
    points, like = scatter()
    twins = with_extra(points, points.x[:9] + apart, points.y[:9], points.z[:9] + rise)
    change = grid(twins, like=like).heights - grid(points, like=like).heights
    assert np.abs(change).max() < 0.1 * np.ptp(points.z)


def test_twenty_five_samples_of_a_hill_give_a_hill():
    x, y = RNG(0).uniform(-50, 50, (2, 25))
    result = grid(Points(x, y, 30 * np.exp(-(x**2 + y**2) / 1500)))
    x, y = centres(result.grid)
    assert rmse((result.heights - 30 * np.exp(-(x**2 + y**2) / 1500))[np.hypot(x, y) < 40]) < 1.5


def test_degrees_in_either_order_and_utm_give_one_surface(cli):
    points, like = scatter(600)
    points, like = (
        points.moved(points.x, points.y + 1.66e6, UTM),
        Grid(like.shape, Affine(30, 0, 5e5, 0, -30, 6.66e6), UTM),
    )
    degrees = points.to_crs(CRS.from_epsg(4326))
    write_table("a.csv", degrees.x, degrees.y, degrees.z, header="lon,lat,z")
    write_table("b.csv", degrees.y, degrees.x, degrees.z, header="lat,lon,z")
    first, second = grid("a.csv"), grid("b.csv")
    np.testing.assert_array_equal(first.heights, second.heights)
    assert first.grid.crs == degrees.crs
    reprojected = grid("a.csv", like=like).heights
    assert rmse(reprojected - grid(points, like=like).heights) < 0.01
    assert rmse(first.heights - grid(points, like=first.grid).heights) < 0.01
    assert (
        rmse(
            dem_sr.upscale(grid(points, like=like), like=first.grid.finer(2)).heights[::2, ::2]
            - first.heights
        )
        < 0.1 * points.z.std()
    )


def test_points_across_the_date_line_stay_together():
    lon, lat = RNG(0).uniform([[179.9], [10]], [[180.1], [10.2]], (2, 80))
    left, _, right, _ = grid(Points((lon + 180) % 360 - 180, lat, lon, "EPSG:4326")).grid.bounds
    assert 179.8 < left < right < 180.2


def test_a_far_origin_moves_no_height():
    rows, cols = np.nonzero(RNG(0).random((50, 50)) < 0.5)
    z = real()[rows, cols] / 100
    near, far = (
        grid(Points(x + cols * 0.05, y + rows * 0.05, z), bounds=(x, y, x + 2.5, y + 2.5), res=0.02)
        for x, y in ((0, 0), (500_000, 7_000_000))
    )
    np.testing.assert_allclose(near.heights, far.heights, atol=1e-3)


def test_three_transects_give_a_sane_grid():
    x, y = np.tile(np.arange(0, 100, 0.25), 3), np.repeat([0.0, 40, 80], 400)
    result = grid(Points(x, y, 5 * np.sin(x / 15) + y / 10 + RNG(0).normal(0, 0.03, 1200)))
    x, y = centres(result.grid)
    assert np.abs(result.heights - 5 * np.sin(x / 15) - y / 10).max() < 2


@pytest.mark.parametrize("count", [3, 4, 12, 400])
def test_a_plane_gives_each_cell_the_value_at_its_centre(cli, count):
    x, y = RNG(0).uniform(0, 9, (2, count))
    cli(
        "grid",
        write_table("p.csv", x, y, x + 2 * y),
        "out.tif",
        "--res",
        0.1,
        "--bounds",
        0,
        0,
        9,
        9,
    )
    result = dem_sr.read("out.tif")
    assert result.grid == Grid((90, 90), Affine(0.1, 0, 0, 0, -0.1, 9))
    x, y = centres(result.grid)
    np.testing.assert_allclose(result.heights, x + 2 * y, atol=1e-3)


def test_like_may_be_rotated():
    like = Grid((30, 30), Affine(27, -13, 500_300, 13, 27, 4_998_900), UTM)
    points, _ = scatter()
    points = Points(
        points.x, points.y, 800 + 0.11 * (points.x - 5e5) + 0.07 * (points.y - 5e6), UTM
    )
    np.testing.assert_allclose(
        grid(points, like=like).heights, plane(like.shape, like.transform), atol=1e-2
    )


def test_ten_points_in_one_cell_all_count():
    x, y = (axis.ravel()[1:] for axis in np.mgrid[0.5:8, 0.5:8])
    inside = RNG(0).uniform(0.3, 0.7, (2, 10))
    for raised in (0, 9):
        points = with_extra(Points(x, y, 0 * x), *inside, 10.0 * (np.arange(10) == raised))
        assert grid(points, bounds=(0, 0, 8, 8), res=1).heights[-1, 0] == pytest.approx(1, abs=0.2)


def test_a_stray_and_a_blunder_are_named_and_do_no_harm(cli):
    points, _ = scatter(900)
    clean = grid(points)
    table(with_extra(points, [518_000, 500_601], [5e6, 4_999_401], [600, 5000]))
    notes = cli("grid", "points.csv", "out.tif").err
    assert "(518000, 5000000, 600)" in notes
    assert "(500601, 4999401, 5000)" in notes
    assert dem_sr.read("out.tif").grid.transform == clean.grid.transform
    assert np.nanmedian(np.abs(read("out.tif") - clean.heights)) < 0.02 * points.z.std()
    cli("grid", "points.csv", "dropped.tif", "--drop-blunders")
    assert np.nanmax(read("dropped.tif")) < points.z.max() + 50


def test_only_cells_far_from_the_data_are_void():
    points, _ = scatter(2000)
    keep = points.x - 5e5 < 5e6 - points.y
    result = grid(Points(points.x[keep], points.y[keep], points.z[keep]))
    x, y = centres(result.grid)
    beyond = (x - 5e5) - (5e6 - y)
    assert result.grid.res == (10, 10)
    assert np.isfinite(result.heights[beyond < 50]).all()
    assert np.isnan(result.heights[beyond > 400]).all()


def test_uncertainty_is_calibrated_and_least_at_the_points(cli):
    known = RNG(0).random((160, 160)) < 0.1
    points, _, truth = sampled(known)
    words = [
        "--like",
        write("like.tif", truth),
        "--uncertainty",
        "se.tif",
        "--variogram-plot",
        "v.png",
    ]
    notes = cli("grid", table(points), "out.tif", *words).err
    assert "took that of the raster" in notes
    assert "expected RMSE" in notes
    assert dem_sr.read("se.tif").grid == dem_sr.read("out.tif").grid
    errors, expected = np.abs(read("out.tif") - truth), read("se.tif")
    assert 0.85 < np.mean((errors < 1.645 * expected)[~known]) < 0.95
    assert expected[known].max() < expected[~known].min()
    is_wide = expected > np.median(expected)
    assert rmse(errors[is_wide]) > 1.5 * rmse(errors[~is_wide])
    assert Path("v.png").read_bytes().startswith(b"\x89PNG")


def test_clip_takes_polygons_in_another_crs(cli):
    points, _ = scatter()
    corners = Points([500_200, 501_000, 500_200], [4_999_000, 4_999_000, 4_999_800], [0] * 3, UTM)
    corners = corners.to_crs(CRS.from_epsg(4326))
    ring = np.column_stack([corners.x, corners.y])[[0, 1, 2, 0]].tolist()
    Path("site.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    cli("grid", table(points), "out.tif", "--crs", "32633", "--clip", "site.geojson", "--res", 8)
    with rasterio.open("out.tif") as out:
        assert out.bounds == pytest.approx((500_200, 4_999_000, 501_000, 4_999_800), abs=8.1)
    assert np.isfinite(read("out.tif")).sum() == pytest.approx(5000, abs=60)


def test_parameters_come_from_the_command_line(cli):
    points, _ = scatter()
    cli(
        "grid",
        table(points),
        "out.tif",
        "--method",
        "idw",
        "--set",
        "power=3",
        "--set",
        "neighbours=5",
    )
    expected = grid("points.csv", method="idw", parameters={"power": 3, "neighbours": 5})
    np.testing.assert_array_equal(read("out.tif"), expected.heights)
    notes = cli("grid", "points.csv", "mlp.tif", "--method", "mlp", "--set", "hidden=4,3").err
    assert "2-4-3-1 by lm" in notes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("two.csv", "three places"),
        ("line.csv", "one line"),
        ("missing.csv", "no file"),
        ("points.csv --crs EPSG:4326", "degrees"),
        ("points.csv --crs Mars", "not a CRS"),
        ("points.csv --bounds 0 0 10 10", "no point"),
        ("points.csv --bounds 5 0 1 10", "--bounds"),
        ("points.csv --res 0.001", "too large: 1,1"),
        ("points.csv --res 1e-300", "too large"),
        ("points.csv --res -1", "--res"),
        ("points.csv --method magic", "natural"),
        ("points.csv --set power=2", "variogram"),
        ("points.csv --set range=9", "takes no range"),
        ("points.csv --method idw --set neighbours=2.5", "2.5"),
        ("points.csv --method mlp --set hidden=80,80,80,80,80", "26,241"),
        ("points.csv --method tin --uncertainty se.tif", "kriging"),
        ("points.csv --uncertainty out.tif", "different"),
        ("points.csv --uncertainty points.csv --overwrite", "input"),
        ("points.csv --variogram-plot v.doc", ".png"),
        ("raster.tif", "raster.tif"),
    ],
)
def test_bad_input_gets_one_line(refused, words, cause):
    table(scatter()[0]), write("raster.tif", real())
    write_table("two.csv", [0, 1], [0, 5], [3, 4])
    write_table("line.csv", np.arange(50) * 3, np.arange(50) * 7, np.arange(50))
    source, *flags = words.split()
    assert cause in refused("grid", source, "out.tif", *flags)
