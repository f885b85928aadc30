"""`grid` beside krigekit, PyKrige, SciPy and gdal_grid, and at both ends of its range of sizes."""

import tempfile
from itertools import islice
from pathlib import Path

import krigekit
import numpy as np
from common import (
    GEOTIFF,
    PROGRAM,
    command,
    mirrored,
    rmse,
    run_parts,
    survey,
    terrains,
    timed,
    written,
)
from pykrige import OrdinaryKriging
from scipy.interpolate import RBFInterpolator
from scipy.linalg import blas, cho_factor

import dem_sr
from dem_sr.interpolators.mlp.perceptron import Objective, Perceptron
from dem_sr.interpolators.mlp.trainers import levenberg_marquardt

LAYER = """<OGRVRTDataSource><OGRVRTLayer name="points">
<SrcDataSource relativeToVRT="1">points.csv</SrcDataSource>
<GeometryField encoding="PointFromColumns" x="x" y="y" z="z"/></OGRVRTLayer></OGRVRTDataSource>"""


def libraries():
    """The peers are given their variogram; ours is fitted inside the time."""
    for side in (400, 1500):
        truth = mirrored(side)
        points, grid, hidden = survey(truth)
        cells, known, z = np.argwhere(truth == truth) * 1.0, np.argwhere(~hidden) * 1.0, points.z
        ours = {
            method: timed(
                lambda m=method, p=points, g=grid: dem_sr.grid(p, like=g, method=m).heights, 3
            )
            for method in ("kriging", "rbf")
        }
        model = {"vtype": "sph", "nugget": 0, "sill": 1, "a_major": 300}
        peers = {
            "krigekit": lambda k=known, z=z, c=cells, m=model: krigekit.ordinary_kriging(
                k, z, c, m, nmax=16
            )[0]
        }
        if side < 1000:  # these two take minutes on the larger grid
            peers["PyKrige"] = lambda k=known, z=z, c=cells: _pykrige(k, z, c)
            peers["SciPy RBF"] = lambda k=known, z=z, c=cells: RBFInterpolator(k, z, 32)(c)
        for name, work in peers.items():
            seconds, heights = timed(work, 1)
            own, surface = ours["rbf" if "RBF" in name else "kriging"]
            errors = (
                rmse((np.reshape(h, truth.shape) - truth)[hidden]) for h in (heights, surface)
            )
            print(
                f"{side:4} x {side:<4} {name:10} {seconds:6.2f} s, ours {own:5.2f} s: "
                f"{seconds / own:4.0f}x; RMSE {next(errors):.4f}, ours {next(errors):.4f}",
                flush=True,
            )


def _pykrige(known, z, cells):
    kriging = OrdinaryKriging(*known.T, z, "power", [1, 1.9, 0])
    return kriging.execute("points", *cells.T, backend="C", n_closest_points=32)[0]


def gdal_grid(side=3000):
    algorithms = {
        "nearest": "nearest:radius1=150:radius2=150",
        "idw": "invdistnn:power=2:radius=150:max_points=12",
        "tin": "linear",
    }
    with tempfile.TemporaryDirectory() as folder:
        points, grid, _ = survey(mirrored(side))
        table, out = written(Path(folder, "points.csv"), points), Path(folder, "out.tif")
        (layer := Path(folder, "points.vrt")).write_text(LAYER)
        left, bottom, right, top = grid.bounds
        extent = f"-txe {left} {right} -tye {top} {bottom} -outsize {side} {side} -ot Float32"
        for method, algorithm in algorithms.items():
            theirs, _ = command(
                ["gdal_grid", "-a", algorithm, *f"{extent} {GEOTIFF}".split(), layer, out], out, 1
            )
            flags = ["--method", method, "--res", 10, "--bounds", *grid.bounds]
            ours, _ = command([*PROGRAM, "grid", table, out, *flags], out)
            print(
                f"{method:8} gdal_grid {theirs:6.2f} s, ours {ours:5.2f} s: {theirs / ours:.1f}x",
                flush=True,
            )


def lm_epoch(count=5000, epochs=6):
    rng, network = np.random.default_rng(0), Perceptron([30, 30, 30])
    inputs = rng.uniform(-1, 1, (count, 2))
    objective = Objective(network, inputs, np.sin(3 * inputs[:, 0]) * np.cos(5 * inputs[:, 1]))
    training = levenberg_marquardt(objective, network.initial(rng))
    list(islice(training, 2))
    ours, _ = timed(lambda: list(islice(training, epochs)), 1)
    jacobian = np.asfortranarray(rng.standard_normal((count, network.size)))
    bare, _ = timed(lambda: cho_factor(blas.dsyrk(1, jacobian, trans=1), False, True, False), 3)
    print(f"lm epoch {ours / epochs:.3f} s: {ours / epochs / bare:.2f} of the algebra")


def coverage():
    shares, widenings = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, truth in terrains():
            points, grid, hidden = survey(truth := truth[:400, :400])
            path = Path(folder, f"{name}.tif")
            errors = (dem_sr.grid(points, like=grid, uncertainty=path).heights - truth)[hidden]
            expected = dem_sr.read(path, nodata="none").heights[hidden]
            is_wide = expected > np.median(expected)
            shares.append(100 * np.mean(np.abs(errors) <= 1.645 * expected))
            widenings.append(rmse(errors[is_wide]) / rmse(errors[~is_wide]))
    print(
        f"90% interval covers {min(shares):.1f} to {max(shares):.1f}%, mean {np.mean(shares):.1f}%"
    )
    print(
        f"in its wider half the RMSE is {min(widenings):.1f} to {max(widenings):.1f} times as large"
    )


def _whole_command(side, share, repeats, method):
    with tempfile.TemporaryDirectory() as folder:
        points, _, _ = survey(mirrored(side), share)
        table, out = written(Path(folder, "points.csv"), points), Path(folder, "out.tif")
        seconds, memory = command([*PROGRAM, "grid", table, out, "--method", method], out, repeats)
        print(f"{len(points):,} points, {method}: {seconds:.2f} s, {memory:.0f} MiB")


def few_points():
    _whole_command(100, 0.03, 4, "auto")


def three_million():
    for method in ("kriging", "gisr-points"):
        _whole_command(2450, 0.5, 1, method)


def thirty_million():
    _whole_command(7746, 0.5, 1, "kriging")


run_parts(libraries, gdal_grid, lm_epoch, coverage, few_points, three_million, thirty_million)
