"""Kriging of scattered points, compiled: one solve for each patch of cells."""

import math
from typing import NamedTuple

import numpy as np

from dem_sr.compiler import FAST, compiled
from dem_sr.interpolators import patches
from dem_sr.interpolators.dense import padded, solve
from dem_sr.interpolators.kriging import variograms
from dem_sr.interpolators.kriging.system import SLOPE_PRECISION
from dem_sr.interpolators.quadtree import Tree

POWER, GAUSSIAN, SPHERICAL, EXPONENTIAL = range(4)
_power, _gaussian, _spherical, _exponential = (
    compiled(inline="always")(variograms.MODELS[name])
    for name in ("power", "gaussian", "spherical", "exponential")
)
_CELLS_AT_ONCE, _LEFT_OUT_OF_FIRST = 512, 8
_MOST_CANCELLING = 500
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
    is_hasty: bool = False
    """Whether kernels are summed in float32 where that errs by under 5e-5 of the local relief."""
    most: int = 28
    per_sector: int = 3


@compiled(fastmath=FAST)
def semivariances(values: np.ndarray, model: Model) -> None:
    """From squared lags, in place, up to a constant. The fitted exponents need only roots."""
    shape, lift = model.shape, values.dtype.type(model.smoothing**2)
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
            values[i] = np.sqrt(square) if shape == 1 else -square * np.sqrt(square)
    elif shape == 1.5 or shape == 2.5:
        for i in range(len(values)):
            square = values[i] + lift
            lag = np.sqrt(square)
            values[i] = np.sqrt(lag) * (lag if shape == 1.5 else -square)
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
    count, pair = len(u), np.uint64(0)
    rows = np.zeros((count + drift, padded(count + drift + sides)))
    for i in range(np.uint64(count)):
        for j in range(i + np.uint64(1)):
            rows[i, j] = rows[j, i] = gammas[pair + j]
        pair += np.uint64(i + 1)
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
        for j in range(np.uint64(i)):
            square = squares[np.uint64(pair) + j]
            if square < _CLOSE**2 and (z[i] - z[j]) ** 2 * spread > 50 * variance * square:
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


@compiled
def _weights(
    u: np.ndarray,
    v: np.ndarray,
    z: np.ndarray,
    squares: np.ndarray,
    nuggets: np.ndarray,
    model: Model,
) -> np.ndarray:
    """The factor of each point's kernel, then of the drift. `squares` become semivariances."""
    semivariances(squares, model)
    rows, size = _equations(u, v, squares, nuggets, model.drift, 1), len(u) + model.drift
    for i in range(len(u)):
        rows[i, size] = z[i]
    solve(rows, size, 1)
    return rows[:, size].copy()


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
    cancelling: float
    """How much larger the kernels' terms are than the heights that they sum to."""


@compiled(fastmath=FAST)
def solve_patch(tree: Tree, found: np.ndarray, x: float, y: float, model: Model) -> Patch:
    count, level = len(found), 0.0
    u, v, z = np.empty(count), np.empty(count), np.empty(count)
    for index in found:
        level += tree.z[index] / count
    for i, index in enumerate(found):
        u[i], v[i] = (tree.x[index] - x) / model.spacing, (tree.y[index] - y) / model.spacing
        z[i] = tree.z[index] - level
    squares, grain = _lags(u, v), (1.0, 0.0, 1.0)
    nuggets = _nuggets(u, v, z, squares, model)
    if model.stretch:  # a first surface through the nearer points shows the grain
        first = max(count - _LEFT_OUT_OF_FIRST, min(count, 20))
        rates = squares[: first * (first + 1) // 2]
        gammas = rates.copy()
        weights = _weights(u[:first], v[:first], z, gammas, nuggets, model)
        for pair in range(len(rates)):
            rates[pair] = gammas[pair] / (rates[pair] + model.smoothing**2 + 1e-30)
        grain = _grain(u[:first], v[:first], weights, rates, model)
        for i in range(count):
            u[i], v[i] = grain[0] * u[i] + grain[1] * v[i], grain[1] * u[i] + grain[2] * v[i]
        squares = _lags(u, v)
    weights = _weights(u, v, z, squares, nuggets, model)
    gain, terms, relief = 0.0, 0.0, 1e-300
    for i in range(count):
        terms += weights[i] ** 2 * (1 + u[i] ** 2 + v[i] ** 2)
        relief += z[i] ** 2 / count
        gain -= weights[i] * z[i] / max(count - model.drift, 1)
    weights[count] += level
    return Patch(u, v, grain, squares, nuggets, weights, max(gain, 0.0), math.sqrt(terms / relief))


@compiled(fastmath=FAST)
def _kernel_sums(patch: Patch, model: Model, places: np.ndarray) -> np.ndarray:
    """The weighted kernels at (2, cells) places, in the precision of `places`."""
    at_u, at_v, real = places[0], places[1], places.dtype.type
    sums, values = np.zeros_like(at_u), np.empty_like(at_u)
    for i in range(len(patch.u)):
        u, v, weight = real(patch.u[i]), real(patch.v[i]), real(patch.weights[i])
        for c in range(len(values)):
            values[c] = (at_u[c] - u) * (at_u[c] - u) + (at_v[c] - v) * (at_v[c] - v)
        semivariances(values, model)
        for c in range(len(values) if model.is_exact else 0):
            if abs(at_u[c] - u) + abs(at_v[c] - v) < 1e-9:
                values[c] -= patch.nuggets[i]
        for c in range(len(values)):
            sums[c] += weight * values[c]
    return sums


@compiled(inline="always")
def _places(patch: Patch, model: Model, dx: np.ndarray, dy: np.ndarray, length: int) -> np.ndarray:
    (xx, xy, yy), places = patch.grain, np.zeros((2, length))
    for c in range(len(dx)):
        places[0, c] = (xx * dx[c] + xy * dy[c]) * (1 / model.spacing)
        places[1, c] = (xy * dx[c] + yy * dy[c]) * (1 / model.spacing)
    return places


@compiled(fastmath=FAST)
def predict(patch: Patch, model: Model, dx: np.ndarray, dy: np.ndarray, reach: float) -> np.ndarray:
    """Heights at offsets from the patch's centre.

    `reach` is the farthest that any cell of the patch lies along an axis. It decides the precision,
    so that a height does not depend on which other cells are computed with it.
    """
    count, cells, weights = len(patch.u), len(dx), patch.weights
    places = _places(patch, model, dx, dy, (cells + 7) // 8 * 8 if reach else 1)
    heights = np.full(cells, weights[count])
    for c in range(cells if model.drift == 3 else 0):
        heights[c] += weights[count + 1] * places[0, c] + weights[count + 2] * places[1, c]
    xx, xy, yy = patch.grain
    far = (xx**2 + 2 * xy**2 + yy**2) * (reach / model.spacing) ** 2
    if model.is_hasty and patch.cancelling * (1 + far) ** (model.shape / 2) < _MOST_CANCELLING:
        quick = _kernel_sums(patch, model, places.astype(np.float32))
        for c in range(cells):
            heights[c] += quick[c]
    else:
        exact = _kernel_sums(patch, model, places)
        for c in range(cells):
            heights[c] += exact[c]
    return heights


@compiled(fastmath=FAST)
def variances(patch: Patch, model: Model, dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """The kriging variances, at gain 1, at offsets from the patch's centre."""
    count, cells, size = len(patch.u), len(dx), len(patch.u) + model.drift
    places, sides = _places(patch, model, dx, dy, cells), np.ones((count + 3, cells))
    for c in range(cells):
        sides[count + 1, c], sides[count + 2, c] = places[0, c], places[1, c]
        for i in range(count):
            sides[i, c] = (places[0, c] - patch.u[i]) ** 2 + (places[1, c] - patch.v[i]) ** 2
    semivariances(sides.reshape(-1)[: count * cells], model)
    rows = _equations(patch.u, patch.v, patch.gammas, patch.nuggets, model.drift, cells)
    for i in range(size):
        for c in range(cells):
            rows[i, size + c] = sides[i, c]
    solve(rows, size, cells)
    result = np.empty(cells)
    for c in range(cells):
        total = (model.nugget if model.is_exact else 0.0) - patch.gammas[0]
        for i in range(size):
            total += rows[i, size + c] * sides[i, c]
        result[c] = max(total, 0.0)
    return result


@compiled
def krige_block(
    tree: Tree, model: Model, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray, with_error: bool
) -> np.ndarray:
    """For a block: the sums of weights, and of weighted heights or else standard errors."""
    sums = np.zeros((len(ys), len(xs), 2))
    found = np.empty(patches.WIDE_SHARE * model.most + patches.SECTORS * model.per_sector, np.int64)
    rows, cols = np.empty(wanted.size + 1, np.uint32), np.empty(wanted.size + 1, np.uint32)
    dx, dy = np.empty(_CELLS_AT_ONCE), np.empty(_CELLS_AT_ONCE)
    across, down = np.empty(len(xs)), np.empty(len(ys))
    for x, y, half, reach in patches.cover(tree, model.spacing, xs, ys, model.most):
        left, right = patches.span(xs, x, reach)
        top, bottom = patches.span(ys, y, reach)
        cells = 0
        for col in range(left, right):
            across[col] = patches.taper(xs[col] - x, half, reach)
        for row in range(top, bottom):
            down[row] = patches.taper(ys[row] - y, half, reach)
            for col in range(left, right):
                rows[cells], cols[cells] = row, col
                cells += wanted[row, col]
        if not cells:
            continue
        count = patches.gather(tree, x, y, reach, model.per_sector, found, 0.0)
        # A patch far larger than the data has its centre far away, which would cost digits.
        near_x = min(max(x, tree.boxes[0, 0]), tree.boxes[0, 2])
        near_y = min(max(y, tree.boxes[0, 1]), tree.boxes[0, 3])
        x, y, reach = near_x, near_y, reach + max(abs(x - near_x), abs(y - near_y))
        patch = solve_patch(tree, found[:count], x, y, model)
        for start in range(0, cells, _CELLS_AT_ONCE):
            size = min(cells - start, _CELLS_AT_ONCE)
            for c in range(size):
                dx[c], dy[c] = xs[cols[start + c]] - x, ys[rows[start + c]] - y
            if with_error:
                values = np.sqrt(patch.gain * variances(patch, model, dx[:size], dy[:size]))
            else:
                values = predict(patch, model, dx[:size], dy[:size], reach)
            for c in range(size):
                row, col = rows[start + c], cols[start + c]
                weight = down[row] * across[col]
                sums[row, col, 0] += weight
                sums[row, col, 1] += weight * values[c]
    return sums


@compiled
def hidden_neighbourhoods(
    tree: Tree, tests: np.ndarray, radii: np.ndarray, per_sector: int
) -> np.ndarray:
    """For each test point, a row of the neighbours beyond its radius, padded with -1."""
    rows = np.full((len(tests), patches.SECTORS * per_sector), -1, np.int64)
    for i, test in enumerate(tests):
        x, y = tree.x[test], tree.y[test]
        patches.gather(tree, x, y, 0.0, per_sector, rows[i], radii[i])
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
        results[i, 0] = predict(patch, model, here, here, 0.0)[0] - tree.z[test]
        results[i, 2] = patch.gain
        if with_variance:
            noise = 0.0 if model.is_exact else model.nugget
            results[i, 1] = variances(patch, model, here, here)[0] + noise
    return results
