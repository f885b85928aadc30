import json
import subprocess

import numpy as np
import pyogrio
import pytest
import shapely
from ground import PLACE, dem, plane, read, real, rough, write
from pyproj import Geod
from rasterio import Affine
from scipy.interpolate import RegularGridInterpolator
from scipy.ndimage import minimum_filter

from dem_sr import terrain
from dem_sr.geo.window import Window
from dem_sr.terrain import lines

needs_gdal = pytest.mark.needs("gdaldem")
EQUATOR = Affine(1 / 3600, 0, 10, 0, -1 / 3600, 0.01)
INNER = np.s_[1:-1, 1:-1]


def shapes(path):
    meta, _, geometry, columns = pyogrio.raw.read(path)
    return shapely.from_wkb(geometry), dict(zip(meta["fields"], columns, strict=True))


@needs_gdal
@pytest.mark.parametrize(
    ("tool", "ours", "theirs", "slack"),
    [
        ("slope", [], [], 1e-3),
        ("hillshade", [], [], 1),
        ("hillshade", ["--azimuth", 100, "--altitude", 20], ["-az", "100", "-alt", "20"], 1),
    ],
)
@pytest.mark.parametrize("in_degrees", [False, True])
def test_slope_and_hillshade_equal_gdaldems(cli, tool, ours, theirs, slack, in_degrees):
    heights = real()
    heights[20:24, 30] = np.nan
    write("in.tif", heights, *((EQUATOR, "EPSG:4326") if in_degrees else ()), nodata=np.nan)
    cli("terrain", tool, "in.tif", "ours.tif", *ours)
    subprocess.run(
        ["gdaldem", tool, "-q", "in.tif", "gdal.tif", *theirs, *["-s", "110950"] * in_degrees],
        check=True,
    )
    # gdaldem has one scale for both axes, which differ by 0.7% at the equator.
    np.testing.assert_allclose(
        read("ours.tif")[INNER], read("gdal.tif")[INNER], atol=slack + 0.2 * in_degrees
    )
    assert np.isfinite(read("ours.tif")[0]).all()


def test_slope_in_degrees_follows_the_latitude():
    place, rise = Affine(0.01, 0, 10, 0, -0.5, 70), 100.0
    slopes = terrain.slope(dem(np.tile(np.arange(5) * rise, (80, 1)), place, "EPSG:4326")).heights
    for row in (0, 40, 79):
        latitude = 70 - 0.5 * (row + 0.5)
        width = Geod(ellps="WGS84").inv(10, latitude, 10.01, latitude)[2]
        assert slopes[row] == pytest.approx(np.degrees(np.arctan(rise / width)), 1e-4)


def test_feet_and_a_south_up_grid_change_no_slope_or_shade():
    north_up = terrain.hillshade(dem(real())).heights
    south_up = terrain.hillshade(dem(real()[::-1], Affine(30, 0, 5e5, 0, 30, 4e6))).heights
    np.testing.assert_allclose(south_up[::-1], north_up, atol=1)
    feet = terrain.slope(write("ft.tif", real() / 0.3048), z_unit="ft").heights
    np.testing.assert_allclose(feet, terrain.slope(dem(real())).heights, atol=1e-3)


def test_sinks_equal_a_plain_flood_and_keep_other_cells(cli):
    heights = real(40, 50)
    water = np.pad(np.full(np.subtract(heights.shape, 2), np.inf), 1).clip(heights)
    for _ in range(200):
        water = np.maximum(minimum_filter(water, 3), heights)
    assert (water > heights).any()
    cli("terrain", "sinks", write("in.tif", heights), "out.tif")
    np.testing.assert_array_equal(read("out.tif"), water)


def test_a_sink_deeper_than_the_z_limit_is_left_whole():
    heights = np.full((9, 20), 50.0)
    heights[4, 4], heights[4, 12:14] = 49.9, (49.9, 49)
    filled = terrain.sinks(dem(heights), z_limit=0.16).heights
    assert filled[4, [4, 12, 13]] == pytest.approx([50, 49.9, 49])


def test_a_valley_drains_down_its_floor(cli):
    rows, cols = np.indices((60, 41))
    write("in.tif", 100 + 3 * np.abs(cols - 20) - 0.1 * rows)
    cli("terrain", "accumulation", "in.tif", "cells.tif")
    assert read("cells.tif")[-1, 20] > 0.9 * rows.size
    cli("terrain", "drainage", "in.tif", "streams.gpkg", "--threshold", 300, "-q")
    (stream,), fields = shapes("streams.gpkg")
    x, y = shapely.get_coordinates(stream).T
    assert set(x) == {500_000 + 30 * 20.5}
    assert (np.diff(y) < 0).all()
    assert fields["order"].tolist() == [1]
    cli("terrain", "drainage", "in.tif", "none.geojson", "--threshold", 10**6)
    assert len(shapes("none.geojson")[0]) == 0


@pytest.mark.parametrize(
    ("place", "crs", "east_fall"),
    [(PLACE, "EPSG:32633", 0.3), (Affine(0.001, 0, 10, 0, -0.001, 60), "EPSG:4326", 0.1)],
)
def test_water_takes_the_steepest_way_and_not_the_lowest_corner(place, crs, east_fall):
    rows, cols = np.indices((30, 20))
    cells = terrain.accumulation(dem(100 - rows - east_fall * cols, place, crs)).heights
    np.testing.assert_array_equal(cells[:-1], rows[:-1] + 1)


def test_cells_that_narrow_with_latitude_turn_the_flow():
    rows, cols = np.indices((30, 20))
    north = dem(100 - rows - 0.5 * cols, Affine(0.001, 0, 10, 0, -0.001, 82), "EPSG:4326")
    np.testing.assert_array_equal(terrain.accumulation(north).heights[:, :-1], cols[:, :-1] + 1)


def test_streams_end_at_the_sea_and_holes_are_named(cli):
    rows, cols = np.indices((90, 41))
    heights = np.where(rows < 50, 60 + np.abs(cols - 20) - 0.1 * rows, 0.0)
    heights[5, 3] = np.nan
    printed = cli("terrain", "drainage", write("in.tif", heights), "out.gpkg", "--threshold", 300)
    (stream,), _ = shapes("out.gpkg")
    assert stream.coords[-1] == PLACE @ (20.5, 50.5)
    assert "1,640 level cell(s)" in printed.err
    assert "1 void cell(s)" in printed.err


def test_a_contour_of_zero_is_no_sea():
    rows, cols = np.indices((60, 41))
    heights = np.round(0.4 * np.abs(cols - 20) - 0.3 * rows + 6)
    assert (heights[:, 0] == 0).any()  # so the level strip is open to the edge, as a sea is
    assert np.isfinite(terrain.accumulation(dem(heights)).heights).all()


@needs_gdal
@pytest.mark.parametrize("place", [(PLACE, "EPSG:32633"), (EQUATOR, "EPSG:4326")])
def test_contours_equal_gdal_contours_across_blocks(cli, monkeypatch, place):
    write("in.tif", rough(), *place)
    whole = terrain.contours("in.tif", interval=50)
    monkeypatch.setattr(lines, "_BLOCK", 16)
    cli("terrain", "contours", "in.tif", "ours.gpkg", "--interval", 50)
    subprocess.run(
        ["gdal_contour", "-q", "-a", "elevation", "-i", "50", "in.tif", "gdal.gpkg"], check=True
    )
    (ours, our_fields), (theirs, their_fields) = shapes("ours.gpkg"), shapes("gdal.gpkg")
    assert len(ours) == len(whole)
    assert set(our_fields["elevation"]) == set(their_fields["elevation"])
    for line, level in zip(ours, our_fields["elevation"], strict=True):
        same = shapely.union_all(theirs[their_fields["elevation"] == level])
        assert (
            shapely.distance(shapely.points(shapely.get_coordinates(line)), same).max()
            < 1e-3 * place[0].a
        )
    assert shapely.length(ours).sum() == pytest.approx(shapely.length(theirs).sum(), 0.04)


def test_a_profile_is_bilinear_at_even_steps(cli):
    corners = [500_100, 4_999_900, 501_000, 4_999_900, 501_000, 4_998_700]
    cli("terrain", "profile", write("in.tif", real()), "out.csv", "--line", *corners, "--count", 22)
    distance, x, y, z = np.loadtxt("out.csv", delimiter=",", skiprows=1).T
    assert distance == pytest.approx(np.arange(22) * 100)
    axes = [np.arange(side) + 0.5 for side in real().shape]
    assert z == pytest.approx(
        RegularGridInterpolator(axes, real())(((5e6 - y) / 30, (x - 5e5) / 30))
    )


def test_the_class_follows_the_length_of_the_contours(cli):
    facts = json.loads(cli("terrain", "classify", write("in.tif", plane((50, 60))), "--json").out)
    assert (facts["class"], facts["contour_slope"]) == ("mountain", pytest.approx(130.4, 1e-3))
    assert facts["melton"] == pytest.approx(np.ptp(plane((50, 60))) / (50 * 60 * 900) ** 0.5)
    gentle = dem(rough() / 5)
    length = sum(
        shapely.LineString(line.places).length for line in terrain.contours(gentle, interval=1)
    )
    area = Window(0, 0, 39, 49).cells * 900
    assert terrain.classify(gentle)["contour_slope"] == pytest.approx(1000 * length / area, 0.03)
    assert [terrain.classify(dem(plane((9, 9)) * k))["class"] for k in (0.05, 0.3)] == [
        "flat",
        "hilly",
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("slope in.tif in.tif --overwrite", "is an input"),
        ("hillshade in.tif out.tif --altitude 100", "--altitude"),
        ("sinks in.tif out.tif --z-limit 0", "--z-limit"),
        ("contours in.tif out.tif", ".gpkg"),
        ("contours in.tif out.gpkg --interval 1e-6", "--interval"),
        ("drainage in.tif out.gpkg --threshold 0", "--threshold"),
        ("profile in.tif out.csv --line 1 2 3", "--line"),
        ("profile in.tif out.csv --line 1 2 3 4", "crosses no height"),
    ],
)
def test_a_fault_gets_one_line(refused, words, cause):
    write("in.tif", real())
    assert cause in refused("terrain", *words.split())


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (3, 3)])
def test_tiny_rasters_get_a_result(shape):
    tiny = dem(plane(shape))
    assert np.isfinite(terrain.slope(tiny).heights).all()
    assert terrain.classify(tiny)["relief"] == pytest.approx(np.ptp(tiny.heights))
    assert bool(terrain.contours(tiny)) == (min(shape) > 1)
