"""Variogram models, with PyKrige's conventions, and power-law generalised covariances."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def _power(lag: np.ndarray, exponent: float) -> np.ndarray:
    if exponent == 2:  # the thin-plate spline: the limit of the power laws on either side
        return -(lag**2) * np.log(np.maximum(lag, 1e-300))
    return lag**exponent if exponent < 2 else -(lag**exponent)


def _spherical(lag: np.ndarray, reach: float) -> np.ndarray:
    share = np.minimum(lag / reach, 1)
    return 1.5 * share - 0.5 * share**3


MODELS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "linear": lambda lag, _: lag,
    "power": _power,
    "gaussian": lambda lag, reach: 1 - np.exp(-((7 * lag / (4 * reach)) ** 2)),
    "spherical": _spherical,
    "exponential": lambda lag, reach: 1 - np.exp(-3 * lag / reach),
}


@dataclass(frozen=True)
class Variogram:
    """`nugget + gain * model(lag, shape)`, and zero at lag zero, so that data are honoured.

    `shape` is the exponent of the power model and the range of the bounded ones. `gain` is the
    slope or the partial sill. Exponents from 2 to 4 are generalised covariances, which are only
    valid with `linear_drift`.
    """

    model: str
    shape: float = 1.0
    gain: float = 1.0
    nugget: float = 0.0
    linear_drift: bool = False

    def __call__(self, lag: np.ndarray) -> np.ndarray:
        return np.where(lag > 0, self.nugget + self.gain * MODELS[self.model](lag, self.shape), 0)


def power_law(exponent: float) -> Variogram:
    """A scale-free model that reproduces planes. Real terrain has exponents of about 1.5 to 3."""
    return Variogram("power", exponent, linear_drift=True)


POWER_LAWS = tuple(power_law(exponent) for exponent in (1.0, 1.5, 2.0, 2.5, 3.0, 3.5))
