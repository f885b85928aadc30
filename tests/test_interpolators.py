"""Each method for scattered points, against an independent answer."""

import numpy as np
import pytest
import startinpy
from ground import PLACE, UTM, centres, real, rmse, scatter
from pykrige import OrdinaryKriging
from scipy.interpolate import LinearNDInterpolator, RBFInterpolator
from scipy.optimize import approx_fprime
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.svm import SVR

from dem_sr import Grid, Points, grid
from dem_sr.geo.window import Window
from dem_sr.interpolators import quadtree
from dem_sr.interpolators.mlp.perceptron import Objective, Perceptron
from dem_sr.interpolators.mlp.trainers import TRAINERS
from dem_sr.interpolators.regression import stratified_sample
from dem_sr.restore.methods import GRIDDERS
from dem_sr.restore.parameters import make_gridder

POINTS, LIKE = scatter(150)
ORIGIN = np.array([500_000, 5_000_000])
XY = np.column_stack([POINTS.x, POINTS.y]) - ORIGIN
CELLS = np.reshape(centres(LIKE), (2, -1)).T - ORIGIN
EXACT = ["kriging", "nearest", "idw", "tin", "natural", "shepard", "rbf"]


def heights(method, points=POINTS, like=LIKE, **parameters):
    return grid(points, like=like, method=method, parameters=parameters).heights.ravel()


@pytest.mark.parametrize("seed", range(4))
def test_the_quadtree_finds_what_scipys_tree_does(seed):
    rng = np.random.default_rng(seed)
    x, y, probes = *rng.standard_normal((2, 700)) ** 3, rng.standard_normal((2, 50)) * 5
    distances, _ = quadtree.query(quadtree.build(x, y, x), *probes, 1 + 5 * seed)
    expected, _ = KDTree(np.column_stack([x, y])).query(probes.T, range(1, 2 + 5 * seed))
    np.testing.assert_allclose(distances, expected)


@pytest.mark.parametrize("count", [150, 20_000])
def test_nearest_and_idw(count):
    points, _ = scatter(count)
    tree = KDTree(np.column_stack([points.x, points.y]) - ORIGIN)
    distances, found = tree.query(CELLS, 7)
    np.testing.assert_allclose(heights("nearest", points), points.z[found[:, 0]], 1e-6)
    weights = (distances**2 + 25) ** -1.5 * (distances <= 70)
    with np.errstate(invalid="ignore"):
        expected = (weights * points.z[found]).sum(1) / weights.sum(1)
    ours = heights("idw", points, power=3, smoothing=5, neighbours=7, radius=70)
    np.testing.assert_allclose(ours, expected, 1e-6)


def test_tin_is_scipys_and_nearest_outside_the_hull():
    expected = LinearNDInterpolator(XY, POINTS.z)(CELLS)
    expected = np.where(np.isnan(expected), heights("nearest"), expected)
    np.testing.assert_allclose(heights("tin"), expected, 1e-6)


def test_natural_neighbour_is_startins():
    mesh = startinpy.DT()
    mesh.insert(np.column_stack([XY, POINTS.z]))
    expected = mesh.interpolate({"method": "NNI"}, CELLS)
    inside = np.isfinite(expected)
    np.testing.assert_allclose(heights("natural")[inside], expected[inside], atol=5e-3)


def test_shepard_reproduces_a_quadratic():
    def bowl(x, y):
        return 50 + 0.1 * x - 1e-4 * x * y + 2e-4 * y * y

    ours = heights("shepard", Points(POINTS.x, POINTS.y, bowl(*XY.T), UTM))
    np.testing.assert_allclose(ours, bowl(*CELLS.T), atol=1e-3)


@pytest.mark.parametrize(
    ("kernel", "function"),
    [
        ("multiquadric", np.sqrt),
        ("inverse-multiquadric", lambda t: t**-0.5),
        ("multilog", np.log),
        ("cubic", lambda t: t**1.5),
        ("thin-plate", lambda t: t * np.log(t)),
    ],
)
def test_rbf_is_the_dense_solution(kernel, function):
    def terms(places):
        kernels = function((cdist(places, XY, "sqeuclidean") + 900) / 1e4)
        return np.column_stack([kernels, np.ones(len(places)), places / 100])

    top = terms(XY)
    matrix = np.vstack([top, np.pad(top[:, -3:].T, ((0, 0), (0, 3)))])
    expected = terms(CELLS) @ np.linalg.solve(matrix, np.pad(POINTS.z, (0, 3)))
    np.testing.assert_allclose(heights("rbf", kernel=kernel, r2=900), expected, atol=1e-3)


def test_patches_are_close_to_one_solve_of_all_points():
    points, _ = scatter(600)
    whole = RBFInterpolator(np.column_stack([points.x, points.y]) - ORIGIN, points.z)(CELLS)
    assert rmse(heights("rbf", points, kernel="thin-plate", r2=0) - whole) < 0.2 * rmse(
        whole - real(40, 40).ravel()
    )


@pytest.mark.parametrize(
    ("variogram", "ours", "theirs"),
    [
        ("linear", {"slope": 2, "nugget": 5}, {"slope": 2, "nugget": 5}),
        ("power", {"slope": 2, "exponent": 1.3, "nugget": 0}, [2, 1.3, 0]),
        ("gaussian", {"sill": 900, "range": 300, "nugget": 10}, [900, 300, 10]),
        ("spherical", {"sill": 900, "range": 400, "nugget": 10}, [900, 400, 10]),
        ("exponential", {"sill": 900, "range": 700, "nugget": 0}, [900, 700, 0]),
    ],
)
def test_named_variograms_match_pykrige(variogram, ours, theirs):
    x, y = np.vstack([XY, CELLS[77]]).T  # one point on a cell's centre
    z = np.append(POINTS.z, 600)
    expected, _ = OrdinaryKriging(x, y, z, variogram, theirs).execute("points", *CELLS.T)
    points = Points(x + ORIGIN[0], y + ORIGIN[1], z, UTM)
    np.testing.assert_allclose(
        heights("kriging", points, variogram=variogram, **ours), expected, 1e-6
    )


def test_standard_errors_follow_pykriges_variance():
    parameters = {"variogram": "spherical", "sill": 900, "range": 400, "nugget": 10}
    _, variance = OrdinaryKriging(*XY.T, POINTS.z, "spherical", [900, 400, 10]).execute(
        "grid", *[np.arange(9.0) * 50 * s for s in (1, -1)]
    )
    fitted = make_gridder("kriging", parameters)[1].fit(
        quadtree.build(XY[:, 0], -XY[:, 1], POINTS.z)
    )
    errors = fitted.standard_error(*[np.arange(9.0) * 50] * 2, np.ones((9, 9), bool))
    ratios = errors / np.sqrt(variance)
    assert ratios.std() < 1e-6 * ratios.mean()


@pytest.mark.parametrize("variogram", ["linear", "power", "gaussian", "spherical", "exponential"])
def test_fitted_variograms_beat_idw(variogram):
    points, truth = scatter(500)[0], real(40, 40).ravel()
    ours = heights("kriging", points, variogram=variogram)
    assert rmse(ours - truth) < 0.8 * rmse(heights("idw", points) - truth)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"kernel": "rbf", "gamma": 5}, {"kernel": "rbf", "gamma": 5}),
        ({"kernel": "polynomial", "degree": 3}, {"kernel": "poly", "gamma": 1, "coef0": 1}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
    ],
)
def test_svr_is_libsvms_on_scaled_points(ours, theirs):
    table = np.column_stack([XY, POINTS.z])
    middle, half = (table.max(0) + table.min(0)) / 2, np.ptp(table, axis=0) / 2
    scaled = (table - middle) / half
    machine = SVR(C=2, epsilon=3 / half[2], **theirs).fit(scaled[:, :2], scaled[:, 2])
    expected = middle[2] + half[2] * machine.predict((CELLS - middle[:2]) / half[:2])
    assert rmse(heights("svr", c=2, epsilon=3, **ours) - expected) < 0.01 * half[2]


def test_a_stratified_sample_takes_each_tenth_alike():
    z = np.random.default_rng(0).exponential(size=1000)
    picked = stratified_sample(z, 200, np.random.default_rng(1))
    assert np.histogram(z[picked], np.quantile(z, np.linspace(0, 1, 11)))[0].tolist() == [20] * 10


def small_problem():
    rng, network = np.random.default_rng(0), Perceptron([5, 4])
    inputs = rng.uniform(-1, 1, (80, 2))
    return Objective(network, inputs, np.sin(2 * inputs[:, 0]) * inputs[:, 1]), network.initial(rng)


def test_the_perceptrons_derivatives_match_differences():
    objective, weights = small_problem()
    jacobian = approx_fprime(weights, objective.network.predict, 1e-7, objective.inputs)
    square, right = objective.normal_equations(weights)
    expected = approx_fprime(weights, objective.error, 1e-7)
    np.testing.assert_allclose(objective.gradient(weights), expected, atol=1e-5)
    np.testing.assert_allclose(2 * right / 80, expected, atol=1e-5)
    np.testing.assert_allclose(square, jacobian.T @ jacobian, atol=1e-3)


@pytest.mark.parametrize(
    ("trainer", "share"),
    [("lm", 1e-4), ("scg", 3e-3), ("cgf", 3e-3), ("rp", 2e-2), ("gdx", 0.1), ("gd", 0.7)],
)
def test_each_trainer_lowers_the_error(trainer, share):
    objective, start = small_problem()
    *_, (_, last) = zip(range(300), TRAINERS[trainer](objective, start), strict=False)
    assert objective.error(last) < share * objective.error(start)


@pytest.mark.parametrize("method", sorted(set(GRIDDERS) - {"cedgan"}))
def test_every_method_finds_a_hill_whatever_the_order_of_rows(method):
    def hill(x, y):
        return 100 * np.exp(-((x - 600) ** 2 + (y + 600) ** 2) / 2e5)

    order = np.random.default_rng(0).permutation(len(XY))
    results = [
        heights(method, Points(POINTS.x[rows], POINTS.y[rows], hill(*XY.T)[rows], UTM))
        for rows in (slice(None), order)
    ]
    np.testing.assert_array_equal(*results)
    assert rmse(results[0] - hill(*CELLS.T)) < 6


@pytest.mark.parametrize("method", EXACT)
def test_exact_methods_honour_their_points(method):
    truth, like = real(60, 60), Grid((60, 60), PLACE, UTM)
    known = np.random.default_rng(0).random(truth.shape) < 0.2
    x, y = centres(like)
    ours = heights(method, Points(x[known], y[known], truth[known], UTM), like)
    np.testing.assert_allclose(ours[known.ravel()], truth[known], atol=0.01)


@pytest.mark.parametrize("method", EXACT)
def test_a_part_of_the_grid_has_the_same_heights(method):
    points, like = scatter(500, side=300)
    whole, part = grid(points, like=like, method=method), Window(240, 230, 281, 299)
    np.testing.assert_allclose(
        heights(method, points, like.part(part)), whole.read(part).ravel(), atol=2e-3
    )
