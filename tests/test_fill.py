import numpy as np
import pytest
import rasterio
from ground import dem, plane, read, real, rmse, write
from rasterio.fill import fillnodata
from scipy.ndimage import binary_dilation, binary_fill_holes, gaussian_filter

from dem_sr import fill
from dem_sr.geo.window import Window
from dem_sr.restore.methods import GRIDDERS
from dem_sr.restore.voids import voids_starting_in


def blobs(shape, size=4, share=0.12, seed=0):
    field = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), size)
    return field > np.quantile(field, 1 - share)


def disc(shape, radius):
    rows, cols = np.indices(shape)
    return np.hypot(rows - shape[0] / 2, cols - shape[1] / 2) < radius


def test_fill_beats_gdal_and_leaves_no_step_at_the_rim():
    truth, voids = real(280, 300), np.pad(blobs((270, 290)), 5)
    ours = fill(dem(np.where(voids, np.nan, truth))).heights
    np.testing.assert_array_equal(ours[~voids], truth[~voids])
    assert rmse(ours - truth) < 0.75 * rmse(fillnodata(truth.copy(), ~voids) - truth)
    rim = voids & binary_dilation(~voids)
    assert rmse((ours - truth)[rim]) < 0.6 * rmse(np.diff(truth))


def test_a_hole_in_a_disc_is_closed_and_the_outside_left(cli):
    outside, hole = ~disc((60, 60), 25), disc((60, 60), 6)
    printed = cli(
        "fill", write("in.tif", np.where(outside | hole, np.nan, plane((60, 60)))), "out.tif"
    )
    np.testing.assert_allclose(
        read("out.tif"), np.where(outside, np.nan, plane((60, 60))), atol=2e-3
    )
    assert f"filled {hole.sum()} " in printed.err
    assert f"left {outside.sum():,} " in printed.err


def test_a_void_250_cells_wide_is_filled():
    truth = plane((400, 600))
    ours = fill(dem(np.where(disc(truth.shape, 125), np.nan, truth))).heights
    np.testing.assert_allclose(ours, truth, atol=0.05)


@pytest.mark.parametrize("dtype", ["float64", "int32", "float32", "int16"])
def test_valid_cells_stay_bit_for_bit(cli, dtype):
    heights = (real().astype(float) * (100_001 if dtype == "int32" else 1.1)).astype(dtype)
    heights[disc(heights.shape, 5)] = -9999
    cli("fill", write("in.tif", heights, dtype=dtype, nodata=-9999), "out.tif")
    with rasterio.open("out.tif") as out:
        assert (out.read(1) == heights).sum() == (heights != -9999).sum()
        assert out.read(1).min() > 0


def test_a_mask_picks_the_voids_even_at_the_edge(cli):
    heights, mask = real(), np.zeros((96, 120))
    heights[:5, :9] = heights[50:55, 70:80] = np.nan
    mask[:20, :20] = 1
    cli("fill", write("in.tif", heights), "out.tif", "--mask", write("mask.tif", mask))
    np.testing.assert_array_equal(np.isnan(read("out.tif")), np.isnan(heights) & (mask == 0))


@pytest.mark.parametrize("method", sorted(set(GRIDDERS) - {"cedgan"}))
def test_every_method_fills(method):
    rows, cols = np.indices((30, 30))
    truth, hole = 500 + 9 * cols + 4 * rows + real(30, 30) / 20, disc((30, 30), 8)
    ours = fill(dem(np.where(hole, np.nan, truth)), method=method).heights
    assert rmse((ours - truth)[hole]) < 0.75 * truth[hole].std()  # no constant does better than 1


@pytest.mark.parametrize(
    "heights",
    [[[5.0]], [[7, 7, 7], [7, np.nan, 7], [7, 7, 7]], [[1, 2, 3], [1, np.nan, 3], [1, 2, 3]]],
)
def test_tiny_rasters(heights):
    expected = np.where(np.isnan(heights), np.nanmean(heights), heights)
    np.testing.assert_allclose(fill(dem(np.array(heights))).heights, expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_each_enclosed_void_belongs_to_one_block(seed):
    voids, raster = blobs((150, 170), 1 + seed, 0.42, seed), Window(0, 0, 150, 170)
    owners = np.zeros(voids.shape, int)
    for block in raster.blocks(16, 24):
        window, ours = voids_starting_in(block, raster, lambda w: voids[w.within(raster)], False)
        owners[window.within(raster)] += ours
    np.testing.assert_array_equal(owners, binary_fill_holes(~voids) & voids)


def test_a_raster_without_enclosed_voids_is_copied_and_nothing_is_fitted(cli):
    heights = np.where(disc((96, 120), 45), real(), np.nan)
    assert "expected" not in cli("fill", write("in.tif", heights), "out.tif").err
    np.testing.assert_array_equal(read("out.tif"), heights)
