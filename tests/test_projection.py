"""Cells in metres from data in degrees, and outputs in another CRS."""

import numpy as np
import pyproj
import pytest
from ground import centres, dem, write, write_table
from rasterio import Affine

import dem_sr

DEGREES = Affine(1 / 3600, 0, 15.2, 0, -1 / 3600, -45.1)
SHAPE = 30, 40


def tilted(grid):
    """A plane in longitude and latitude, at the centres of any grid."""
    to_degrees = pyproj.Transformer.from_crs(grid.crs.to_wkt(), 4326, always_xy=True)
    longitude, latitude = to_degrees.transform(*centres(grid))
    return 500 + 9000 * (longitude - 15.2) + 4000 * (latitude + 45.1)


@pytest.fixture
def inputs():
    grid = dem_sr.Grid(SHAPE, DEGREES, "EPSG:4326")
    write("in.tif", tilted(grid), DEGREES, grid.crs)
    columns = (values.ravel()[::7] for values in (*centres(grid), tilted(grid)))
    write_table("in.csv", *columns, header="lon,lat,z")


@pytest.mark.parametrize("job", [("upscale", "in.tif"), ("grid", "in.csv")])
@pytest.mark.parametrize(("flags", "code"), [([], 32733), (["--dst-crs", "EPSG:3857"], 3857)])
def test_ten_metres_from_degrees(cli, inputs, job, flags, code):
    printed = cli(*job, "out.tif", "--res", 10, *flags)
    out = dem_sr.read("out.tif")
    assert (out.grid.crs.to_epsg(), out.grid.res) == (code, (10, 10))
    assert not np.mod(out.grid.bounds, 10).any()
    assert ("as metres" in printed.err) == (not flags)
    known = np.isfinite(out.heights)
    assert known.mean() > 0.9
    np.testing.assert_allclose(out.heights[known], tilted(out.grid)[known], atol=0.3)


def test_a_size_that_suits_degrees_keeps_them(inputs):
    for out in (dem_sr.upscale("in.tif", res=1e-4), dem_sr.grid("in.csv", res=1e-4)):
        assert (out.grid.crs.to_epsg(), out.grid.res) == (4326, (1e-4, 1e-4))


def test_the_vertical_crs_is_kept_and_scale_sets_the_cell():
    coarse = dem(np.arange(1200.0).reshape(SHAPE), DEGREES, "EPSG:4326+5773")
    fine = dem_sr.upscale(coarse, dst_crs="EPSG:32733", scale=2, method="bicubic")
    parts = pyproj.CRS(fine.grid.crs.to_wkt()).sub_crs_list
    assert [part.to_epsg() for part in parts] == [32733, 5773]
    assert fine.grid.res[0] == pytest.approx(30.87 / 2, 0.01)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("upscale in.tif out.tif --res 50", "30.9 m"),
        ("upscale in.tif out.tif --res 0.001", "below the input's"),
        ("upscale in.tif out.tif --res 50 --dst-crs 32733", "below the input's"),
        ("upscale in.tif out.tif --like in.tif --dst-crs 32733", "--like"),
        ("upscale world.tif out.tif --res 10000", "no UTM zone"),
        ("grid in.csv out.tif --crs none --dst-crs 32733", "an input that has one"),
        ("grid in.csv out.tif --res 0.05", "in degrees"),
        ("grid in.csv out.tif --res 10 --bounds 15.2 -45.11 15.21 -45.1", "in degrees"),
    ],
)
def test_a_fault_gets_one_line(refused, inputs, words, cause):
    write("world.tif", np.arange(1200).reshape(SHAPE), Affine(1, 0, 0, 0, -1, 40), "EPSG:4326")
    assert cause in refused(*words.split())
