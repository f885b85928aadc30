import numpy as np
import pytest
from ground import PLACE, dem, means, read, real, write
from scipy.spatial.distance import cdist

from dem_sr import read_points, sample
from dem_sr.sampling.patterns import PATTERNS


def cells(points):
    return ((PLACE.f - points.y) // 30).astype(int), ((points.x - PLACE.c) // 30).astype(int)


@pytest.mark.parametrize("count", [1, 137, 600, 1100])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_gives_that_many_true_heights(pattern, count):
    heights = real(30, 40)
    heights[:10, :10] = np.nan
    points, again = (sample(dem(heights), pattern=pattern, count=count) for _ in range(2))
    assert len(set(zip(points.x, points.y, strict=True))) == count
    np.testing.assert_array_equal(points.z, heights[cells(points)])
    np.testing.assert_array_equal(points.x, again.x)


def test_half_of_a_grid_is_a_checkerboard():
    rows, cols = cells(sample(dem(real(30, 40)), pattern="grid"))
    assert len(set((rows + cols) % 2)) == 1


def test_curvature_thins_flat_ground():
    heights = real(40, 40)
    heights[:, :20] = 500
    _, cols = cells(sample(dem(heights), pattern="curvature", share=0.1))
    assert np.mean(cols < 18) < 0.12


def test_uniform_leaves_no_cell_farther_from_a_point_than_points_are_apart():
    picked, every = (sample(dem(real(20, 20)), pattern="uniform", count=n) for n in (40, 400))
    picked, every = (np.column_stack([p.x, p.y, p.z]) for p in (picked, every))
    apart = np.sort(cdist(picked, picked), axis=1)[:, 1].min()
    assert cdist(every, picked).min(1).max() <= apart * (1 + 1e-6)


@pytest.mark.parametrize("suffix", ["csv", "xyz", "gpkg", "shp", "geojson"])
def test_points_read_back(cli, suffix):
    cli("sample", write("in.tif", real()), f"out.{suffix}", "--count", 50, "--seed", 3)
    points, expected = read_points(f"out.{suffix}"), sample("in.tif", count=50, seed=3)
    np.testing.assert_allclose([points.x, points.y, points.z], [expected.x, expected.y, expected.z])
    assert points.crs == (None if suffix in ("csv", "xyz") else expected.crs)


def test_a_coarse_raster(cli, refused):
    cli("sample", write("in.tif", real(50, 62)), "out.tif", "--pattern", "mean")
    np.testing.assert_allclose(read("out.tif"), means(real(48, 60), 4))
    assert ".csv" in refused("sample", "in.tif", "points.tif")
    assert "--share" in refused("sample", "in.tif", "points.csv", "--share", 2)
