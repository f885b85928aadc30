"""NumPy arrays and rioxarray's DataArrays in place of files."""

import numpy as np
import pytest
import rasterio
import rioxarray
from ground import dem, real, scatter, write

import dem_sr


def test_an_array_gives_an_array():
    heights = real(30, 40)
    fine = dem_sr.upscale(heights.astype("int16"), scale=2)
    np.testing.assert_array_equal(fine, dem_sr.upscale(dem(heights), scale=2).heights)
    marked, masked = heights.copy(), np.ma.array(heights)
    marked[10:13, 10:13], masked[10:13, 10:13] = -9999, np.ma.masked
    np.testing.assert_array_equal(dem_sr.fill(marked), dem_sr.fill(masked))
    assert marked.min() == -9999
    assert dem_sr.evaluate(heights + 1, heights)["bias"] == 1


@pytest.mark.parametrize("decoded", [False, True])
def test_a_data_array_keeps_its_place_and_its_voids(decoded):
    stored = real(30, 40) * 10
    stored[5, 5] = -1
    with rasterio.open(write("in.tif", stored, dtype="int16", nodata=-1), "r+") as raster:
        raster.scales = [0.1]
    expected = dem_sr.upscale("in.tif")
    given = rioxarray.open_rasterio("in.tif", mask_and_scale=decoded)
    dem_sr.upscale(given.transpose("x", "band", "y")).rio.to_raster("out.tif")
    assert dem_sr.read("out.tif").grid == expected.grid
    np.testing.assert_allclose(dem_sr.read("out.tif").heights, expected.heights, atol=0.5)
    part = dem_sr.terrain.slope(given.isel(x=slice(10, None, 2)))
    assert part.x.values == pytest.approx(given.x.values[10::2])


def test_points_may_be_rows_and_the_grid_a_data_array():
    points, grid = scatter()
    rows = np.column_stack([points.x, points.y, points.z])
    gridded = dem_sr.grid(rows, like=dem(real(*grid.shape)).to_xarray())
    np.testing.assert_array_equal(gridded.heights, dem_sr.grid(points, like=grid).heights)
    assert gridded.grid == grid


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((2, 3, 4)), np.array([["a"]]), np.zeros((0, 4))]
)
def test_other_arrays_are_refused(array):
    with pytest.raises(dem_sr.DemError, match="2-D array"):
        dem_sr.upscale(array)
    with pytest.raises(dem_sr.DemError, match="rows of x, y and z"):
        dem_sr.grid(array)
