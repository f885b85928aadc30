"""Finding the values that mark voids in a file that does not declare them."""

from dataclasses import dataclass, field

import numpy as np

BEYOND_ANY_HEIGHT = 1e15
"""Larger values are voids in any unit: 3.4e38 and 1.7e38 are common markers."""

_MARKERS = (0, -999, -9999, 9999, -32767, -32768, 32767, 65535, -99999, 99999, -999999)
_SEA_GAP = 200  # the lowest land beside a real sea is lower than this
_COLLAR_GAP = 30


def _count(mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask))


@dataclass
class _Marker:
    cells: int = 0
    inner_pairs: int = 0
    rim_pairs: int = 0
    cliff_pairs: int = 0


@dataclass
class Census:
    """Counts, block by block, the usual void markers and the range of all other values."""

    markers: dict[int, _Marker] = field(default_factory=dict)
    others: int = 0
    huge: int = 0
    low: float = np.inf
    high: float = -np.inf

    def add(self, values: np.ndarray) -> None:
        """Count a block of stored values, whose declared voids are NaN."""
        other = np.abs(values) < BEYOND_ANY_HEIGHT
        self.huge += _count(np.isfinite(values) & ~other)
        low, high = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
        for value in _MARKERS:
            if low <= value <= high and (marked := values == value).any():
                other &= ~marked
                marker = self.markers.setdefault(value, _Marker())
                marker.cells += _count(marked)
                rim = marked[:, 1:] != marked[:, :-1]
                jumps = np.abs(values[:, 1:][rim] - values[:, :-1][rim])
                marker.inner_pairs += _count(marked[:, 1:] & marked[:, :-1])
                marker.rim_pairs += _count(np.isfinite(jumps))
                marker.cliff_pairs += _count(jumps > 0.05 * abs(value))
        self.others += _count(other)
        self.low = min(self.low, float(values.min(where=other, initial=np.inf)))
        self.high = max(self.high, float(values.max(where=other, initial=-np.inf)))

    def gap(self, value: float) -> float:
        """How far `value` lies outside the range of the other values."""
        return max(self.low - value, value - self.high, 0) if self.others else abs(value)

    def sentinels(self, zero_corners: int, unit: float) -> list[int]:
        """The markers that are voids. `unit` is the height of one stored unit."""
        return [
            value
            for value in self.markers
            if (self._is_void(value) if value else self._is_collar(zero_corners, unit))
        ]

    def _is_void(self, value: int) -> bool:
        if self.gap(value) > 0.05 * max(self.high - self.low, abs(value)):
            return True
        marker = self.markers[value]  # among real depths, voids are patches ringed by cliffs
        is_patch = marker.inner_pairs >= max(marker.cells / 2, 4)
        return is_patch and marker.cliff_pairs > 0.9 * marker.rim_pairs

    def _is_collar(self, zero_corners: int, unit: float) -> bool:
        are_wedges = zero_corners >= 3 and self.markers[0].cells < self.others
        return self.gap(0) * unit > (_COLLAR_GAP if are_wedges else _SEA_GAP)
