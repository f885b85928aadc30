"""`upscale` beside gdalwarp: time, memory, and the sinks that each makes."""

import tempfile
from pathlib import Path

import numpy as np
from common import GEOTIFF, PROGRAM, command, mirrored, placed, run_parts, saved, terrains, timed
from scipy.ndimage import label
from skimage.morphology import reconstruction

import dem_sr
from dem_sr.sampling.coarsen import coarsen


def _speed(side, repeats):
    with tempfile.TemporaryDirectory() as folder:
        dem, out = placed(mirrored(side)), Path(folder, "out.tif")
        source = saved(Path(folder, "in.tif"), dem)
        warp = (
            f"gdalwarp -r cubic -ts {4 * side} {4 * side} -multi -wo NUM_THREADS=ALL_CPUS {GEOTIFF}"
        )
        commands = {"gdalwarp": [*warp.split(), source, out]}
        for method in ("gisr-fast", "kriging"):
            commands[method] = [*PROGRAM, "upscale", source, out, "--method", method]
        for name, words in commands.items():
            seconds, memory = command(words, out, repeats)
            print(f"{side:5} x {side:<5} {name:10} {seconds:7.2f} s {memory:6.0f} MiB", flush=True)
        if side < 1000:
            print(f"{side:5} x {side:<5} in Python  {timed(lambda: dem_sr.upscale(dem))[0]:7.2f} s")


def small():
    _speed(300, 3)


def large():
    _speed(2000, 2)


def tenfold():
    _speed(6325, 1)


def _sinks(heights):
    """How many closed depressions there are, and their volume in cells times height."""
    edge = np.pad(np.full(np.subtract(heights.shape, 2), np.inf), 1, constant_values=-np.inf)
    depths = reconstruction(np.clip(edge, heights, heights.max()), heights, "erosion") - heights
    return np.array([label(depths > 0, np.ones((3, 3)))[1], depths.sum()])


def sinks():
    print(
        f"{'sinks, and their volume':28}", *(f"{n:>18}" for n in ("truth", "bicubic", "gisr-fast"))
    )
    totals = 0
    for name, truth in terrains():
        coarse = placed(coarsen(truth, 4, "mean"))
        surfaces = [truth, *(dem_sr.upscale(coarse, method=m).heights for m in ("bicubic", None))]
        totals = totals + (found := np.array([_sinks(surface) for surface in surfaces]))
        print(f"{name:28}", *(f"{count:7.0f} {volume:10.0f}" for count, volume in found))
    print(f"{'all':28}", *(f"{count:7.0f} {volume:10.0f}" for count, volume in totals))


run_parts(small, large, tenfold, sinks)
