"""Ground distances, height units, datums and longitudes."""

import json

import numpy as np
import pyproj
import pytest
import shapely
from ground import centres, dem, rough, scatter, write, write_layer, write_table
from rasterio import Affine
from scipy.io import netcdf_file

import dem_sr
from dem_sr import Grid, Points, terrain
from dem_sr.geo.crs import vertical_datum

PLACES = {
    "Web Mercator": ("EPSG:3857", 10, 60, 40),
    "plate carree": ("EPSG:4087", 10, 60, 40),
    "sinusoidal, sheared": ("ESRI:54008", 100, 50, 40),
    "polar stereographic": ("EPSG:3413", -45, 55, 40),
    "equal area": ("EPSG:6933", 10, 65, 40),
    "degrees": ("EPSG:4326", 10, 60, 4e-4),
    "Mars": ("IAU_2015:49900", 10, 30, 4e-4),
}


def placed_grid(crs, lon, lat, res, shape=(40, 50)):
    crs = pyproj.CRS(crs)
    x, y = pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True).transform(lon, lat)
    return Grid(shape, Affine(res, 0, x, 0, -res, y), crs.to_wkt())


def geodesics(grid, x, y):
    """The bearing and the length of the way from the grid's corner to each place."""
    crs = pyproj.CRS(grid.crs.to_wkt())
    back = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform
    lon, lat = back(x, y)
    start = (np.full_like(lon, part) for part in back(grid.transform.c, grid.transform.f))
    bearing, _, length = crs.get_geod().inv(*start, lon, lat)
    return np.radians(bearing), length


@pytest.mark.parametrize("name", PLACES)
def test_slopes_areas_and_profiles_are_the_grounds(name):
    grid = placed_grid(*PLACES[name])
    bearing, length = geodesics(grid, *centres(grid))
    ramp = dem_sr.Dem(0.5 * length * np.cos(bearing - 1), grid)
    np.testing.assert_allclose(terrain.slope(ramp).heights, np.degrees(np.atan(0.5)), atol=0.05)
    assert terrain.classify(ramp)["contour_slope"] == pytest.approx(500, 2e-3)
    x, y = grid.on_map(np.array([0.0, 45]), np.array([0.0, 30]))
    line = terrain.profile(ramp, line=np.column_stack([x, y]).ravel())
    assert line[-1, 0] == pytest.approx(geodesics(grid, x, y)[1][1], 1e-3)


def test_heights_without_a_unit_take_that_of_the_crs_but_are_not_labelled(cli):
    heights, place = 500.0 + np.indices((30, 30))[1], Affine(10, 0, 6e6, 0, -10, 2e6)
    write("dem.tif", heights, place, "EPSG:2227")
    assert "us-ft" in cli("terrain", "slope", "dem.tif", "slope.tif").err
    np.testing.assert_allclose(dem_sr.read("slope.tif").heights, np.degrees(np.atan(0.1)), 1e-4)
    assert dem_sr.upscale("dem.tif", method="bicubic").z_unit is None
    x, y = (axis.ravel() for axis in centres(dem_sr.read("dem.tif").grid))
    for unit, z in (("ft", heights), ("m", heights * 0.3048)):
        write_table("checks.csv", x, y, z.ravel(), header=f"x,y,elev_{unit}")
        printed = cli("evaluate", "dem.tif", "--truth", "checks.csv", "--json")
        assert json.loads(printed.out)["rmse"] < 0.01
        assert "--dem-z-unit" in printed.err


@pytest.mark.parametrize("own", ["EPSG:32633+3855", "EPSG:32633"])
def test_like_never_relabels_the_vertical_datum(own):
    points, grid = scatter()
    like = Grid(grid.shape, grid.transform, "EPSG:32633+6360")
    results = [
        dem_sr.grid(Points(points.x, points.y, points.z, own), like=like, method="idw"),
        dem_sr.upscale(dem(rough(), crs=own), like=like.finer(2), method="bicubic"),
    ]
    for result in results:
        assert vertical_datum(result.grid.crs) == ("EGM2008 geoid" if "+" in own else None)
        assert result.z_unit in (None, "m")


def test_a_stated_unit_corrects_the_vertical_crs(cli):
    write("in.tif", rough(), crs="EPSG:26918+5703")
    cli("upscale", "in.tif", "out.tif", "--z-unit", "us-ft", "--method", "bicubic")
    assert pyproj.CRS(dem_sr.read("out.tif").grid.crs.to_wkt()).sub_crs_list[1].to_epsg() == 6360


def test_datums_that_cannot_be_converted_are_named(cli):
    points, _ = scatter()
    write_table("in.csv", points.x, points.y, points.z)
    words = "grid", "in.csv", "out.tif", "--method", "idw", "--dst-crs", 32632, "--overwrite"
    assert "datum shift" in cli(*words, "--crs", "+proj=utm +zone=33 +ellps=intl").err
    assert "datum shift" not in cli(*words, "--crs", 32633).err
    geoid, ellipsoid = (
        dem(rough(), Affine(1e-3, 0, 15, 0, -1e-3, 45), c) for c in ("EPSG:4326+3855", "EPSG:4979")
    )
    assert (
        "EGM2008 geoid and the truth's above the ellipsoid"
        in dem_sr.evaluate(geoid, ellipsoid)["verdict"]
    )


@pytest.mark.parametrize(
    ("crs", "east", "north", "span"),
    [
        (2178, 7.5e6, 5.79e6, 900),
        (32633, 5e5, 5e6, 900),
        (2056, 2.6e6, 1.2e6, 900),
        (4326, 150, -33, 0.01),
    ],
)
def test_swapped_axes_are_put_right(refused, crs, east, north, span):
    x, y, z = np.random.default_rng(0).uniform(0, span, (3, 50)) + np.array([[east], [north], [0]])
    for name, columns in (("right.csv", (x, y)), ("swapped.csv", (y, x))):
        points = dem_sr.read_points(write_table(name, *columns, z), crs=crs)
        np.testing.assert_allclose([points.x, points.y], [x, y])
    assert "Exchange --x and --y" in refused(
        "grid", name, "out.tif", "--crs", crs, "--columns", "ENZ"
    )


def world(grid):
    lon, lat = np.radians(
        pyproj.Transformer.from_crs(grid.crs, 4326, always_xy=True).transform(*centres(grid))
    )
    return 2000 + 1000 * np.sin(lon) * np.cos(lat) + 500 * np.sin(lat)


@pytest.mark.parametrize("west", [0, -180])
@pytest.mark.parametrize(
    "like",
    [
        Grid((40, 80), Affine(0.5, 0, -20, 0, -0.5, 60), "EPSG:4326"),
        Grid((40, 80), Affine(0.5, 0, 160, 0, -0.5, 60), "EPSG:4326"),
        Grid((40, 720), Affine(0.5, 0, -180, 0, -0.5, 60), "EPSG:4326"),
        Grid((60, 60), Affine(2e4, 0, 2e5, 0, -2e4, 6e6), "EPSG:32660"),
        Grid((80, 80), Affine(4e4, 0, -1.5e6, 0, -4e4, 1.7e6), "EPSG:3031"),
    ],
)
def test_a_global_dem_has_no_seam(west, like):
    globe = Grid((90, 180), Affine(2, 0, west, 0, -2, 90), "EPSG:4326")
    fine = dem_sr.upscale(source := dem_sr.Dem(world(globe), globe), like=like, method="bicubic")
    np.testing.assert_allclose(fine.heights, world(like), atol=3)
    assert dem_sr.evaluate(fine, source)["rmse"] < 3


@pytest.mark.parametrize(
    "grid",
    [
        Grid((40, 40), Affine(2e3, 0, 6.8e5, 0, -2e3, 5e6), "EPSG:32660"),
        Grid((40, 40), Affine(1e5, 0, -1.7e6, 0, -1e5, 2.1e6), "EPSG:3031"),
    ],
)
def test_the_date_line_and_the_pole_go_to_degrees(grid):
    fine = dem_sr.upscale(dem_sr.Dem(world(grid), grid), dst_crs=4326, scale=2, method="bicubic")
    is_known = np.isfinite(fine.heights)
    assert min(fine.grid.shape) >= 40
    assert is_known.mean() > 0.5
    np.testing.assert_allclose(fine.heights[is_known], world(fine.grid)[is_known], atol=3)


def test_points_around_a_pole_get_a_polar_crs():
    rng = np.random.default_rng(0)
    lon, lat = rng.uniform(-180, 180, 400), -90 + np.sqrt(rng.random(400))
    z = (
        2000
        + 1000 * np.sin(np.radians(lon)) * np.cos(np.radians(lat))
        + 500 * np.sin(np.radians(lat))
    )
    result = dem_sr.grid(Points(lon, lat, z, "EPSG:4326"), method="kriging")
    assert result.grid.crs.to_epsg() == 5042
    assert np.nanmax(np.abs(result.heights - world(result.grid))) < 0.1


def test_masks_and_lines_find_ground_that_runs_to_360():
    heights = rough()
    heights[10:14, 10:14] = np.nan
    east = dem(heights, Affine(0.01, 0, 250, 0, -0.01, 30), "EPSG:4326")
    write_layer("mask.gpkg", [shapely.box(-110, 29, -109, 30)], "Polygon", crs="EPSG:4326")
    assert np.isfinite(dem_sr.fill(east, mask="mask.gpkg", method="idw").heights).all()
    lines = ([west + 0.005, 29.995, west + 0.2, 29.995] for west in (250, -110))
    np.testing.assert_allclose(*(terrain.profile(east, line=line) for line in lines))


def test_a_netcdf_grid_that_states_only_its_axes_unit_is_in_degrees():
    with netcdf_file("gmt.nc", "w") as file:
        for name, unit in (("lat", "degrees_north"), ("lon", "degrees_east")):
            file.createDimension(name, 20)
            axis = file.createVariable(name, "d", [name])
            axis[:], axis.units = np.arange(20) / 1000, unit
        file.createVariable("z", "f", ["lat", "lon"])[:] = 111.32 * np.indices((20, 20))[1]
    np.testing.assert_allclose(terrain.slope("gmt.nc").heights, 45, atol=0.01)
