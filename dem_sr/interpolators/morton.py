"""Z-order keys: sorting by them puts near points together, whatever order they came in."""

import numpy as np

BITS = 31
_MASKS = (0x0000FFFF0000FFFF, 0x00FF00FF00FF00FF, 0x0F0F0F0F0F0F0F0F, 0x3333333333333333)
_CHUNK = 2**14

# Uneven on purpose: points on a lattice then lie on no dividing line, where rounding would decide.
_SLACK, _SHIFTS = 1.0471975, (0.0173205, 0.0271828)


def square_around(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """The least x and y, and the side, of a square that holds the points."""
    side = float(max(np.ptp(x), np.ptp(y))) or 1.0
    return float(x.min()) - _SHIFTS[0] * side, float(y.min()) - _SHIFTS[1] * side, _SLACK * side


def keys(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    left, top, side = square_around(x, y)
    result = np.empty(len(x), np.int64)
    for start in range(0, len(x), _CHUNK):
        part = slice(start, start + _CHUNK)
        cols, rows = (x[part] - left) * (2**BITS / side), (y[part] - top) * (2**BITS / side)
        result[part] = _spaced(cols.astype(np.int64)) | _spaced(rows.astype(np.int64)) << 1
    return result


def _spaced(bits: np.ndarray) -> np.ndarray:
    for shift, mask in zip((16, 8, 4, 2, 1), (*_MASKS, 0x5555555555555555), strict=True):
        bits = (bits | bits << shift) & mask
    return bits
