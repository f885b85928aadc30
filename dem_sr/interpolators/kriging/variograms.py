"""Variogram models, with PyKrige's conventions, and power-law generalised covariances."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


def power(lag: Any, exponent: float) -> Any:
    """Signed so as to be valid. At 0 and 2 it is the limit of the power laws on either side."""
    if exponent == 0:
        return np.log(lag)
    if exponent == 2:
        return -(lag**2) * np.log(np.maximum(lag, 1e-300))
    return lag**exponent if 0 < exponent < 2 else -(lag**exponent)


def gaussian(lag: Any, reach: float) -> Any:
    return 1 - np.exp(-((7 * lag / (4 * reach)) ** 2))


def spherical(lag: Any, reach: float) -> Any:
    share = np.minimum(lag / reach, 1)
    return 1.5 * share - 0.5 * share**3


def exponential(lag: Any, reach: float) -> Any:
    return 1 - np.exp(-3 * lag / reach)


MODELS: dict[str, Callable[[Any, float], Any]] = {
    "linear": lambda lag, _: lag,
    "power": power,
    "gaussian": gaussian,
    "spherical": spherical,
    "exponential": exponential,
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
