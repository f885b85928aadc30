"""Full-batch trainers with MATLAB's defaults.

Each yields the weights after every epoch, and ends when the gradient is below its floor.
"""

import warnings
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
from numpy.linalg import LinAlgError, norm
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import line_search

from dem_sr.interpolators.mlp.perceptron import Objective

Epochs = Iterator[np.ndarray]


def levenberg_marquardt(objective: Objective, weights: np.ndarray) -> Epochs:
    damping, error = 1e-3, objective.error(weights)
    while True:
        square, right = objective.normal_equations(weights)
        if 2 * norm(right) / len(objective.targets) < 1e-7:
            return
        while True:
            damped = square.copy().T  # it is symmetric, and LAPACK wants columns
            damped[np.diag_indices_from(damped)] += damping
            try:
                factor = cho_factor(damped, overwrite_a=True, check_finite=False)
                tried = weights - cho_solve(factor, right, check_finite=False)
            except LinAlgError:
                tried = weights
            if (lower := objective.error(tried)) < error:
                break
            damping *= 10
            if damping > 1e10:
                return
        weights, error, damping = tried, lower, max(damping / 10, 1e-20)
        yield weights


def resilient(objective: Objective, weights: np.ndarray) -> Epochs:
    steps, before = np.full(len(weights), 0.07), np.zeros(len(weights))
    while norm(gradient := objective.gradient(weights)) >= 1e-5:
        agreement = gradient * before
        steps = np.minimum(steps * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1), 50)
        weights, before = weights - steps * np.sign(gradient), gradient
        yield weights


def scaled_conjugate(objective: Objective, weights: np.ndarray) -> Epochs:
    """Moller 1993."""
    error, downhill = objective.error(weights), -objective.gradient(weights)
    direction, damping = downhill, 5e-7
    for epoch in count(1):
        if norm(downhill) < 1e-6 or damping > 1e100:
            return
        length, slope = direction @ direction, direction @ downhill
        probe = 5e-5 / np.sqrt(length)
        bend = direction @ (objective.gradient(weights + probe * direction) + downhill) / probe
        bend += damping * length
        if bend <= 0:
            bend, damping = damping * length - bend, 2 * (damping - bend / length)
        tried = weights + slope / bend * direction
        lower = objective.error(tried)
        trust = 2 * bend * (error - lower) / slope**2
        if trust >= 0:
            after = -objective.gradient(tried)
            carried = (after @ after - after @ downhill) / slope if epoch % len(weights) else 0
            weights, error, downhill, direction = tried, lower, after, after + carried * direction
        if trust >= 0.75:
            damping /= 4
        elif trust < 0.25:
            damping += bend * (1 - trust) / length
        yield weights


def fletcher_reeves(objective: Objective, weights: np.ndarray) -> Epochs:
    gradient = objective.gradient(weights)
    direction, reach = -gradient, 0.01
    for epoch in count(1):
        if norm(gradient) < 1e-10:
            return
        tried = direction * reach / norm(direction)  # the search starts with a step of this size
        with warnings.catch_warnings(action="ignore"):
            search = (objective.error, objective.gradient, weights, tried, gradient)
            share = line_search(*search, c1=0.001, c2=0.1, maxiter=30)[0]
        if share is None:
            if np.array_equal(direction, -gradient):
                return
            direction = -gradient
            continue
        weights, reach = weights + share * tried, reach * share
        before, gradient = gradient, objective.gradient(weights)
        direction = direction * (gradient @ gradient) / (before @ before) - gradient
        if epoch % len(weights) == 0 or direction @ gradient >= 0:
            direction = -gradient
        yield weights


def gradient_descent(objective: Objective, weights: np.ndarray) -> Epochs:
    while norm(gradient := objective.gradient(weights)) >= 1e-5:
        weights = weights - 0.01 * gradient
        yield weights


def adaptive_momentum(objective: Objective, weights: np.ndarray) -> Epochs:
    rate, error, step = 0.01, objective.error(weights), None
    while norm(gradient := objective.gradient(weights)) >= 1e-5:
        step = -rate * gradient if step is None else 0.9 * step - 0.1 * rate * gradient
        after = objective.error(weights + step)
        if after > 1.04 * error:
            rate, step = 0.7 * rate, None
        else:
            weights, error, rate = weights + step, after, rate * (1.05 if after < error else 1)
        yield weights


TRAINERS: dict[str, Callable[[Objective, np.ndarray], Epochs]] = {
    "lm": levenberg_marquardt,
    "rp": resilient,
    "scg": scaled_conjugate,
    "cgf": fletcher_reeves,
    "gd": gradient_descent,
    "gdx": adaptive_momentum,
}
