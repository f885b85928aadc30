"""Whether the network beats kriging on some of the user's own data, hidden from both."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dem_sr.cores import on_all_cores
from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators import quadtree, stamps
from dem_sr.interpolators.interface import Filler
from dem_sr.interpolators.kriging.scattered import Patchwork
from dem_sr.interpolators.kriging.selection import damped_gains
from dem_sr.restore.learned.corrected import Corrected
from dem_sr.sampling.holdout import Holdout
from dem_sr.terrain.windows import dilate

_SITE = 112  # cells a side
_ROUND, _MOST_SITES, _FEWEST_TESTS = 4, 40, 200
_SURE, _CONVINCED = 2.3, 0.5  # in standard errors

Tests = np.ndarray
"""Rows of: a number for the hidden point, kriging's error, the network's, and a group. Errors in
one group are not independent."""


@dataclass(frozen=True)
class Verdict:
    count: int
    kriging_rmse: float
    network_rmse: float
    lead: float
    """The network's, in standard errors."""

    @classmethod
    def of(cls, tests: Tests) -> Verdict:
        tests = tests[np.isfinite(tests).all(1)]
        _, kriging, network, groups = tests[np.unique(tests[:, 0], return_index=True)[1]].T
        if len(groups) < 2:
            return cls(len(groups), np.nan, np.nan, 0)
        gains = damped_gains(kriging**2, network**2)
        sums = np.bincount(np.unique(groups, return_inverse=True)[1], gains - gains.mean())
        doubt = np.sqrt((sums**2).sum() * len(sums) / max(len(sums) - 2, 1e-9)) + 1e-4 * len(gains)
        rmses = (float(np.sqrt(np.mean(errors**2))) for errors in (kriging, network))
        return cls(len(gains), next(rmses), next(rmses), float(gains.sum() / doubt))

    @property
    def is_won(self) -> bool:
        is_better = self.network_rmse < self.kriging_rmse and self.lead > _CONVINCED
        return self.count >= _FEWEST_TESTS and is_better

    def in_words(self, is_network_used: bool) -> str:
        if not self.count:
            return "nothing could be hidden to test gisr-points on"
        ours, theirs = self.network_rmse, self.kriging_rmse
        rival = (
            f"kriging {theirs:.3g}" if is_network_used else f"gisr-points {ours:.3g}, no clear gain"
        )
        error = ours if is_network_used else theirs
        return f"expected RMSE {error:.3g}, from {self.count:,} hidden heights ({rival})"


def _until_sure(site: Callable[[int], Tests]) -> Verdict:
    found: list[Tests] = []
    for start in range(0, _MOST_SITES, _ROUND):
        found += on_all_cores(site, range(start, start + _ROUND))
        verdict = Verdict.of(np.concatenate(found))
        if verdict.count >= 2 * _FEWEST_TESTS and abs(verdict.lead) > _SURE:
            break
    return verdict


def on_points(kriged: Patchwork, corrected: Corrected) -> Verdict:
    holdout = Holdout(kriged.tree, kriged.model.spacing)
    return _until_sure(partial(_survey_site, kriged, corrected, holdout))


def _survey_site(kriged: Patchwork, corrected: Corrected, holdout: Holdout, number: int) -> Tests:
    tree, canvas = kriged.tree, corrected.canvas
    centres = holdout.gaps[1]  # these weigh the ground evenly, not the points
    centre = canvas.locate(tree.x[centres[number]], tree.y[centres[number]], canvas.window)
    left, top = (
        int(np.clip(at - _SITE / 2, 0, max(side - _SITE, 0)))
        for at, side in zip(centre, canvas.window.shape[::-1], strict=True)
    )
    window = Window.square(top, left, _SITE) & canvas.window
    xs, ys = canvas.axes(window.grown(-min(4, min(window.shape) // 4)))  # its edges lack neighbours
    box = xs[0], ys[0], xs[-1], ys[-1]
    tests, shown = holdout.draw(box, corrected.points_in(window), np.random.default_rng(number))
    tests = np.intersect1d(tests, corrected.points_in(window.grown(-1)))
    x, y, z = (column[tests] for column in tree[:3])
    if len(shown) < 30 or not len(tests):
        return np.empty((0, 4))
    rest = quadtree.build(*(column[shown] for column in tree[:3]))
    prior = Patchwork(rest, corrected.prior.model)
    images = corrected.images(prior, np.arange(len(rest.x)), window)
    places = canvas.locate(x, y, window)
    network = stamps.heights_at(images["prior"] + corrected.corrector(images), *places)
    beside = dilate(stamps.spread(*places, np.ones(len(x)), window.shape) > 0, 2)
    kriging = stamps.heights_at(
        Patchwork(rest, kriged.model)(*canvas.axes(window), beside), *places
    )
    return np.column_stack([tests, kriging - z, network - z, tests])


def on_voids(ground: Surface, kriging: Filler, network: Filler) -> Verdict:
    from scipy.ndimage import label

    from dem_sr.sampling import layouts

    def site(number: int) -> Tests:
        heights = ground.read(ground.sample[number % len(ground.sample)])
        (rows, cols), rng = heights.shape, np.random.default_rng(number)
        holes = layouts.voids(max(rows, cols, 8), rng, widths=(2, 5))[:rows, :cols]
        hidden = np.pad(holes[3:-3, 3:-3], 3)[:rows, :cols] & np.isfinite(heights)
        holed = np.where(hidden, np.float32("nan"), heights)
        errors = [(fill(holed, hidden) - heights)[hidden] for fill in (kriging, network)]
        first = number * heights.size * 4
        return np.column_stack(
            [first + np.flatnonzero(hidden), *errors, first + label(hidden)[0][hidden]]
        )

    return _until_sure(site)
