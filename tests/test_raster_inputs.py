"""Downloads as they come: archives, folders with masks, lattices, and undeclared markers."""

import gzip
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
from ground import PLACE, centres, dem, plane, real, rough, scatter, write, write_table
from rasterio import Affine

import dem_sr

EAST = PLACE @ Affine.translation(50, 0)


def zipped(name, *paths):
    Path(name).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("licence.txt", "Free to use.")
        for path in paths:
            archive.write(path, f"data/{path}")
    return name


def test_archives_and_folders_of_them():
    heights = real(40, 100)
    (
        write("a.asc", heights[:, :50], driver="AAIGrid"),
        write("b.asc", heights[:, 50:], EAST, driver="AAIGrid"),
    )
    zipped("tiles/a.zip", "a.asc", "a.prj"), zipped("tiles/b.zip", "b.asc", "b.prj")
    Path("a.asc.gz").write_bytes(gzip.compress(Path("a.asc").read_bytes()))
    for name in ("tiles", "tiles/*.zip", zipped("both.zip", "a.asc", "a.prj", "b.asc", "b.prj")):
        np.testing.assert_array_equal(dem_sr.read(name).heights, heights)
    for name in ("tiles/a.zip", "a.asc.gz"):
        np.testing.assert_array_equal(dem_sr.read(name).heights, heights[:, :50])
        assert dem_sr.inspect(name)["count"] == 2000


@pytest.mark.parametrize(
    ("name", "other", "dtype"),
    [
        ("N45_DEM/N45_DEM.tif", "N45_DEM/AUXFILES/N45_HEM.tif", "float32"),
        ("ASTGTM_N45_dem.tif", "ASTGTM_N45_cnt.tif", "int16"),
        ("height.tif", "a mask.tif", "uint8"),
    ],
)
def test_the_masks_in_a_download_are_not_the_dem(name, other, dtype):
    write(f"tiles/{name}", real()), write(f"tiles/{other}", np.ones((96, 120)), dtype=dtype)
    np.testing.assert_array_equal(dem_sr.read("tiles").heights, real())


def test_two_quantities_on_the_same_ground_are_refused(refused):
    write("tiles/height.tif", real()), write("tiles/aspect.tif", real() % 360)
    assert "aspect.tif" in refused("upscale", "tiles", "out.tif")


def test_tiles_of_two_widths_and_across_the_date_line():
    north = PLACE @ Affine.translation(0, -20) @ Affine.scale(1.5, 1)
    write("tiles/a.tif", plane((20, 48))), write("tiles/b.tif", plane((20, 32), north), north)
    joined = dem_sr.read("tiles")
    assert joined.grid.shape == (40, 48)
    np.testing.assert_allclose(
        joined.heights[:, 1:-1], plane((40, 48), joined.grid.transform)[:, 1:-1], atol=0.01
    )
    for west, part in ((179, real(10, 20)[:, :10]), (-180, real(10, 20)[:, 10:])):
        write(f"fiji/{west}.tif", part, Affine(0.1, 0, west, 0, -0.1, -16), "EPSG:4326")
    np.testing.assert_array_equal(dem_sr.read("fiji").heights, real(10, 20))


@pytest.mark.parametrize("name", ["a.xyz", "a.csv", "a.txt", "a.zip"])
def test_a_lattice_in_any_order_with_nodes_missing(name):
    heights = real(20, 30)
    heights[:3, :4] = heights[9] = np.nan
    table = np.column_stack([part.ravel() for part in (*centres(dem(heights).grid), heights)])
    table = np.random.default_rng(0).permutation(table[np.isfinite(table[:, 2])])
    written = write_table(name.replace("zip", "xyz"), *table.T)
    got = dem_sr.read(zipped(name, written) if name == "a.zip" else name)
    assert got.grid.transform == PLACE
    np.testing.assert_array_equal(got.heights, heights)


def test_an_alpha_band_masks_floats():
    heights, alpha = real() - 500, np.full((96, 120), 255)
    heights[:, :10] = alpha[:, :10] = 0
    assert (
        np.isnan(dem_sr.read(write("in.tif", [heights, alpha], alpha="YES")).heights).sum() == 960
    )


def test_like_takes_the_grid_that_all_variables_share():
    rasterio.shutil.copy(write("two.tif", [real(40, 40)] * 2), "two.nc", driver="netCDF")
    assert dem_sr.grid(scatter()[0], like="two.nc", method="idw").grid.transform == PLACE


@pytest.mark.parametrize("marker", [-2147483648, -9999.9, -8888, -500, -99, 8888, 65534, 1e10])
@pytest.mark.parametrize("where", [np.s_[10:20, 10:20], np.s_[:4], np.s_[5, 7], np.s_[::2, ::3]])
def test_any_marker_is_known_by_its_step(marker, where):
    heights = rough()
    heights[where] = marker
    for source in (write("in.tif", heights), heights, dem(heights)):
        np.testing.assert_array_equal(np.isnan(dem_sr.read(source).heights), heights == marker)


def test_two_markers_and_zeros_in_the_mountains():
    heights = rough() + np.linspace(-400, 2500, 50)
    heights[:3, :9], heights[9:12, :9], heights[20:25, 40:45] = -32768, -32767, 0
    assert np.isnan(dem_sr.read(heights).heights).sum() == 27 + 27 + 25


@pytest.mark.parametrize(("ground", "level"), [(300, 650), (300, 20), (30, -45), (120, 0)])
def test_level_ground_behind_real_walls_is_kept(ground, level):
    heights = ground + rough() / 100
    heights[10:20, 10:20] = level
    assert np.isfinite(dem_sr.read(heights).heights).all()


def test_markers_are_judged_over_the_whole_mosaic():
    coast, island = np.maximum(real(40, 50) - 550, 0), np.zeros((40, 50))
    island[9:12, 9:12] = 400 + real(3, 3)
    write("sea/a.tif", coast), write("sea/b.tif", island, EAST)
    assert np.isfinite(dem_sr.read("sea").heights).all()
    write("land/a.tif", real(40, 50)), write("land/b.tif", np.full((40, 50), -500), EAST)
    assert np.isnan(dem_sr.read("land").heights).sum() == 2000


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("upscale rgb.tif out.tif", "Terrain-RGB.*gdal_calc"),
        ("grid job.gsi out.tif", "Leica GSI.*Total Open Station"),
        ("grid job.txt out.tif", "Leica GSI"),
        ("grid site.dwg out.tif", "DWG.*dwg2dxf"),
        ("grid dem.tif out.tif", "is a raster"),
        ("grid dem.asc out.tif", "is a raster"),
        ("grid page.html out.tif", "not a table"),
        ("upscale points.csv out.tif", "lattice.*dem-sr grid"),
        ("evaluate rgb.tif --truth dem.tif", r"gdal_calc\.$"),
        ("upscale dem.tif out.tif --like far.tif", "overlap"),
        ("fill dem.tif out.tif --mask rgb.tif", r"gdal_calc\.$"),
    ],
)
def test_a_refusal_names_the_format_and_no_flag_that_would_not_help(refused, words, cause):
    points, _ = scatter()
    write("rgb.tif", [real()] * 3, dtype="uint8"), write("dem.tif", real())
    write("dem.asc", real(), driver="AAIGrid"), write("far.tif", real(), Affine(5, 0, 0, 0, -5, 0))
    write_table("points.csv", points.x, points.y, points.z)
    for name in ("job.gsi", "job.txt", "site.dwg"):
        Path(name).write_text("110001+00000001 81..00+00500000 82..00+05000000 83..00+00100000\n")
    Path("page.html").write_text("<html>Not found</html>")
    assert re.search(cause, refused(*words.split()))


def test_no_note_names_a_flag_that_its_command_lacks(cli):
    points, _ = scatter()
    points.z[7] += 5000
    write_table("in.csv", points.x, points.y, points.z)
    assert "--keep-blunders" in cli("grid", "in.csv", "out.tif", "--method", "idw").err
    for words in (["inspect"], ["compare", "--methods", "idw"]):
        printed = "".join(cli(words[0], "in.csv", *words[1:]))
        assert "row 9 " in printed
        assert "-blunders" not in printed
