"""The other commands and their Python functions, small and large, beside GDAL's own."""

# ruff: noqa: B023, E731  (each lambda is used before its loop goes on)

import tempfile
from pathlib import Path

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
from dem_sr import terrain


def _report(name, size, words, out, function=None, peer=None):
    repeats = 3 if size < 10**6 else 1
    seconds, memory = command([*PROGRAM, *words], out, repeats)
    line = f"{name:22} {size:11,} {seconds:7.2f} s {memory:5.0f} MiB"
    if function:
        line += f"; in Python {timed(function, 2 if repeats > 1 else 1)[0]:6.2f} s"
    if peer:
        seconds, memory = command(peer, out, repeats)
        line += f"; {peer[0]} {seconds:6.2f} s {memory:5.0f} MiB"
    print(line, flush=True)


def _rasters(*sides):
    for side in sides:
        with tempfile.TemporaryDirectory() as folder:
            yield (
                side**2,
                saved(Path(folder, "in.tif"), placed(mirrored(side))),
                Path(folder, "out.tif"),
            )


def relief():
    for size, source, out in _rasters(300, 8000):
        for tool in ("slope", "hillshade"):
            options = (
                GEOTIFF.replace("PREDICTOR=3", "PREDICTOR=1") if tool == "hillshade" else GEOTIFF
            )
            peer = ["gdaldem", tool, "-compute_edges", source, out, *options.split()]
            function = lambda: getattr(terrain, tool)(source, out, overwrite=True)
            _report(tool, size, ["terrain", tool, source, out], out, function, peer)


def lines():
    for size, source, out in _rasters(300, 3000):
        out, interval = out.with_suffix(".gpkg"), float(f"{np.ptp(mirrored(300)) / 10:.1g}")
        words = ["terrain", "contours", source, out, "--interval", interval]
        function = lambda: terrain.contours(source, out, interval=interval, overwrite=True)
        _report(
            "contours",
            size,
            words,
            out,
            function,
            ["gdal_contour", "-a", "z", "-i", interval, source, out],
        )
        function = lambda: terrain.drainage(source, out, overwrite=True)
        _report("drainage", size, ["terrain", "drainage", source, out], out, function)


def filling():
    for size, source, out in _rasters(300, 1500):
        dem = dem_sr.read(source)
        field = gaussian_filter(np.random.default_rng(0).normal(size=dem.grid.shape), 7)
        dem.heights[np.pad((field > np.quantile(field, 0.97))[9:-9, 9:-9], 9)] = np.nan
        saved(source, dem)
        peer = ["gdal_fillnodata.py", source, out]
        _report("fill", size, ["fill", source, out], out, lambda: dem_sr.fill(source), peer)


def reading():
    for size, source, out in _rasters(300, 4000):
        function = lambda: dem_sr.inspect(source)
        _report("inspect", size, ["inspect", source], out, function, ["gdalinfo", "-mm", source])
        function = lambda: dem_sr.sample(source, pattern="mean")
        peer = ["gdalwarp", "-r", "average", "-tr", 40, 40, source, out]
        _report("sample", size, ["sample", source, out, "--pattern", "mean"], out, function, peer)


def evaluating():
    for size, source, out in _rasters(300, 4000):
        other = saved(
            out.with_name("other.tif"), placed(np.roll(dem_sr.read(source).heights, 1, 1))
        )
        _report(
            "evaluate",
            size,
            ["evaluate", other, "--truth", source],
            out,
            lambda: dem_sr.evaluate(other, source),
        )


def comparing():
    for size, source, out in _rasters(1000):
        _report("compare a raster", size, ["compare", source], out)
        points = survey(mirrored(1415))[0]
        table = written(out.with_suffix(".csv"), points)
        seconds, memory = command([*PROGRAM, "compare", table], out, 1)
        print(f"{'compare points':22} {len(points):11,} {seconds:7.2f} s {memory:5.0f} MiB")


run_parts(relief, lines, filling, reading, evaluating, comparing)
