"""The shift between a DEM and true heights, by least squares on the ground's gradient.

A DEM that lies east of the truth is too high on slopes that fall eastward (Nuth and Kääb 2011).
"""

from dataclasses import dataclass

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.ground import middle_cell
from dem_sr.geo.lookup import bilinear

_MOST_ROUNDS, _FEWEST_PLACES = 30, 12
_WORTH_TELLING = 0.95  # the share of the error that is left once an offset is removed
_SURE = 4  # standard errors


@dataclass(frozen=True)
class Offset:
    """Where the DEM lies from the truth: east and north in metres, and up in its height unit."""

    east: float
    north: float
    up: float
    remaining: float
    """The share of the RMSE that is left without the offset."""
    is_horizontal: bool
    is_vertical: bool

    def in_words(self, unit: str) -> str:
        parts = []
        if self.is_horizontal:
            east = "east" if self.east > 0 else "west"
            north = "north" if self.north > 0 else "south"
            parts += [f"{abs(self.east):.3g} m {east} and {abs(self.north):.3g} m {north} of"]
        if self.is_vertical:
            parts += [f"{abs(self.up):.3g} {unit} {'above' if self.up > 0 else 'below'}"]
        return f"It lies {', and '.join(parts)} the truth" if parts else ""


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2))) + 1e-30


def find_offset(dem: Surface, cols: np.ndarray, rows: np.ndarray, z: np.ndarray) -> Offset | None:
    """From true heights at some positions in the DEM's cells."""
    shift, doubt = np.zeros(2), np.full(2, np.inf)
    steps = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])[:, :, None]
    for _ in range(_MOST_ROUNDS):
        places = np.array([cols, rows]) + shift[:, None] + steps
        here, *beside = bilinear(dem, places[:, 0].ravel(), places[:, 1].ravel()).reshape(5, -1)
        terms = np.column_stack([beside[0] - beside[1], beside[2] - beside[3], here - z])
        terms = terms[np.isfinite(terms).all(1)] / (2, 2, 1)
        if len(terms) < _FEWEST_PLACES:
            break
        away = np.abs(terms[:, 2] - np.median(terms[:, 2]))
        terms = terms[away <= 6 * np.median(away)]  # trees and blunders
        terms -= terms.mean(0)
        slopes, errors = terms[:, :2], terms[:, 2]
        # On a plane a shift cannot be told from a rise, and the small ridge then leaves it at none.
        inverse = np.linalg.inv(slopes.T @ slopes + np.eye(2) * (1e-3 * errors @ errors + 1e-9))
        move = -inverse @ slopes.T @ errors
        shift, doubt = shift + move, np.sqrt(np.diag(inverse)) * _rms(errors + slopes @ move)
        if (np.abs(move) < np.maximum(doubt / 4, 1e-3)).all():
            break

    errors = np.array([bilinear(dem, cols + x, rows + y) - z for x, y in (np.zeros(2), shift)])
    plain, moved = errors[:, np.isfinite(errors).all(0)]
    if len(plain) < 3:
        return None
    is_sure = (np.abs(shift) > np.maximum(_SURE * doubt, 0.02)).any()
    is_horizontal = bool(is_sure and moved.std() < _WORTH_TELLING * plain.std())
    left = moved if is_horizontal else plain
    up = float(left.mean())
    is_raised = abs(up) > _SURE * left.std() / len(left) ** 0.5
    is_vertical = is_raised and left.std() < _WORTH_TELLING * _rms(left)
    a, b, _, d, e, _ = dem.grid.transform[:6]
    width, height = np.divide(middle_cell(dem.grid), dem.grid.res)
    east, north = np.array([[a * width, b * height], [d * width, e * height]]) @ shift
    remaining = float(left.std() if is_vertical else _rms(left)) / _rms(plain)
    return Offset(float(east), float(north), up, remaining, is_horizontal, bool(is_vertical))
