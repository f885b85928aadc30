"""A job harms no file that it reads, and its outputs arrive together or not at all."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
import threadpoolctl
from ground import UTM, read, real, rough, scatter, write, write_layer, write_table

import dem_sr
from dem_sr.geo.file_sets import anchored

QUICK = ["--method", "bicubic"]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def inputs():
    points, _ = scatter()
    write("dem.bil", real(20, 20), driver="EHdr", dtype="int16")
    write("bare.asc", real(20, 20), driver="AAIGrid", crs=None)
    write("raw.dat", real(20, 20), driver="ENVI")
    write("part.tif", real(20, 20)), write("tiles/a.tif", real(20, 20))
    write("local.tif", real(20, 20), crs=None)
    rasterio.shutil.copy("part.tif", "inner.vrt", driver="VRT")
    Path("outer.vrt").write_text(Path("inner.vrt").read_text().replace("part.tif", "inner.vrt"))
    rasterio.shutil.copy(write("two.tif", [real(20, 20)] * 2), "two.nc", driver="netCDF")
    write_layer("site.shp", shapely.points(points.x, points.y), "Point", z=points.z)
    write_table("points.csv", points.x, points.y, points.z)


@pytest.mark.parametrize(
    "words",
    [
        "terrain slope dem.bil dem.flt",
        "terrain slope raw.dat raw.bil",
        "grid site.shp site.asc --dst-crs 32632",
        "grid site.shp bare.bil",
        "upscale local.tif site.asc",
        "upscale outer.vrt part.tif",
        "grid site.shp part.tif --like inner.vrt",
        "upscale NETCDF:two.nc:Band1 two.nc",
        "upscale tiles/**/*.tif tiles/out.tif",
        "grid site.shp out.bil --uncertainty out.bil",
    ],
)
def test_no_output_changes_how_another_dataset_is_read(refused, inputs, words):
    before = contents()
    assert refused(*words.split(), "--overwrite")
    assert contents() == before


def test_a_prj_that_says_the_same_may_be_shared(cli, inputs):
    before = contents()
    cli("grid", "site.shp", "site.asc", "--method", "idw")
    assert before.items() <= contents().items()
    assert dem_sr.read("site.asc").grid.crs == UTM


def test_old_sidecars_go(cli, inputs):
    cli("upscale", "part.tif", "out.asc", *QUICK)
    Path("out.asc.ovr").touch()
    cli("upscale", "local.tif", "out.asc", "--overwrite", *QUICK)
    assert dem_sr.read("out.asc").grid.crs is None
    assert not Path("out.asc.ovr").exists()


def test_tiles_are_redone_when_any_file_behind_the_input_changes(cli, inputs):
    cli("upscale", "outer.vrt", "fine.vrt", *QUICK)
    first = read("fine.vrt")
    write("part.tif", real(20, 20) + 500)
    cli("upscale", "outer.vrt", "fine.vrt", "--overwrite", "--preview", "fine.png", *QUICK)
    np.testing.assert_allclose(read("fine.vrt"), first + 500, atol=0.01)

    cli("grid", "site.shp", "site.vrt", "--method", "idw")
    first, (points, _) = read("site.vrt"), scatter()
    write_layer("new.shp", shapely.points(points.x, points.y), "Point", z=points.z + 500)
    shutil.copy("new.dbf", "site.dbf")
    cli("grid", "site.shp", "site.vrt", "--method", "idw", "--overwrite")
    np.testing.assert_allclose(read("site.vrt"), first + 500, atol=0.01)


@pytest.mark.parametrize("failing", ["preview", "move"])
def test_a_late_failure_leaves_every_earlier_output(cli, inputs, monkeypatch, failing):
    words = "grid site.shp out.asc --method kriging --uncertainty error.bil --preview out.png"
    cli(*words.split(), "--res", 100)
    before, replace = contents(), Path.replace

    def fail(*_):
        raise OSError("No space left on device")

    def move(path, place):
        return fail() if path.name == "out.png" else replace(path, place)

    monkeypatch.setattr(
        Path, *(("write_bytes", fail) if failing == "preview" else ("replace", move))
    )
    cli(*words.split(), "--res", 50, "--overwrite", status=1)
    assert contents() == before


def test_of_two_runs_on_one_new_output_one_is_refused(inputs):
    def rival(done, total):
        if not Path("out.tif").exists():
            dem_sr.upscale("part.tif", "out.tif", scale=2, method="bicubic")

    with pytest.raises(dem_sr.DemError, match="exists"):
        dem_sr.upscale("part.tif", "out.tif", method="bicubic", progress=rival)
    assert read("out.tif").shape == (40, 40)
    assert not list(Path().glob(".partial*"))


@pytest.mark.parametrize(
    "name", ["a.nc", 'NETCDF:"a.nc":z', "netcdf:a.nc:z", "/vsizip/a.zip/b.asc", "zip://a.zip!b.asc"]
)
def test_a_worker_elsewhere_gets_an_absolute_name(name):
    Path("a.nc").touch(), Path("a.zip").touch()
    assert anchored(name) == name.replace("a.", f"{os.getcwd()}/a.", 1)


def test_jobs_in_threads_leave_blas_as_it_was():
    with threadpoolctl.threadpool_limits(2, "blas"):
        threadpoolctl.OpenBLASController.clear_controlling_thread()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: dem_sr.upscale(rough(), method="bicubic"), range(40)))
        blas = [each for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"]
        assert {each["num_threads"] for each in blas} == {2}


def test_a_job_runs_with_nowhere_to_cache_compiled_code():
    shutil.copytree(*dem_sr.__path__, "site/dem_sr", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in list(Path("site").glob("**/")):
        (folder / "__pycache__").touch()  # a file in its place stops even the superuser
    Path("home").touch()
    settings = {"HOME": os.path.abspath("home"), "PYTHONPATH": "site"}
    words = ["upscale", write("in.tif", real(10, 10)), "out.tif", "--scale", "1.5", *QUICK]
    subprocess.run([sys.executable, "-m", "dem_sr", *words], env=settings, check=True)
    assert np.isfinite(read("out.tif")).all()


def test_too_large_a_job_is_refused_from_the_header(refused, monkeypatch):
    Path("huge.vrt").write_text(
        '<VRTDataset rasterXSize="100000" rasterYSize="100000">'
        '<GeoTransform>0,1,0,0,0,-1</GeoTransform><VRTRasterBand dataType="Float32" band="1"/>'
        "</VRTDataset>"
    )
    monkeypatch.setattr("dem_sr.geo.raster_file.RasterFile.raw", None)
    assert "cells" in refused("terrain", "sinks", "huge.vrt", "out.tif")
    assert "too large" in refused("upscale", "huge.vrt", "out.tif", "--scale", 8)
    assert "cells" in refused("sample", "huge.vrt", "out.csv")
