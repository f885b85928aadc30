"""Kriging of regular tiles, against PyKrige and SciPy."""

from pathlib import Path

import numpy as np
import pytest
from ground import real, rmse
from pykrige import OrdinaryKriging
from scipy.interpolate import RBFInterpolator

from dem_sr.interpolators.filters import fine_positions
from dem_sr.interpolators.kriging import system
from dem_sr.interpolators.kriging.pykrige_fits import PyKrigeFits, from_pykrige
from dem_sr.interpolators.kriging.regular import CANDIDATES, KrigingBank
from dem_sr.interpolators.kriging.variograms import power_law

TRUTH = real(32, 32).astype(float)
COARSE = TRUTH[::4, ::4]
SOURCES = system.lattice(np.arange(8))


@pytest.mark.parametrize("phase", ["lattice", "centre"])
@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("linear", {"slope": 2.0, "nugget": 0.3}),
        ("power", {"scale": 2.0, "exponent": 1.6, "nugget": 0.1}),
        ("gaussian", {"psill": 5.0, "range": 4.0, "nugget": 0.05}),
        ("spherical", {"psill": 5.0, "range": 4.0, "nugget": 0.2}),
        ("exponential", {"psill": 5.0, "range": 6.0, "nugget": 0.0}),
    ],
)
def test_the_bank_equals_pykrige(model, parameters, phase):
    fit = OrdinaryKriging(SOURCES[:, 1], SOURCES[:, 0], COARSE.ravel(), model, parameters)
    axis = fine_positions(8, 4, phase)
    bank = KrigingBank(8, 4, phase, [from_pykrige(model, fit.variogram_model_parameters)])
    errors = bank(COARSE[None])[0] - fit.execute("grid", axis, axis)[0]
    assert np.abs(errors).max() < 1e-6 * np.ptp(COARSE)


@pytest.mark.parametrize(("exponent", "kernel"), [(2, "thin_plate_spline"), (3, "cubic")])
def test_power_laws_equal_scipys_splines(exponent, kernel):
    bank = KrigingBank(8, 4, candidates=[power_law(exponent)])
    expected = RBFInterpolator(SOURCES, COARSE.ravel(), kernel=kernel)(bank.targets)
    np.testing.assert_allclose(bank(COARSE[None]).ravel(), expected, atol=1e-5)


def test_the_choice_is_that_of_leaving_each_point_out():
    heights, errors = COARSE.ravel(), []
    for model in CANDIDATES:
        rests = ((i, np.arange(64) != i) for i in range(64))
        guesses = [heights[k] @ system.weights(model, SOURCES[k], SOURCES[[i]]) for i, k in rests]
        errors.append(rmse(np.ravel(guesses) - heights))
    assert KrigingBank(8, 4).choose(COARSE[None])[0] == np.argmin(errors)


def test_pykrige_fits_honour_the_data_and_are_cached(monkeypatch):
    fits, tiles = PyKrigeFits(8, 4, "lattice", Path("cache")), np.stack([COARSE, 0 * COARSE + 7])
    first = fits(tiles)
    np.testing.assert_allclose(first[:, ::4, ::4], tiles, atol=1e-5)
    monkeypatch.delattr("pykrige.OrdinaryKriging")
    np.testing.assert_array_equal(fits(tiles), first)
