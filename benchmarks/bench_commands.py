"""The other commands and their Python functions, small and large, beside GDAL's and GMT's."""

import logging
import shutil
import tempfile
from functools import partial
from pathlib import Path

import laspy
import numpy as np
from common import (
    GEOTIFF,
    PROGRAM,
    command,
    mirrored,
    placed,
    run_parts,
    saved,
    survey,
    timed,
    written,
)
from scipy.ndimage import gaussian_filter

import dem_sr

FOLDER = tempfile.TemporaryDirectory()
SOURCE, OUT, LINES, TABLE = (
    Path(FOLDER.name, name) for name in ("in.tif", "out.tif", "out.gpkg", "points.csv")
)


def _report(name, size, *paths, peers=(), **options):
    """`name` is the command's words. `paths` are its input and any output."""
    repeats, out = 3 if size < 10**6 else 1, paths[1] if len(paths) > 1 else OUT
    flags = [w for key, value in options.items() for w in (f"--{key}", *np.ravel(value))]
    seconds, memory = command([*PROGRAM, *name.split(), *paths, *flags], out, repeats)
    function = getattr(dem_sr.terrain if " " in name else dem_sr, name.split()[-1])
    replacing = {"overwrite": True} if len(paths) > 1 else {}
    in_python, _ = timed(partial(function, *paths, **options, **replacing), min(repeats, 2))
    title = " ".join([name, paths[0].suffix, options.get("method") or options.get("pattern", "")])
    line = f"{title:28} {size:11,} {seconds:6.2f} s {memory:5.0f} MiB; in Python {in_python:6.2f} s"
    for peer in peers:
        if shutil.which(peer[0]):
            seconds, memory = command(peer, out, repeats)
            line += f"; {peer[0]} {seconds:.2f} s {memory:.0f} MiB"
    print(line, flush=True)


def _sizes(*sides):
    """Writes SOURCE at each side in turn."""
    for side in sides:
        saved(SOURCE, placed(mirrored(side)))
        yield side**2


def relief():
    for size in _sizes(300, 8000):
        for tool, predictor in (("slope", 3), ("hillshade", 1)):
            options = GEOTIFF.replace("PREDICTOR=3", f"PREDICTOR={predictor}").split()
            peer = ["gdaldem", tool, "-compute_edges", SOURCE, OUT, *options]
            _report(f"terrain {tool}", size, SOURCE, OUT, peers=[peer])


def lines():
    interval = float(f"{np.ptp(mirrored(300)) / 10:.1g}")
    for size in _sizes(300, 3000):
        peer = ["gdal_contour", "-a", "z", "-i", interval, SOURCE, LINES]
        _report("terrain contours", size, SOURCE, LINES, interval=interval, peers=[peer])
        _report("terrain profile", size, SOURCE, TABLE, line=dem_sr.inspect(SOURCE)["bounds"])
        _report("terrain classify", size, SOURCE)


def water():
    for size in _sizes(300, 3000):
        for tool, out in (("sinks", OUT), ("accumulation", OUT), ("drainage", LINES)):
            _report(f"terrain {tool}", size, SOURCE, out)


def filling():
    for side in (300, 1500, 4750):
        heights = mirrored(side)
        field = gaussian_filter(np.random.default_rng(0).normal(size=heights.shape), 7)
        heights[np.pad((field > np.quantile(field, 0.97))[9:-9, 9:-9], 9)] = np.nan
        saved(SOURCE, placed(heights))
        peers = [["gdal_fillnodata.py", SOURCE, OUT]]
        _report("fill", side**2, SOURCE, OUT, method="auto", peers=peers)
        _report("fill", side**2, SOURCE, OUT, method="kriging")


def rasters():
    for size in _sizes(300, 4000):
        _report("inspect", size, SOURCE, peers=[["gdalinfo", "-mm", SOURCE]])
        peer = ["gdalwarp", "-r", "average", "-tr", 40, 40, *GEOTIFF.split(), SOURCE, OUT]
        _report("sample", size, SOURCE, OUT, pattern="mean", peers=[peer])
        _report("sample", size, SOURCE, TABLE, pattern="random", share=0.05)
        other = placed(np.roll(dem_sr.read(SOURCE).heights, 1, 1))
        _report("evaluate", size, SOURCE, truth=saved(OUT.with_name("truth.tif"), other))


def point_files():
    for side in (140, 4470):
        points = survey(mirrored(side))[0]
        peer = ["gmt", "info", "-h1", written(TABLE, points)]
        _report("inspect", len(points), TABLE, peers=[peer])
        cloud = laspy.create(point_format=1)
        cloud.header.offsets = [5e5, 5e6, 0]
        cloud.x, cloud.y, cloud.z = points.x, points.y, points.z
        cloud.classification = np.full(len(points), 2)
        cloud.write(TABLE.with_suffix(".laz"))
        _report("inspect", len(points), TABLE.with_suffix(".laz"))


def comparing():
    for size in _sizes(1000):
        _report("compare", size, SOURCE)
    points = survey(mirrored(1415))[0]
    seconds, memory = command([*PROGRAM, "compare", written(TABLE, points)], OUT, 1)
    print(f"{'compare .csv':28} {len(points):11,} {seconds:6.2f} s {memory:5.0f} MiB")


logging.getLogger("dem_sr").setLevel(logging.ERROR)
with FOLDER:
    run_parts(relief, lines, water, filling, rasters, point_files, comparing)
