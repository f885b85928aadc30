"""What the benchmarks share. Each takes a folder of DEMs, or else uses the embedded one, and
then optionally the names of the parts to run."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

import dem_sr
from dem_sr.geo.embedded import jacksboro
from dem_sr.geo.raster_writer import write_raster

ROOT = sys.argv[1] if len(sys.argv) > 1 else None
PROGRAM = [sys.executable, "-m", "dem_sr"]
GEOTIFF = "-co TILED=YES -co COMPRESS=DEFLATE -co PREDICTOR=3 -co ZLEVEL=1 -co NUM_THREADS=ALL_CPUS"

# A child is charged its parent's peak memory, so a small process starts it.
_METER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


def run_parts(*parts):
    for part in parts:
        if len(sys.argv) <= 2 or part.__name__ in sys.argv[2:]:
            part()


def terrains():
    """Each DEM's name, and its largest central square that has no void."""
    dems = {p.stem: dem_sr.read(p) for p in sorted(Path(ROOT).glob("*.tif"))} if ROOT else {}
    for name, dem in (dems or {"jacksboro": jacksboro()}).items():
        for side in range(min(dem.grid.shape) // 24 * 24, 96, -24):
            top, left = ((length - side) // 2 for length in dem.grid.shape)
            square = dem.heights[top : top + side, left : left + side]
            if np.isfinite(square).all():
                yield name, square
                break


def mirrored(side):
    largest = max((square for _, square in terrains()), key=len)[:side, :side]
    return np.pad(largest, (0, side - len(largest)), "reflect")


def placed(heights, cell=10.0):
    grid = dem_sr.Grid(heights.shape, Affine(cell, 0, 5e5, 0, -cell, 5e6), CRS.from_epsg(32633))
    return dem_sr.Dem(heights, grid)


def saved(path, dem):
    write_raster(path, dem.grid, [(dem.grid.window, dem.heights)])
    return path


def survey(truth, share=0.05):
    """Random cells as points, the grid, and which cells are hidden."""
    grid, known = placed(truth).grid, np.random.default_rng(0).random(truth.shape) < share
    rows, cols = np.nonzero(known)
    return dem_sr.Points(*grid.on_map(cols + 0.5, rows + 0.5), truth[known], grid.crs), grid, ~known


def written(path, points):
    with path.open("w") as file:
        file.write("x,y,z\n")
        for start in range(0, len(points), 10**5):
            rows = np.column_stack(
                [a[start : start + 10**5] for a in (points.x, points.y, points.z)]
            )
            file.write("%.1f,%.1f,%.3f\n" * len(rows) % tuple(rows.ravel().tolist()))
    return path


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def timed(work, repeats=2):
    """The shortest of a few runs, in seconds, and the result."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def command(words, out, repeats=2):
    """The shortest of a few runs of a whole process, in seconds, and its peak memory in MiB."""
    costs = []
    for _ in range(repeats):
        Path(out).unlink(missing_ok=True)
        meter = [sys.executable, "-S", "-c", _METER, *map(str, words)]
        costs.append(tuple(map(float, subprocess.check_output(meter).split())))
    return min(costs)
