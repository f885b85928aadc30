"""`auto` beside kriging: the sinks that each makes from DEMs. With SURVEYS set to some files of
points, separated as in PATH, also their error at a tenth of the points, hidden at random."""

import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import rmse, run_parts, survey, terrains, written

import dem_sr
from dem_sr.geo.lookup import bilinear
from dem_sr.terrain.flow import sink_depths


def _gmt(points, grid):
    left, bottom, right, top = np.add(grid.bounds, (5, 5, -5, -5))
    with tempfile.TemporaryDirectory() as folder:
        table, region = written(Path(folder, "in.csv"), points), f"-R{left}/{right}/{bottom}/{top}"
        words = ["gmt", "surface", table, "-h1", region, "-I10", "-T0", "-Gout.nc"]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)
        return dem_sr.read(Path(folder, "out.nc")).heights


def sinks():
    totals = {}
    for _, truth in terrains():
        points, grid, _ = survey(truth := truth[:312, :312])
        surfaces = {
            m: dem_sr.grid(points, like=grid, method=m).heights for m in ("auto", "kriging")
        }
        surfaces |= {"truth": truth} | ({"gmt": _gmt(points, grid)} if shutil.which("gmt") else {})
        for name, heights in surfaces.items():
            depths, count = sink_depths(heights)
            totals[name] = totals.get(name, 0) + np.array([count, depths.sum()])
    for name, (count, volume) in totals.items():
        print(f"{name:8} {count:8,.0f} sinks, of volume {volume:10,.0f}")


def hidden_points():
    logging.getLogger("dem_sr").setLevel(logging.ERROR)
    for path in filter(None, os.environ.get("SURVEYS", "").split(os.pathsep)):
        points = dem_sr.read_points(path)
        hidden = np.random.default_rng(0).random(len(points)) < 0.1
        shown = dem_sr.Points(points.x[~hidden], points.y[~hidden], points.z[~hidden], points.crs)
        errors = {}
        for method in ("auto", "kriging", "tin"):
            dem = dem_sr.grid(shown, method=method)
            places = dem.grid.in_cells(points.x[hidden], points.y[hidden])
            errors[method] = bilinear(dem, *places) - points.z[hidden]
        known = np.isfinite(sum(errors.values()))
        print(
            f"{Path(path).name:32} {len(points):7,}",
            *(f"{m} {rmse(e[known]):<8.4g}" for m, e in errors.items()),
        )


run_parts(sinks, hidden_points)
