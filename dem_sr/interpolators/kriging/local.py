"""Kriging of scattered points, compiled: one solve for each patch of cells."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dem_sr.interpolators import patches
from dem_sr.interpolators.dense import FAST, padded, solve
from dem_sr.interpolators.kriging import variograms
from dem_sr.interpolators.kriging.system import SLOPE_PRECISION
from dem_sr.interpolators.quadtree import Tree, compiled

POWER, GAUSSIAN, SPHERICAL, EXPONENTIAL = range(4)
_power, _gaussian, _spherical, _exponential = (
    compiled(inline="always")(variograms.MODELS[name])
    for name in ("power", "gaussian", "spherical", "exponential")
)
_CELLS_AT_ONCE = 256
_CLOSE, _GUARD_NUGGET = 0.08, 0.02  # in units of the spacing


class Model(NamedTuple):
    """A variogram of gain 1, with lags in units of `spacing`, and how patches use it."""

    spacing: float
    kind: int = POWER
    shape: float = 2.5
    """The power law's exponent, or the range."""
    smoothing: float = 0.0
    """A power law's lag is the hypotenuse of this and the distance."""
    nugget: float = 0.0
    stretch: float = 0.0
    """How strongly each patch's distances follow the grain of its own ground. Power laws only."""
    drift: int = 3
    """1 for a constant mean, 3 for a plane."""
    is_exact: bool = False
    """Whether a cell on a point gets its height even with a nugget, as in PyKrige."""
    is_guarded: bool = False
    """Whether two close points that disagree get a nugget, and so raise no spike."""
    most: int = 28
    per_sector: int = 3


@compiled(fastmath=FAST)
def semivariances(values: np.ndarray, model: Model) -> None:
    """From squared lags, in place, up to a constant. The fitted exponents need only roots."""
    shape, lift = model.shape, model.smoothing**2
    if model.kind == GAUSSIAN:
        for i in range(len(values)):
            values[i] = _gaussian(math.sqrt(values[i]), shape)
    elif model.kind == SPHERICAL:
        for i in range(len(values)):
            values[i] = _spherical(math.sqrt(values[i]), shape)
    elif model.kind == EXPONENTIAL:
        for i in range(len(values)):
            values[i] = _exponential(math.sqrt(values[i]), shape)
    elif shape == 1 or shape == 3:
        for i in range(len(values)):
            square = values[i] + lift
            values[i] = math.sqrt(square) * (1.0 if shape == 1 else -square)
    elif shape == 1.5 or shape == 2.5:
        for i in range(len(values)):
            square = values[i] + lift
            lag = math.sqrt(square)
            values[i] = math.sqrt(lag) * (lag if shape == 1.5 else -square)
    else:
        for i in range(len(values)):
            values[i] = _power(math.sqrt(values[i] + lift), shape)


@compiled(fastmath=FAST)
def _lags(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Squared lags, from each point to itself and each earlier one, row after row."""
    squares, start = np.empty(len(u) * (len(u) + 1) // 2), np.uint64(0)
    for i in range(len(u)):
        for j in range(np.uint64(i + 1)):
            squares[start + j] = (u[i] - u[j]) ** 2 + (v[i] - v[j]) ** 2
        start += np.uint64(i + 1)
    return squares


@compiled(fastmath=FAST)
def _equations(
    u: np.ndarray, v: np.ndarray, gammas: np.ndarray, nuggets: np.ndarray, drift: int, sides: int
) -> np.ndarray:
    count, pair = len(u), 0
    rows = np.zeros((count + drift, padded(count + drift + sides)))
    for i in range(count):
        for j in range(i + 1):
            rows[i, j] = rows[j, i] = gammas[pair]
            pair += 1
        rows[i, i] -= nuggets[i]
        rows[i, count] = rows[count, i] = 1
        if drift == 3:
            rows[i, count + 1] = rows[count + 1, i] = u[i]
            rows[i, count + 2] = rows[count + 2, i] = v[i]
    for i in range(count + 1, count + drift):
        rows[i, i] = SLOPE_PRECISION
    return rows


@compiled(fastmath=FAST)
def _nuggets(
    u: np.ndarray, v: np.ndarray, z: np.ndarray, squares: np.ndarray, model: Model
) -> np.ndarray:
    count, pair, spread, variance = len(u), 0, 1e-300, 0.0
    nuggets = np.full(count, model.nugget)
    if not model.is_guarded:
        return nuggets
    for i in range(count):
        spread, variance = spread + u[i] ** 2 + v[i] ** 2, variance + z[i] ** 2
    for i in range(count):
        for j in range(i):
            is_close = squares[pair + j] < _CLOSE**2
            if is_close and (z[i] - z[j]) ** 2 * spread > 50 * variance * squares[pair + j]:
                nuggets[i] = nuggets[j] = model.nugget + _GUARD_NUGGET
        pair += i + 1
    return nuggets


@compiled(fastmath=FAST)
def _grain(
    u: np.ndarray, v: np.ndarray, weights: np.ndarray, rates: np.ndarray, model: Model
) -> tuple[float, float, float]:
    """The symmetric map that shortens distances along ridges and valleys, as xx, xy and yy.

    It comes from the scatter of the first surface's gradients at the points. `rates` is each
    pair's semivariance over its squared lag, which is in proportion to the derivative.
    """
    count, pair, spread = len(u), np.uint64(0), 1e-300
    along_u, along_v = np.zeros(count), np.zeros(count)
    for i in range(count):
        sum_u, sum_v = 0.0, 0.0
        for j in range(np.uint64(i)):
            du, dv = rates[pair + j] * (u[i] - u[j]), rates[pair + j] * (v[i] - v[j])
            sum_u, sum_v = sum_u + weights[j] * du, sum_v + weights[j] * dv
            along_u[j] -= weights[i] * du
            along_v[j] -= weights[i] * dv
        along_u[i], along_v[i] = sum_u, sum_v
        pair += np.uint64(i + 1)
        spread += (u[i] ** 2 + v[i] ** 2) / count
    total = mean_u = mean_v = uu = uv = vv = 0.0
    for i in range(count):
        near = 1 / (1 + 0.4 * (u[i] ** 2 + v[i] ** 2) / spread) ** 4
        a, b = along_u[i], along_v[i]
        total, mean_u, mean_v = total + near, mean_u + near * a, mean_v + near * b
        uu, uv, vv = uu + near * a * a, uv + near * a * b, vv + near * b * b
    uu, uv, vv = uu - mean_u**2 / total, uv - mean_u * mean_v / total, vv - mean_v**2 / total
    if not uu + vv > 0:
        return 1.0, 0.0, 1.0
    axial, diagonal = (uu - vv) / (uu + vv), 2 * uv / (uu + vv)
    coherence = math.sqrt(axial**2 + diagonal**2) + 1e-12
    strength = model.stretch * min(coherence, 1.0)
    even, odd = math.cosh(strength), math.sinh(strength) / coherence
    return even + odd * axial, odd * diagonal, even - odd * axial


class Patch(NamedTuple):
    """A solved neighbourhood. `u` and `v` are its points after `grain`, from its centre."""

    u: np.ndarray
    v: np.ndarray
    grain: tuple[float, float, float]
    gammas: np.ndarray
    nuggets: np.ndarray
    weights: np.ndarray
    gain: float
    """The variogram's gain that these heights suggest."""


@compiled(fastmath=FAST)
def solve_patch(tree: Tree, found: np.ndarray, x: float, y: float, model: Model) -> Patch:
    count, level = len(found), 0.0
    u, v, z, size = np.empty(count), np.empty(count), np.empty(count), count + model.drift
    for index in found:
        level += tree.z[index] / count
    for i, index in enumerate(found):
        u[i], v[i] = (tree.x[index] - x) / model.spacing, (tree.y[index] - y) / model.spacing
        z[i] = tree.z[index] - level
    squares, grain, weights = _lags(u, v), (1.0, 0.0, 1.0), np.empty(size)
    nuggets = _nuggets(u, v, z, squares, model)
    for is_last in (model.stretch == 0, True):
        gammas = squares.copy()
        semivariances(gammas, model)
        rows = _equations(u, v, gammas, nuggets, model.drift, 1)
        for i in range(count):
            rows[i, size] = z[i]
        solve(rows, size, 1)
        for i in range(size):
            weights[i] = rows[i, size]
        if is_last:
            break
        for pair in range(len(squares)):
            squares[pair] = gammas[pair] / (squares[pair] + model.smoothing**2 + 1e-30)
        grain = _grain(u, v, weights, squares, model)
        for i in range(count):
            u[i], v[i] = grain[0] * u[i] + grain[1] * v[i], grain[1] * u[i] + grain[2] * v[i]
        squares = _lags(u, v)
    gain = 0.0
    for i in range(count):
        gain -= weights[i] * z[i] / max(count - model.drift, 1)
    weights[count] += level
    return Patch(u, v, grain, gammas, nuggets, weights, max(gain, 0.0))


@compiled(fastmath=FAST)
def predict(
    patch: Patch, model: Model, dx: np.ndarray, dy: np.ndarray, with_variance: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Heights at offsets from the patch's centre and, if asked, their variances at gain 1."""
    u, v, (xx, xy, yy), gammas, nuggets, weights, _ = patch
    count, cells, size = len(u), len(dx), len(u) + model.drift
    at_u, at_v, heights, values = np.empty(cells), np.empty(cells), np.empty(cells), np.empty(cells)
    slope_u, slope_v = (weights[count + 1], weights[count + 2]) if model.drift == 3 else (0.0, 0.0)
    for c in range(cells):
        at_u[c] = (xx * dx[c] + xy * dy[c]) / model.spacing
        at_v[c] = (xy * dx[c] + yy * dy[c]) / model.spacing
        heights[c] = weights[count] + slope_u * at_u[c] + slope_v * at_v[c]
    sides = np.empty((count + 3, cells if with_variance else 0))
    for i in range(count):
        own_u, own_v, weight = u[i], v[i], weights[i]
        for c in range(cells):
            values[c] = (at_u[c] - own_u) ** 2 + (at_v[c] - own_v) ** 2
        semivariances(values, model)
        for c in range(cells if model.is_exact else 0):
            if abs(at_u[c] - own_u) + abs(at_v[c] - own_v) < 1e-9:
                values[c] -= nuggets[i]
        for c in range(cells):
            heights[c] += weight * values[c]
        for c in range(sides.shape[1]):
            sides[i, c] = values[c]
    variances = np.zeros(sides.shape[1])
    if with_variance:
        rows = _equations(u, v, gammas, nuggets, model.drift, cells)
        for c in range(cells):
            sides[count, c], sides[count + 1, c], sides[count + 2, c] = 1, at_u[c], at_v[c]
            variances[c] = (model.nugget if model.is_exact else 0.0) - gammas[0]
            for i in range(size):
                rows[i, size + c] = sides[i, c]
        solve(rows, size, cells)
        for c in range(cells):
            for i in range(size):
                variances[c] += rows[i, size + c] * sides[i, c]
            variances[c] = max(variances[c], 0.0)
    return heights, variances


@compiled
def krige_block(
    tree: Tree, model: Model, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray, with_error: bool
) -> np.ndarray:
    """For a block: the sums of weights, of weighted heights and of weighted standard errors."""
    sums = np.zeros((len(ys), len(xs), 3))
    found = np.empty(model.most + patches.SECTORS * model.per_sector, np.int64)
    rows, cols = np.empty(wanted.size + 1, np.int32), np.empty(wanted.size + 1, np.int32)
    dx, dy = np.empty(_CELLS_AT_ONCE), np.empty(_CELLS_AT_ONCE)
    across, down = np.empty(len(xs)), np.empty(len(ys))
    for x, y, half in patches.cover(tree, model.spacing, xs, ys, model.most):
        left, right = patches.span(xs, x, patches.REACH * half)
        top, bottom = patches.span(ys, y, patches.REACH * half)
        cells = 0
        for col in range(left, right):
            across[col] = patches.taper(xs[col] - x, half)
        for row in range(top, bottom):
            down[row] = patches.taper(ys[row] - y, half)
            for col in range(left, right):
                rows[cells], cols[cells] = row, col
                cells += wanted[row, col]
        if not cells:
            continue
        count = patches.gather(tree, x, y, half, model.most, model.per_sector, found, 0.0)
        # A patch far larger than the data has its centre far away, which would cost digits.
        x = min(max(x, tree.boxes[0, 0]), tree.boxes[0, 2])
        y = min(max(y, tree.boxes[0, 1]), tree.boxes[0, 3])
        patch = solve_patch(tree, found[:count], x, y, model)
        for start in range(0, cells, _CELLS_AT_ONCE):
            size = min(cells - start, _CELLS_AT_ONCE)
            for c in range(size):
                dx[c], dy[c] = xs[cols[start + c]] - x, ys[rows[start + c]] - y
            heights, variances = predict(patch, model, dx[:size], dy[:size], with_error)
            for c in range(size):
                row, col = rows[start + c], cols[start + c]
                weight = down[row] * across[col]
                sums[row, col, 0] += weight
                sums[row, col, 1] += weight * heights[c]
                if with_error:
                    sums[row, col, 2] += weight * math.sqrt(patch.gain * variances[c])
    return sums


@compiled
def hidden_neighbourhoods(
    tree: Tree, tests: np.ndarray, radii: np.ndarray, per_sector: int
) -> np.ndarray:
    """For each test point, a row of the neighbours beyond its radius, padded with -1."""
    rows = np.full((len(tests), patches.SECTORS * per_sector), -1, np.int64)
    for i, test in enumerate(tests):
        x, y = tree.x[test], tree.y[test]
        patches.gather(tree, x, y, radii[i] / patches.REACH, 0, per_sector, rows[i], radii[i])
    return rows


@compiled
def cross_validate(
    tree: Tree, model: Model, tests: np.ndarray, neighbourhoods: np.ndarray, with_variance: bool
) -> np.ndarray:
    """For each test point: its error when kriged from its row, the variance, and the gain."""
    results, here = np.zeros((len(tests), 3)), np.zeros(1)
    for i, test in enumerate(tests):
        count = 0
        for index in neighbourhoods[i]:
            count += index >= 0
        patch = solve_patch(tree, neighbourhoods[i, :count], tree.x[test], tree.y[test], model)
        heights, variances = predict(patch, model, here, here, with_variance)
        results[i, 0], results[i, 2] = heights[0] - tree.z[test], patch.gain
        if with_variance:
            results[i, 1] = variances[0] + (0.0 if model.is_exact else model.nugget)
    return results
