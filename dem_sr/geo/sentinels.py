"""Finding the values that mark voids in a file that does not declare them.

No list of such values is complete. A marker is known by the impossible step between it and the
ground: it lies far outside all other heights, or it forms patches that are walled on every side.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

BEYOND_ANY_HEIGHT = 1e15
"""Larger values are voids in any unit: 3.4e38 and 1.7e38 are common markers."""

# The least step, in metres, that no real level ground has on every side.
_WALL_BELOW_ZERO = 90  # so that -99 beside a shore is a marker
_WALL_AT_ZERO, _WALL_AT_COLLAR = 200, 30  # seas lie under cliffs; wedges in corners are no seas
_WALL_ABOVE_ZERO = 1000  # roofs, mesas and quarry floors are level and walled too
_OVER_USUAL_STEP = 5
_NEAR = 5  # metres
_LONG_SHORE = 1000  # cell edges
_MOST_SUSPECTS = 6

type BlockReader = Callable[[], np.ndarray]
"""Gives a block of stored values, whose declared voids are NaN."""


def _count(mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask))


def _wall(value: float) -> float:
    return _WALL_BELOW_ZERO if value < 0 else _WALL_ABOVE_ZERO if value else _WALL_AT_ZERO


def _is_beyond_land(metres: float) -> bool:
    return not -999 < metres < 9000


@dataclass
class _Suspect:
    cells: int = 0
    inner_pairs: int = 0
    rim_pairs: int = 0
    wall_pairs: int = 0


@dataclass
class Census:
    """What some blocks of stored values hold, once their markers are left out.

    Args:
        unit: The metres in one stored unit.
    """

    unit: float
    count: int = 0
    huge: int = 0
    low: float = math.inf
    high: float = -math.inf
    markers: dict[float, int] = field(default_factory=dict)
    """The cells of each value that was found to be a marker."""
    lone_zeros: int = 0
    """The cells of 0 that were kept as heights, though no other height is near."""

    @np.errstate(invalid="ignore", over="ignore")  # steps between infinite values
    def take(self, blocks: Sequence[BlockReader], zero_corners: Callable[[], int] | None) -> Census:
        """Read each block once, and again those that hold a suspect.

        `zero_corners` counts the raster's corners that are 0. Without it no marker is looked for.
        """
        walled: Counter[float] = Counter()
        ranges = np.array([self._scan(read(), walled if zero_corners else None) for read in blocks])
        if not (zero_corners and self.count):
            return self
        values = {value for value, _ in walled.most_common(_MOST_SUSPECTS)}
        if self.low <= 0:
            values.add(self.low)
        if self.high * self.unit > _WALL_ABOVE_ZERO:
            values.add(self.high)
        suspects = {value: _Suspect() for value in values}
        steps, cleared = [], []
        for index, (low, high) in enumerate(ranges.tolist()):
            if not any(low <= value <= high for value in suspects):
                continue
            low, high, step = self._examine(blocks[index](), suspects)
            ranges[index] = low, high
            steps.append(step)
            # A sea is cleared by its first gentle shore, which spares reading the rest again.
            for value, suspect in list(suspects.items()):
                is_near = max(low - value, value - high) * self.unit < _NEAR
                if is_near and suspect.rim_pairs - 2 * suspect.wall_pairs > _LONG_SHORE:
                    cleared.append(value)
                    del suspects[value]
        self.low = min([float(ranges[:, 0].min()), *cleared])
        self.high = max([float(ranges[:, 1].max()), *cleared])
        self._judge(suspects, max(steps, default=0), zero_corners)
        return self

    def _scan(self, values: np.ndarray, walled: Counter[float] | None) -> tuple[float, float]:
        low, high = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
        if max(-low, high) >= BEYOND_ANY_HEIGHT:
            is_huge = np.abs(values) >= BEYOND_ANY_HEIGHT
            self.huge += _count(is_huge & np.isfinite(values))
            return self._scan(np.where(is_huge, np.nan, values), walled)
        if np.isnan(low):
            return math.inf, -math.inf
        self.count += values.size - _count(np.isnan(values))
        self.low, self.high = min(self.low, float(low)), max(self.high, float(high))
        least = (_WALL_BELOW_ZERO if low <= 0 else _WALL_ABOVE_ZERO) / self.unit
        if walled is not None and low == high and _is_beyond_land(low * self.unit):
            walled[float(low)] += len(values)
        elif walled is not None and high - low > least:
            # A marker that is neither the lowest nor the highest value shows in a few rows too.
            rows = values[:: len(values) // 128 + 1]
            is_wall = np.abs(np.diff(rows)) > least
            sides = np.concatenate([rows[:, 1:][is_wall], rows[:, :-1][is_wall]])
            found, counts = np.unique(sides, return_counts=True)
            walled.update(
                {float(found[i]): int(counts[i]) for i in counts.argsort()[-_MOST_SUSPECTS:]}
            )
        return low, high

    def _examine(
        self, values: np.ndarray, suspects: dict[float, _Suspect]
    ) -> tuple[float, float, float]:
        """Measure the suspects' rims. Gives the range and mean step of the block's other cells."""
        marks = {value: marked for value in suspects if (marked := values == value).any()}
        is_other = np.abs(values) < BEYOND_ANY_HEIGHT
        for marked in marks.values():
            is_other &= ~marked
        some = slice(None, None, len(values) // 64 + 1)
        steps = np.abs(np.diff(np.where(is_other[some], values[some], np.nan)))
        usual = float(np.nansum(steps)) / max(_count(np.isfinite(steps)), 1)
        for value, marked in marks.items():
            suspect, wall = suspects[value], max(_wall(value) / self.unit, _OVER_USUAL_STEP * usual)
            suspect.cells += (cells := _count(marked))
            for here, there in ((np.s_[:, 1:], np.s_[:, :-1]), (np.s_[1:], np.s_[:-1])) * (
                cells > 1
            ):
                rim = marked[here] != marked[there]
                jumps = np.abs(values[here][rim] - values[there][rim])
                suspect.inner_pairs += _count(marked[here] & marked[there])
                suspect.rim_pairs += _count(jumps < BEYOND_ANY_HEIGHT)
                suspect.wall_pairs += _count((jumps > wall) & (jumps < BEYOND_ANY_HEIGHT))
        others = values[is_other]
        return others.min(initial=np.inf), others.max(initial=-np.inf), usual

    def _judge(
        self, suspects: dict[float, _Suspect], usual_step: float, zero_corners: Callable[[], int]
    ) -> None:
        """The nearest to the ground go first, as each that is kept widens the ground's range."""
        others = self.count - sum(suspect.cells for suspect in suspects.values())

        def gap(value: float) -> float:
            return max(self.low - value, value - self.high, 0)

        for value in sorted(suspects, key=lambda value: (gap(value), value == 0, abs(value))):
            suspect, wall = suspects[value], _wall(value) / self.unit
            if self.low > self.high:  # there is no ground to measure from
                is_marker = _is_beyond_land(value * self.unit)
            elif value == 0:
                is_collar = suspect.cells < others and zero_corners() >= 3
                is_marker = gap(0) > (_WALL_AT_COLLAR / self.unit if is_collar else wall)
                self.lone_zeros = suspect.cells * (not is_marker and gap(0) * self.unit > _NEAR)
            else:
                relief = self.high - self.low
                is_marker = gap(value) > max(wall, _OVER_USUAL_STEP * usual_step, relief / 10)
            is_patch = suspect.inner_pairs >= max(suspect.cells / 2, 4) and others > 0
            if is_marker or (is_patch and suspect.wall_pairs > 0.9 * suspect.rim_pairs > 0):
                self.markers[value] = suspect.cells
                self.count -= suspect.cells
            else:
                self.low, self.high = min(self.low, value), max(self.high, value)


def markers_among(heights: np.ndarray, unit: float) -> list[float]:
    """The markers among the heights of points, which have no rim to be judged by.

    They lie far outside the other heights, and either repeat or are as large as their digits or
    bits allow. Any other lone height is left to the search for blunders. 0 is never one.
    """
    markers: list[float] = []
    low, high = heights.min(), heights.max()
    for sign, extreme in ((-1, low), (1, high)):
        if sign * extreme * unit < _wall(sign):
            continue
        taken = heights
        outer: list[tuple[float, int]] = []  # the distinct values from this end inward
        while len(outer) < 3 and len(taken):
            value = taken.max() if sign > 0 else taken.min()
            repeats = _count(is_it := taken == value)
            outer.append((float(value), repeats))
            if not (repeats > 2 or _is_a_limit(value)):
                break
            taken = taken[~is_it]
            if not len(taken):
                markers += [value for value, _ in outer if _is_a_limit(value)]
                break
            inner = taken.max() if sign > 0 else taken.min()
            relief = np.ptp(np.percentile(taken[:: len(taken) // 10_000 + 1], [5, 95]))
            is_limit = all(_is_a_limit(value) for value, _ in outer)
            if abs(value - inner) > max(_wall(sign) / unit, relief / (5 if is_limit else 1)):
                markers += [value for value, _ in outer if value]
                outer = []
    return markers


def _is_a_limit(value: float) -> bool:
    """Such as -9999, 999.9, -32767 or 65535."""
    digits, bits = f"{abs(value):.7g}".split("e")[0].replace(".", ""), math.log2(abs(value) + 1)
    is_nines = len(digits) > 1 and set(digits) == {"9"}
    return is_nines or (bits >= 14.9 and abs(abs(value) - 2 ** round(bits)) <= 2)
