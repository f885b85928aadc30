"""`upscale` beside gdalwarp: time, memory, and the sinks that each makes."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import GEOTIFF, PROGRAM, command, mirrored, placed, run_parts, saved, terrains, timed

import dem_sr
from dem_sr.restore.methods import UPSCALERS
from dem_sr.sampling.coarsen import coarsen
from dem_sr.terrain.flow import sink_depths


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


def billion():
    with tempfile.TemporaryDirectory() as folder:
        for side in (2000, 8000):
            source, out = (
                saved(Path(folder, "in.tif"), placed(mirrored(side))),
                Path(folder, "out.tif"),
            )
            seconds, memory = command([*PROGRAM, "upscale", source, out], out, 1)
            cells = 16 * side**2
            print(f"{cells:,}: {seconds:.1f} s, {cells / seconds:,.0f} a second, {memory:.0f} MiB")


def networks():
    """Cells a second. Speed does not depend on the weights' values, so untrained ones will do."""
    from dem_sr.networks.registry import NETWORKS
    from dem_sr.networks.weights import Facts, Weights

    with tempfile.TemporaryDirectory() as folder:
        entrants = {name: ({"method": name}, 1000) for name in UPSCALERS}
        for name in ("srcnn", "srresnet", "tfasr", "gisr"):
            tensors = {key: value.numpy() for key, value in NETWORKS[name]().state_dict().items()}
            (path := Path(folder, name)).write_bytes(
                Weights(Facts(name, {}, [4]), tensors).to_bytes()
            )
            entrants[name] = {"weights": path}, 52
        for name, (options, side) in entrants.items():
            dem = placed(mirrored(side))
            seconds, _ = timed(partial(dem_sr.upscale, dem, **options))
            print(f"{name:10} {16 * side**2 / seconds:12,.0f} cells a second")


def _sinks(heights):
    """How many closed depressions there are, and their volume in cells times height."""
    depths, count = sink_depths(heights)
    return np.array([count, depths.sum()])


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


run_parts(small, large, tenfold, billion, networks, sinks)
