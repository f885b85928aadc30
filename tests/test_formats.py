"""Every output format reads back as it was written, or is refused before the work starts."""

import zipfile
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from ground import PLACE, UTM, read, rough, write
from pyproj import Transformer
from rasterio import Affine

import dem_sr
from dem_sr.geo.crs import vertical_datum
from dem_sr.geo.output import Output

ODD = "+proj=tmerc +lon_0=14.2 +x_0=500000 +ellps=GRS80 +units=m"
CRSS = [UTM, ODD, "EPSG:2263+6360", "EPSG:2178", None]
SUFFIXES = ["tif", "asc", "bil", "flt", "gpkg", "grd", "img", "nc", "sdat", "xyz", "vrt"]


def on_globe(crs, x, y):
    return Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y) if crs else (x, y)


@pytest.mark.parametrize("case", range(len(CRSS)))
@pytest.mark.parametrize("suffix", [*SUFFIXES, "cog"])
def test_a_raster_reads_back(suffix, case):
    rng, crs = np.random.default_rng(case), CRSS[case]
    heights = rough(*rng.integers(5, 30, 2)) - 600
    heights[2:4, 1:3] = np.nan
    width, height = 12.5, 12.5 if suffix == "sdat" else rng.choice([7, 20.25])
    corner = (
        (7.5e6, 5.8e6) if crs == "EPSG:2178" else (1e6, 2e5) if "+6" in str(crs) else (5e5, 5e6)
    )
    grid = dem_sr.Grid(heights.shape, Affine(width, 0, corner[0], 0, -height, corner[1]), crs)
    source = dem_sr.Dem(heights, grid, "us-ft" if "+6" in str(crs) else ["ft", None][case % 2])
    wanted = dem_sr.upscale(source, scale=2, method="bicubic")
    name, driver = ("out.tif", "COG") if suffix == "cog" else (f"out.{suffix}", None)
    got = dem_sr.read(dem_sr.upscale(source, name, scale=2, method="bicubic", driver=driver))

    np.testing.assert_allclose(got.heights, wanted.heights, rtol=1e-6)
    if suffix != "xyz":  # which leaves its voids out
        np.testing.assert_allclose(read(name), wanted.heights, rtol=1e-6)
    assert (got.z_unit, bool(got.grid.crs)) == (source.z_unit, bool(crs))
    assert vertical_datum(got.grid.crs) == vertical_datum(grid.crs)
    for part in (slice(2), slice(2, 4)):
        places = (on_globe(g.crs, *g.bounds[part]) for g in (got.grid, wanted.grid))
        np.testing.assert_allclose(*places, rtol=0, atol=1e-7)


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_a_hillshade_and_float64_heights_read_back(cli, suffix):
    heights = rough(12, 15)
    heights[0, 3] = np.nan
    write("in.tif", heights, dtype="float64")
    cli("terrain", "hillshade", "in.tif", f"shade.{suffix}"), cli("fill", "in.tif", f"out.{suffix}")
    wanted = dem_sr.terrain.hillshade("in.tif").heights
    np.testing.assert_array_equal(dem_sr.read(f"shade.{suffix}").heights, wanted)
    np.testing.assert_allclose(dem_sr.read(f"out.{suffix}").heights, heights, rtol=1e-6)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("upscale oblong.tif out.sdat", "square"),
        ("upscale in.tif out.tif --co COMPRES=LZW", "COMPRES"),
        ("upscale in.tif out.tif --co COMPRESS=SQUEEZE", "SQUEEZE"),
        ("upscale in.tif out.vrt --co TILE=YES", "TILE"),
        ("upscale in.tif out.nc --co ZLEVL=3", "ZLEVL"),
        ("upscale in.tif out.xyz --co HEADER=YES", "HEADER"),
        ("terrain slope oblong.tif out.sdat", "square"),
        ("terrain contours local.tif out.geojson", "CRS"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_first(refused, monkeypatch, words, cause):
    write("in.tif", rough()), write("local.tif", rough(), crs=None)
    write("oblong.tif", rough(), PLACE @ Affine.scale(1, 1.5))
    monkeypatch.setattr(Output, "deliver", None)
    assert cause in refused(*words.split())


def test_a_cog_may_pass_four_gigabytes(cli, monkeypatch):
    asked, copy = {}, rasterio.shutil.copy
    monkeypatch.setattr("rasterio.shutil.copy", lambda *a, **k: asked.update(k) or copy(*a, **k))
    cli("upscale", write("in.tif", rough()), "out.tif", "--driver", "COG", "--method", "bicubic")
    assert asked["BIGTIFF"] == "IF_SAFER"


@pytest.mark.parametrize("crs", CRSS[:3])
@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp", "fgb"])
def test_lines_and_points_read_back_in_their_place(cli, suffix, crs):
    write("in.tif", rough(), crs=crs)
    cli("terrain", "contours", "in.tif", f"lines.{suffix}")
    cli("sample", "in.tif", f"points.{suffix}", "--count", 9)
    wanted = {
        "lines": np.vstack([line.places for line in dem_sr.terrain.contours("in.tif")]).T,
        "points": np.array([(points := dem_sr.sample("in.tif", count=9)).x, points.y]),
    }
    for name, places in wanted.items():
        meta, _, shapes, _ = pyogrio.raw.read(f"{name}.{suffix}")
        got = on_globe(meta["crs"], *shapely.get_coordinates(shapely.from_wkb(shapes)).T)
        np.testing.assert_allclose(np.sort(got), np.sort(on_globe(crs, *places)), atol=1e-7, rtol=0)


@pytest.mark.parametrize("share", [0.6, 0.98])
@pytest.mark.parametrize(
    "name",
    ["tif", "asc", "bil", "gpkg", "grd", "img", "nc", "sdat", "envi.dat", "shp", "dbf", "fgb"],
)
def test_a_file_cut_short_is_refused(cli, refused, name, share):
    write("in.tif", rough(100, 110))
    job, path = "upscale", Path(f"cut.{name}")
    if name in ("shp", "dbf", "fgb"):
        job, source = "grid", "cut.fgb" if name == "fgb" else "cut.shp"
        cli("sample", "in.tif", source, "--count", 400)
    elif name == "envi.dat":
        source = write(path, rough(100, 110), driver="ENVI")
    else:
        source = dem_sr.upscale("in.tif", path, scale=2, method="bicubic")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert "cut short" in refused(job, source, "out.tif")


def test_a_zipped_shapefile_or_a_geojson_sequence_cut_short_is_refused(cli, refused):
    cli("sample", write("in.tif", rough()), "p.shp", "--count", 99)
    meta, _, shapes, _ = pyogrio.raw.read("p.shp")
    pyogrio.raw.write("p.geojsonl", shapes, [], [], geometry_type="Point Z", crs=meta["crs"])
    for lost in (0, 150):
        with zipfile.ZipFile("p.zip", "w") as archive:
            for part in ("p.shp", "p.shx", "p.dbf"):
                archive.writestr(part, Path(part).read_bytes()[: -lost or None])
        Path("p.geojsonl").write_bytes(Path("p.geojsonl").read_bytes()[: -lost or None])
        for name in ("p.zip", "p.geojsonl"):
            assert "cut short" in refused("inspect", name) if lost else cli("inspect", name).out


def test_a_header_beside_a_shapefile_does_not_make_it_a_raster(cli, refused):
    cli("terrain", "contours", write("site.bil", rough(9, 9), driver="EHdr"), "site.shp")
    assert "dem-sr grid" in refused("upscale", "site.shp", "out.tif")
