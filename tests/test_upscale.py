"""What every upscaling method must do."""

import numpy as np
import pytest
import torch
from ground import PLACE, UTM, dem, means, plane, read, real, rmse, rough, write
from rasterio import Affine, warp
from rasterio.crs import CRS

from dem_sr import DemError, Grid, upscale
from dem_sr.geo.window import Window
from dem_sr.networks.registry import build
from dem_sr.networks.weights import Facts, Weights, load_weights
from dem_sr.restore.fast import FastUpscaler, _Job
from dem_sr.restore.methods import UPSCALERS


@pytest.fixture(scope="session")
def tile_weights(tmp_path_factory):
    """A small GISR with a tail that is not zero, for each phase."""
    paths, arguments = {}, {"width": 8, "blocks": 1, "scaling": "detail"}
    for phase in ("centre", "lattice"):
        torch.manual_seed(0)
        network = build("gisr", arguments)
        torch.nn.init.normal_(network.tail.weight, std=0.02)
        tensors = {name: value.numpy() for name, value in network.state_dict().items()}
        paths[phase] = tmp_path_factory.mktemp("weights") / "gisr.safetensors"
        facts = Facts("gisr", arguments, [3, 4], phase, tile=32)
        paths[phase].write_bytes(Weights(facts, tensors).to_bytes())
    return paths


@pytest.fixture(params=[*UPSCALERS, "centre", "lattice"])
def up(request, tile_weights):
    name = request.param
    how = {"method": name} if name in UPSCALERS else {"weights": tile_weights[name]}
    return lambda heights, **options: upscale(dem(heights), **how, **options).heights


def spread(coarse, scale=4):
    return coarse.repeat(scale, 0).repeat(scale, 1)


def holed(heights):
    heights = heights.copy()
    heights[10:17, 20:31] = heights[30, 5] = heights[:6, :9] = np.nan
    return heights


@pytest.mark.parametrize("scale", [2, 3, 4, 5, 6, 8, 2.5, 12])
def test_a_plane_stays_the_plane_up_to_edges_and_voids(up, scale):
    coarse = holed(plane((32, 36)))
    fine = up(coarse, scale=scale)
    errors = fine - plane(fine.shape, dem(coarse).grid.finer(scale).transform)
    assert np.nanmax(np.abs(errors)) < 2e-3
    assert np.isnan(fine).mean() == pytest.approx(np.isnan(coarse).mean(), abs=0.006)


def test_a_plateau_with_a_void_has_one_height(up):
    coarse = np.full((20, 20), 100.0)
    coarse[7, 9] = np.nan
    np.testing.assert_array_equal(up(coarse), spread(coarse))


@pytest.mark.parametrize("options", [{}, {"support": "area"}, {"scale": 2.7}])
def test_block_size_changes_nothing(up, options):
    coarse = holed(rough())
    coarse[20:30, 30:45] = np.nanmin(coarse)
    np.testing.assert_allclose(up(coarse, block=13, **options), up(coarse, **options), atol=1e-3)


def test_unit_and_datum_change_nothing(up):
    coarse = holed(rough())
    metres = up(coarse)
    np.testing.assert_allclose(up(coarse / 0.3048) * 0.3048, metres, atol=5e-3)
    np.testing.assert_allclose(up(coarse + 8000) - 8000, metres, atol=2e-2)


@pytest.mark.parametrize("support", ["auto", "area"])
@pytest.mark.parametrize("rounded", [False, True])
def test_a_lake_stays_flat_and_its_shore_does_not_ring(up, rounded, support):
    rows, cols = np.indices((40, 50))
    lake = np.hypot(rows - 20, cols - 25) < 11
    coarse = np.where(lake, 200, rough().round() if rounded else rough())
    fine = up(coarse, support=support)
    assert (fine[spread(lake)] == 200).all()
    assert fine.min() == 200
    if support == "area":
        np.testing.assert_allclose(means(fine, 4), coarse, atol=1e-3)


@pytest.mark.parametrize("scale", [3, 4, 5])
def test_support_is_honoured(up, scale):
    coarse = holed(rough())
    np.testing.assert_allclose(means(up(coarse, scale=scale, support="area"), scale), coarse, 1e-6)
    middle = slice((scale - 1) // 2, scale // 2 + 1)
    blocks = up(coarse, scale=scale, support="point").reshape(40, scale, 50, scale)
    np.testing.assert_allclose(blocks[:, middle, :, middle].mean((1, 3)), coarse, 1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (1, 9), (2, 40)])
def test_tiny_rasters_get_a_result(up, shape):
    coarse = rough()[: shape[0], : shape[1]]
    fine = up(coarse)
    assert np.abs(fine - spread(coarse)).max() <= np.ptp(coarse) + 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_scattered_voids_stay_exactly_where_they_were(up, seed):
    coarse = rough(20, 24)
    coarse[np.random.default_rng(seed).random(coarse.shape) < 0.25 * (seed + 1)] = np.nan
    fine = up(coarse)
    np.testing.assert_array_equal(np.isnan(fine), spread(np.isnan(coarse)))
    assert np.nanmax(np.abs(fine - spread(coarse))) < np.ptp(rough(20, 24))


def test_a_cliff_and_a_spike_do_not_ring(up):
    coarse = rough(20, 20) / 100
    coarse[:, 10:] += 100
    coarse[5, 3] += 100
    fine = up(coarse)
    assert coarse.min() - 0.25 * np.ptp(coarse) < fine.min()
    assert fine.max() < coarse.max() + 0.25 * np.ptp(coarse)


def test_a_peak_does_not_move(up):
    rows, cols = np.indices((128, 128)) - 63.5
    truth = 100 * np.exp(-(rows**2 + cols**2) / 400)
    fine = up(means(truth, 4))
    assert np.abs([np.sum(fine * axis) / fine.sum() for axis in (rows, cols)]).max() < 0.02


def test_bicubic_is_gdals_cubic():
    coarse, expected = rough().astype("float32"), np.empty((160, 200))
    warp.reproject(
        coarse, expected, src_transform=PLACE, dst_transform=dem(coarse).grid.finer(4).transform,
        src_crs=UTM, dst_crs=UTM, resampling=warp.Resampling.cubic,
    )  # fmt: skip
    errors = upscale(dem(coarse), method="bicubic").heights - expected
    assert np.abs(errors[8:-8, 8:-8]).max() < 1e-3


@pytest.mark.parametrize("scale", [2, 3, 4, 6, 8])
def test_the_shipped_network_beats_the_classical_methods(scale):
    truth = real(240, 288)
    coarse = dem(means(truth, scale))
    errors = {m: rmse(upscale(coarse, scale=scale, method=m).heights - truth) for m in UPSCALERS}
    assert errors["gisr-fast"] < 0.9 * errors["kriging"] < 0.9 * errors["bicubic"]


def test_the_rim_of_a_void_is_restored_nearly_as_well():
    truth = real(240, 288)
    coarse, void = means(truth, 4), np.zeros((60, 72), bool)
    void[5::12, 5::12] = void[6::12, 5::12] = void[28:32] = True
    rim = spread(np.roll(void, 1, 0) | np.roll(void, -1, 0)) & ~spread(void)
    with_voids = upscale(dem(np.where(void, np.nan, coarse))).heights
    bicubic = upscale(dem(coarse), method="bicubic").heights
    assert rmse((with_voids - truth)[rim]) < rmse((bicubic - truth)[rim])


def test_numpy_and_torch_run_the_same_network():
    upscaler = FastUpscaler("", load_weights("gisr-fast"), "cpu")
    job, window = _Job(upscaler, dem(holed(rough())), 4), Window(3, 0, 37, 33)
    by_numpy, by_torch = (job.restore(run, window) for run in (job.in_numpy, job.in_torch("cpu")))
    known = spread(np.isfinite(holed(rough())[3:37, :33]))
    np.testing.assert_allclose(by_numpy[known], by_torch[known], atol=2e-3)


def test_res_gives_exactly_that_cell_size():
    result = upscale(dem(plane((10, 14))), res=7)
    assert result.grid.transform == Affine(7, 0, 500_000, 0, -7, 5_000_000)
    assert result.grid.shape == (43, 60)
    np.testing.assert_allclose(result.heights, plane((43, 60), result.grid.transform), atol=2e-3)


def test_like_takes_a_grid_in_another_crs():
    (lon,), (lat,) = warp.transform(UTM, "EPSG:4326", [499_900], [4_999_800])
    like = Grid((60, 70), Affine(1e-4, 0, lon, 0, -1e-4, lat), CRS.from_epsg(4326))
    result = upscale(dem(plane((40, 50))), like=like)
    rows, cols = np.indices(like.shape).reshape(2, -1) + 0.5
    x, y = np.array(warp.transform(like.crs, UTM, lon + 1e-4 * cols, lat - 1e-4 * rows))
    expected = np.where(x > 500_000, 800 + 0.11 * (x - 500_000) + 0.07 * (y - 5_000_000), np.nan)
    assert result.grid == like
    np.testing.assert_allclose(result.heights.ravel(), expected, atol=3e-3)


def test_like_an_aligned_part_is_that_part():
    whole, part = upscale(dem(rough())), Window(21, 34, 90, 150)
    result = upscale(dem(rough()), like=whole.grid.part(part))
    np.testing.assert_allclose(result.heights, whole.read(part), atol=1e-3)


def test_the_function_writes_what_it_returns():
    path = upscale(write("in.tif", holed(rough())), "out.tif", scale=3)
    np.testing.assert_array_equal(read(path), upscale(dem(holed(rough())), scale=3).heights)


def test_the_function_refuses_a_void_dem():
    with pytest.raises(DemError, match="no valid cell"):
        upscale(dem(np.full((4, 4), np.nan)))
