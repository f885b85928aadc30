"""Tiled outputs: on one machine, and on a real Dask scheduler with two workers on loopback."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import rasterio
from distributed import Client
from ground import PLACE, read, real, scatter, write, write_table
from rasterio import Affine

import dem_sr


def holed():
    heights = real(300, 340)
    heights[100:150, 110:140] = heights[250:262, 240:290] = heights[:9, 30:40] = np.nan
    return heights


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    card = folder / "scheduler.json"

    processes = []

    def start(*words):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *words, "--scheduler-file", card, *local]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    def add_worker():
        """It has joined when this returns."""
        count = len(client.nthreads())
        start("worker", "--nthreads", "1", "--no-nanny")
        client.wait_for_workers(count + 1, timeout=120)
        return processes[-1]

    start("scheduler", "--port", "0")
    try:
        with Client(scheduler_file=str(card), set_as_default=False, timeout=120) as client:
            add_worker(), add_worker()
            yield json.loads(card.read_text())["address"], add_worker
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    "job",
    ["upscale in.tif --scale 2.5", "fill in.tif", "grid in.csv --res 40 --method gisr-points"],
)
def test_workers_give_one_machines_output(cli, cluster, job):
    points, _ = scatter(4000, 280)
    write("in.tif", holed()), write_table("in.csv", points.x, points.y, points.z)
    alone = cli(*job.split(), "one.tif")
    for out in ("many.vrt", "many.tif"):
        assert cli(*job.split(), out, "--scheduler", cluster[0], "--tile", 128).err == alone.err
        np.testing.assert_allclose(read(out), read("one.tif"), atol=2e-3)
        with rasterio.open(out) as many, rasterio.open("one.tif") as one:
            assert (many.crs, many.transform) == (one.crs, one.transform)
            assert many.tags()["DEM_SR_METHOD"] == one.tags()["DEM_SR_METHOD"]
    assert [path.name for path in Path().glob("*.tiles")] == ["many.vrt.tiles"]


def test_a_worker_may_be_killed_midway(cluster):
    address, add_worker = cluster
    victim = add_worker()

    def kill(done, total):
        if victim.poll() is None:
            assert done < total / 10
            victim.kill()
            time.sleep(0.2)

    source = write("in.tif", real(160, 160))
    dem_sr.upscale(source, "out.vrt", scheduler=address, tile=80, progress=kill)
    assert victim.poll() is not None
    np.testing.assert_allclose(read("out.vrt"), dem_sr.upscale(source).heights, atol=2e-3)
    assert not list(Path().rglob(".partial*"))


def interrupt(done, total):
    if done > total / 3:
        raise KeyboardInterrupt


def test_a_rerun_skips_finished_tiles_and_refuses_other_settings(cli, refused):
    words = "upscale", write("in.tif", real(64, 64)), "out.vrt", "--tile", 64
    with pytest.raises(KeyboardInterrupt):
        dem_sr.upscale("in.tif", "out.vrt", tile=64, progress=interrupt)
    finished = {path: path.stat().st_mtime_ns for path in Path().glob("*.tiles/*/*.tif")}
    assert (len(finished), Path("out.vrt").exists()) == (6, False)
    assert "other settings (method, DEM_SR_METHOD)" in refused(*words, "--method", "bicubic")
    assert "kept 6 finished" in cli(*words).err
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    first = read("out.vrt")
    np.testing.assert_allclose(first, dem_sr.upscale("in.tif").heights, atol=2e-3)

    write("in.tif", real(64, 64) + 100)
    with pytest.raises(KeyboardInterrupt):
        dem_sr.upscale("in.tif", "out.vrt", tile=64, overwrite=True, progress=interrupt)
    np.testing.assert_array_equal(read("out.vrt"), first)
    cli(*words, "--overwrite")
    np.testing.assert_allclose(read("out.vrt"), first + 100, atol=0.01)
    assert len(list(Path("out.vrt.tiles").iterdir())) == 1


def cut_into_tiles(heights, overlap=0):
    for top in (0, 130):
        for left in (0, 120, 240):
            part = heights[
                top : (top + 130 + overlap) if not top else None, left : left + 120 + overlap
            ]
            write(f"tiles/{-top}_{left}.tif", part, PLACE @ Affine.translation(left, top))
    Path("tiles/README.txt").write_text("Six tiles")


@pytest.mark.parametrize(
    ("job", "source", "overlap"), [("upscale", "tiles", 0), ("fill", "tiles/*.tif", 1)]
)
def test_adjoining_tiles_are_one_input(cli, job, source, overlap):
    cut_into_tiles(holed(), overlap)
    cli(job, source, "joined.tif"), cli(job, write("whole.tif", holed()), "one.tif")
    np.testing.assert_array_equal(read("joined.tif"), read("one.tif"))
    assert dem_sr.read("joined.tif").grid == dem_sr.read("one.tif").grid


def test_files_of_points_are_one_input(cli, refused):
    points, _ = scatter()
    columns = points.x, points.y, points.z
    Path("parts").mkdir()
    for name, part in (("parts/a.csv", np.s_[:90]), ("parts/b.csv", np.s_[90:]), ("all.csv", ...)):
        write_table(name, *(column[part] for column in columns))
    cli("grid", "parts", "joined.tif"), cli("grid", "all.csv", "one.tif")
    np.testing.assert_array_equal(read("joined.tif"), read("one.tif"))
    Path("parts/notes.txt").write_text("1 2 3")
    assert "glob" in refused("grid", "parts", "again.tif")


def test_faulty_tiles_get_one_line(refused):
    cut_into_tiles(holed())
    assert "among the inputs" in refused("upscale", "tiles", "tiles/out.tif")
    assert "among the inputs" in refused("upscale", "tiles/*.tif", "tiles/out.tif")
    assert "no raster" in refused("upscale", "tiles/*.hgt", "out.tif")
    write("tiles/z.tif", real(), PLACE @ Affine.translation(400.5, 0))
    assert "line up" in refused("upscale", "tiles", "out.tif")
    write("tiles/z.tif", real(), crs="EPSG:32632")
    assert "CRS" in refused("upscale", "tiles", "out.tif")
    Path("tiles/z.tif").write_bytes(b"cut short")
    assert "z.tif" in refused("upscale", "tiles", "out.tif")


def test_a_bad_scheduler_address_gets_one_line(refused):
    assert "dask scheduler" in refused(
        "upscale", write("in.tif", real()), "out.vrt", "--scheduler", "nonsense://"
    )
