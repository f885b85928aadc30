"""Rasters as people save them, through the command line."""

import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from ground import PLACE, UTM, read, real, rough, write
from rasterio import Affine

import dem_sr
from dem_sr.geo.rounding import rounding_step

PROGRAM = [sys.executable, "-m", "dem_sr"]
QUICK = ["--method", "bicubic"]


@pytest.fixture
def facts(cli):
    return lambda *words: json.loads(cli("inspect", *words, "--json").out)


def test_the_output_is_a_tagged_compressed_float_geotiff(cli):
    cli("upscale", write("in.tif", real(), dtype="int16"), "out.tif")
    with rasterio.open("in.tif") as source, rasterio.open("out.tif") as out:
        assert (out.bounds, out.crs, out.res) == (source.bounds, UTM, (7.5, 7.5))
        assert (out.dtypes[0], out.compression.name, out.block_shapes[0]) == (
            "float32", "deflate", (256, 256),
        )  # fmt: skip
        assert np.isnan(out.nodata)
        assert out.tags()["DEM_SR_METHOD"].startswith("gisr-fast")
        assert out.tags()["DEM_SR_VERSION"] == dem_sr.__version__


@pytest.mark.parametrize("marker", [-32768, -32767, 32767, -9999, 3.4e38, -3.4e38, 0])
def test_an_undeclared_marker_is_a_void_with_a_note(cli, marker):
    heights = real()
    heights[:9, :30] = marker
    printed = cli("upscale", write("in.tif", heights), "out.tif", *QUICK)
    assert "270 cells" in printed.err
    assert np.isnan(read("out.tif")).sum() == 270 * 16
    assert 200 < np.nanmin(read("out.tif")) < np.nanmax(read("out.tif")) < 1200


def test_a_real_sea_and_real_depths_are_kept(facts):
    coast = np.maximum(real() - 500, 0)
    deep = -9500 - real()
    deep[5, 5] = -9999
    assert facts(write("coast.tif", coast))["count"] == coast.size
    assert facts(write("deep.tif", deep))["count"] == deep.size


def test_a_patch_of_markers_among_real_depths_is_a_void(facts):
    deep = np.linspace(-3000, -10_900, 120) + real() / 10
    deep[10:20, 10:20] = -9999
    assert facts(write("deep.tif", deep))["voids"] == 100


def test_nodata_settles_the_doubt(facts):
    heights = real()
    heights[0, :5], heights[1, :3] = -9999, -5
    write("in.tif", heights)
    assert facts("in.tif", "--nodata", "none")["z_min"] == -9999
    assert facts("in.tif", "--nodata", "-5")["voids"] == 3


def test_masks_and_nan_under_another_nodata_are_voids(facts):
    heights = real()
    heights[0, :4], heights[1, :2] = np.nan, -500
    with rasterio.open(write("in.tif", heights, nodata=-500), "r+") as raster:
        raster.write_mask(np.arange(120) < 119 * np.ones((96, 1)))
    assert facts("in.tif")["voids"] == 4 + 2 + 96


def test_scale_offset_and_unit_are_decoded(cli, facts):
    with rasterio.open(write("in.tif", np.full((5, 5), 123), dtype="int16"), "r+") as raster:
        raster.scales, raster.offsets, raster.units = [0.1], [500], ["Feet"]
    cli("upscale", "in.tif", "out.tif", *QUICK)
    np.testing.assert_allclose(read("out.tif"), 512.3, rtol=1e-7)
    assert (facts("out.tif")["z_unit"], facts("out.tif")["scale"]) == ("ft", 1)


def test_pixel_is_point_changes_nothing(cli, facts):
    for kind in ("Area", "Point"):
        with rasterio.open(f"{kind}.tif", "w", "GTiff", 50, 40, 1, UTM, PLACE, "float32") as raster:
            raster.update_tags(AREA_OR_POINT=kind)
            raster.write(rough(), 1)
        cli("upscale", f"{kind}.tif", f"{kind}4.tif")
    assert facts("Area4.tif") == facts("Point4.tif")
    np.testing.assert_array_equal(read("Area4.tif"), read("Point4.tif"))


@pytest.mark.parametrize(
    "place", [Affine(27, -13, 5e5, 13, 27, 5e6), Affine(30, 0, 5e5, 0, 20, 5e6)]
)
def test_a_rotated_or_south_up_raster_keeps_its_corners(cli, refused, place):
    cli("upscale", write("in.tif", rough(), place), "out.tif", *QUICK)
    with rasterio.open("out.tif") as out:
        np.testing.assert_allclose(
            out.xy(160, 200, offset="ul"), rasterio.transform.xy(place, 40, 50, offset="ul")
        )
    assert "rotated" in refused("upscale", "in.tif", "out.asc")


def test_a_compound_crs_keeps_its_vertical_part(cli, facts):
    cli("upscale", write("in.tif", rough(), crs="EPSG:26910+6360"), "out.tif", *QUICK)
    with rasterio.open("out.tif") as out:
        assert "NAVD88" in out.crs.to_wkt()
    assert facts("out.tif")["z_unit"] == "us-ft"


def test_a_vrt_mosaic_equals_the_whole(cli):
    heights = rough()
    write("whole.tif", heights), write("a.tif", heights[:, :25]), write("b.tif", heights[:, 25:])
    sources = "".join(
        f'<SimpleSource><SourceFilename relativeToVRT="1">{name}.tif</SourceFilename>'
        f'<SrcRect xOff="0" yOff="0" xSize="25" ySize="40"/>'
        f'<DstRect xOff="{left}" yOff="0" xSize="25" ySize="40"/></SimpleSource>'
        for name, left in (("a", 0), ("b", 25))
    )
    Path("mosaic.vrt").write_text(
        '<VRTDataset rasterXSize="50" rasterYSize="40"><GeoTransform>0,1,0,0,0,-1</GeoTransform>'
        f'<VRTRasterBand dataType="Float32" band="1">{sources}</VRTRasterBand></VRTDataset>'
    )
    cli("upscale", "mosaic.vrt", "mosaic.tif"), cli("upscale", "whole.tif", "whole4.tif")
    np.testing.assert_array_equal(read("mosaic.tif"), read("whole4.tif"))


def test_bands(cli, facts, refused):
    write("in.tif", [real(), real() + 1000])
    assert "--bidx" in facts("in.tif")["doubts"][0]
    assert facts("in.tif", "--bidx", 2)["z_min"] == real().min() + 1000
    assert "no band 3" in refused("upscale", "in.tif", "out.tif", "--bidx", 3)
    assert "picture" in refused("upscale", write("rgb.tif", [real()] * 3, dtype="uint8"), "o.tif")


def test_a_file_with_several_layers_asks_for_one(facts, refused):
    rasterio.shutil.copy(write("two.tif", [real(), real() + 1000]), "two.nc", driver="netCDF")
    assert "Band1, Band2" in refused("upscale", "two.nc", "out.tif")
    assert facts("two.nc", "--layer", "Band2")["z_min"] == real().min() + 1000


@pytest.mark.parametrize("suffix", ["asc", "bil", "flt", "gpkg", "grd", "img", "nc", "sdat"])
def test_the_extension_chooses_the_format(cli, suffix):
    heights = rough(12, 15)
    heights[3, 4] = np.nan
    for out in ("out.tif", f"out.{suffix}"):
        cli("upscale", write("in.tif", heights), out, *QUICK)
    np.testing.assert_allclose(dem_sr.read(f"out.{suffix}").heights, read("out.tif"), rtol=1e-6)
    assert dem_sr.read(f"out.{suffix}").grid.bounds == pytest.approx(
        dem_sr.read("in.tif").grid.bounds
    )


def test_driver_and_creation_options(cli):
    cli("upscale", write("in.tif", real()), "cog.tif", "--driver", "COG", *QUICK)
    cli("upscale", "in.tif", "lzw.tif", "--co", "compress=lzw", *QUICK)
    with rasterio.open("cog.tif") as cog, rasterio.open("lzw.tif") as lzw:
        assert cog.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert lzw.compression.name == "lzw"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.tif out.tif", "missing.tif"),
        ("void.tif out.tif", "no valid cell"),
        ("cut.tif out.tif", "cut short"),
        ("in.tif no/out.tif", "folder"),
        ("in.tif void.tif", "--overwrite"),
        ("in.tif in.tif --overwrite", "input"),
        ("in.tif out.png", ".png"),
        ("in.tif out.tif --scale 10000", "1,200,000 x 960,000"),
        ("in.tif out.tif --scale 0", "--scale"),
        ("in.tif out.tif --scale nan", "--scale"),
        ("in.tif out.tif --res 60", "--res"),
        ("in.tif out.tif --like far.tif", "overlap"),
        ("in.tif out.tif --method magic", "kriging"),
        ("in.tif out.tif --weights in.tif", "weights"),
        ("in.tif out.tif --weights x.ckpt --method bicubic", "--weights"),
        ("in.tif out.tif --device cuda:99", "--device"),
    ],
)
def test_bad_input_gets_one_line(refused, words, cause):
    write("in.tif", real()), write("void.tif", np.full((4, 4), np.nan))
    write("far.tif", real(), Affine(5, 0, 100_000, 0, -5, 100_000))
    Path("cut.tif").write_bytes(Path("in.tif").read_bytes()[:20_000])
    assert cause in refused("upscale", *words.split())


def test_overwriting_drops_the_old_statistics(cli):
    write("out.tif", real())
    Path("out.tif.aux.xml").write_text("<PAMDataset/>")
    cli("upscale", write("in.tif", real()), "out.tif", "--overwrite", *QUICK)
    assert read("out.tif").shape == (384, 480)
    assert not Path("out.tif.aux.xml").exists()


@pytest.mark.parametrize("share", [0.1, 0.999])
@pytest.mark.parametrize(
    "words",
    [
        *(f"upscale in.tif out.{kind} --method bicubic" for kind in ("tif", "asc", "bil", "gpkg")),
        "upscale in.tif out.tif --method bicubic --driver COG",
        *(f"terrain contours in.tif out.{kind}" for kind in ("geojson", "shp")),
        "sample in.tif out.csv",
    ],
)
def test_a_full_disk_keeps_the_earlier_output(cli, words, share):
    write("in.tif", real())
    cli(*words.split())
    earlier = {path: path.read_bytes() for path in Path().iterdir()}
    room = int(share * max(len(data) for path, data in earlier.items() if path.stem == "out"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        printed = cli(*words.split(), "--overwrite", status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    start = "error: " if words.endswith(".csv") else "error: cannot write out."
    assert printed.err.splitlines()[-1].startswith(start)
    assert {path: path.read_bytes() for path in Path().iterdir()} == earlier


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_job_leaves_nothing(number):
    write("in.tif", np.tile(real(), (20, 20)))
    command = [*PROGRAM, "upscale", "in.tif", "o.tif", "--scale", "16", *QUICK]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as job:
        while job.poll() is None and not list(Path().glob(".partial-*/o.tif")):
            time.sleep(0.02)
        job.send_signal(number)
    assert job.returncode == 130
    assert [path.name for path in Path().iterdir()] == ["in.tif"]


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [("--help", {"torch", "rasterio", "numpy"}), ("upscale in.tif out.tif", {"torch"})],
)
def test_commands_import_only_what_they_need(words, unwanted):
    write("in.tif", real())
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *words.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "argparse" in imported
    assert not imported & unwanted


def test_inspect_in_words(cli):
    lines = cli("inspect", write("in.tif", real(), crs=None)).out.splitlines()
    assert {"count   11520", "z_step  1", "crs     none"} <= set(lines)
    assert "no CRS" in lines[-1]


@pytest.mark.parametrize("step", [1, 0.1, 0.3048, 2.5])
def test_the_rounding_step_is_found_from_any_datum(step):
    heights = (np.round(rough() / 20 / step) * step + 1234.567).astype("float32")
    assert rounding_step(heights) == pytest.approx(step, rel=1e-2)
    assert rounding_step(np.random.default_rng(0).normal(0, 50, 500)) == 0


def test_a_forked_process_can_write_after_its_parent_has():
    write("in.tif", np.tile(real(), (3, 3)))
    script = """import multiprocessing, dem_sr
def job(out): dem_sr.upscale("in.tif", out, method="bicubic")
job("parent.tif")
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(job, ["child.tif"]).get(60)"""
    subprocess.run([sys.executable, "-c", script], check=True)
    np.testing.assert_array_equal(read("child.tif"), read("parent.tif"))
